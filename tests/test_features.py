from dataclasses import replace

import numpy as np
import pytest

import reference
from builders import disguised, lattice, polylines, random_graph, ring
from morphograph import InputError, measure, read_graph
from morphograph.config.catalogue import FEATURE_SETS
from morphograph.features import invariant, spectrum
from morphograph.features.arbor import sholl
from morphograph.features.boxes import box_counts
from morphograph.features.branches import branch_table
from morphograph.features.clouds import metric_space
from morphograph.graph.export import write_swc

FORK = [[(0, 0), (10, 0)], [(10, 0), (13, 4)], [(10, 0), (10, -2), (16, -2)]]


def assert_same(found, expected, rel=1e-6):
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=rel, abs=1e-7, nan_ok=True)


@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize(("nodes", "extra"), [(6, 0), (30, 0), (12, 25), (40, 15), (700, 0)])
def test_invariant_features_match_the_plain_versions(dim, nodes, extra):
    graph = random_graph(nodes + extra, dim, nodes, extra)
    found = measure(graph, "invariant")
    assert len(found) == 19
    assert_same(found, reference.network_features(graph) | reference.direction_features(graph), rel=1e-5)
    assert found["bending_energy"] == pytest.approx(reference.bending_energy(graph))


def test_tied_paths_share_betweenness_as_in_networkx():
    grid = polylines(
        *[[(x, y) for x in range(-1, 7)] for y in range(5)], *[[(x, y) for y in range(-1, 6)] for x in range(6)]
    )
    assert_same(measure(disguised(grid, 0)), reference.network_features(grid))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize("kind", [{}, {"extra": 12}, {"neuron": True}])
def test_features_do_not_see_motion_order_direction_or_subdivision(seed, dim, kind):
    graph = random_graph(seed, dim, **kind)
    for name in ("extended", "summary37", "boeing", "osmnx"):
        assert_same(measure(disguised(graph, seed), name), measure(graph, name))


@pytest.mark.parametrize(
    "graph",
    [
        lattice(7, 4),
        lattice(5, 5, 1.5),
        polylines([(0, 0, 0), (1, 2, 3)]),
        polylines([(0, 0), (4, 0), (4, 1), (0, 0)]),
        polylines(*FORK),
    ],
)
def test_drawn_shapes_are_invariant_too(graph):
    for seed in range(8):
        assert_same(measure(disguised(graph, seed)), measure(graph))


def test_closed_forms():
    line, circle = measure(polylines([(0, 0), (30, 40)])), measure(ring(20, 720))
    assert_same(
        line, {"diameter": 50, "algebraic_connectivity": 100, "spectral_entropy": 0, "circuity": 1, "bending_energy": 0}
    )
    assert_same(
        line,
        {
            "direction_std": 0,
            "direction_q1": 1,
            "orientation_order": 1,
            "branch_density": np.nan,
            "assortativity": np.nan,
        },
    )
    assert_same(
        circle,
        {"branch_density": 2 / 20, "direction_entropy": np.log(18), "direction_q3": 0.25, "diameter": np.nan},
        rel=0.02,
    )
    assert measure(lattice())["direction_entropy"] == pytest.approx(np.log(2))
    arc = np.linspace(0, 3, 400)
    bent = polylines(20 * np.column_stack([np.cos(arc), np.sin(arc)]))
    assert measure(bent)["bending_energy"] == pytest.approx(0.0023, abs=5e-5)
    assert measure(bent, bending_scale=0.3)["bending_energy"] == pytest.approx(1 / 400, rel=0.02)
    boxes = np.sqrt(12) * 2 ** np.arange(5) + 1  # a line is sqrt(12) Rg long, and its ends add a box
    assert line["fractal_dimension"] == pytest.approx(np.polyfit(range(5), np.log2(boxes), 1)[0], abs=0.04)
    assert measure(lattice(60, 50))["fractal_dimension"] == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize("dim", [2, 3])
def test_box_counts_match_porespy(dim):
    import porespy

    graph, pixels = random_graph(3, dim), 4 * 16
    points = (graph.points - graph.points.min(axis=0) + 1) / 60
    image = np.zeros((2 * pixels,) * dim, bool)
    for start in graph.step_starts:
        image[tuple((np.linspace(points[start], points[start + 1], 3000) * pixels).astype(int).T)] = True
    expected = porespy.metrics.boxcount(image, bins=pixels // 2 ** np.arange(5)).count
    assert box_counts(points, graph.offsets, np.zeros((1, dim)))[0] == pytest.approx(expected, abs=1)


def test_estimates_for_large_graphs_are_close(monkeypatch):
    rng = np.random.default_rng(0)
    at = np.moveaxis(np.indices((45, 40)), 0, -1) + rng.normal(0, 0.2, (45, 40, 2))
    graph = polylines(*at, *at.transpose(1, 0, 2))
    exact = measure(graph)
    monkeypatch.setattr(invariant, "EXACT_NODES", 100)
    monkeypatch.setattr(spectrum, "EXACT_NODES", 100)
    assert_same(measure(graph), exact, rel=3e-3)


def test_summary_and_street_sets_by_hand():
    graph = polylines(*FORK)
    assert (len(measure(graph, "summary37")), len(measure(graph, "summary17")), len(measure(graph, "lmeasure"))) == (
        37,
        17,
        15,
    )
    expected = {"degree_1": 3, "degree_3": 1, "total_length": 23, "length_p50": 8, "length_p25": 6.5}
    assert_same(
        measure(graph, "summary37"), expected | {"curvature_p100": np.pi / 16, "tortuosity_p100": 8 / np.sqrt(40)}
    )
    assert_same(
        measure(graph, "boeing"), {"median_branch_length": 8, "mean_degree": 1.5, "circuity": 23 / (15 + np.sqrt(40))}
    )
    assert_same(
        measure(lattice(), "extended"), {"fourfold_order": 1, "fourfold_order_district": 1, "cycles_per_node": 25 / 32}
    )
    assert sorted(branch_table(graph)["length"]) == [5, 8, 10]


def test_osmnx_set_matches_osmnx():
    import networkx as nx
    import osmnx

    graph = random_graph(5, extra=4)
    streets = nx.MultiDiGraph(graph.to_networkx(), crs="EPSG:32633")
    streets.add_edges_from(list(nx.selfloop_edges(streets, data=True)))  # a two-way loop stands twice in OSMnx
    nx.set_node_attributes(streets, dict(enumerate(graph.degrees.tolist())), "street_count")
    for a, b, key, own in streets.edges(keys=True, data=True):
        streets.edges[a, b, key]["osmid"] = own["length"]
    expected = {name: value for name, value in osmnx.basic_stats(streets).items() if not isinstance(value, dict)}
    assert_same(measure(graph, "osmnx"), expected)


def test_descriptors_match_neurom(tmp_path):
    import neurom

    graph = random_graph(4, 3, 60, neuron=True)
    graph.types[:] = 3
    write_swc(graph, tmp_path / "cell.swc")
    # NeuroM starts a neurite at its first point, so put one on the soma.
    rows = np.loadtxt(tmp_path / "cell.swc")
    stems = np.flatnonzero(rows[:, 6] == 1)
    extra = np.tile(rows[0], (len(stems), 1))
    extra[:, 0], extra[:, 1], extra[:, 6] = len(rows) + 1 + np.arange(len(stems)), 3, 1
    rows[stems, 6] = extra[:, 0]
    np.savetxt(tmp_path / "cell.swc", np.concatenate([rows[:1], extra, rows[1:]]), "%d %d %.6f %.6f %.6f %.6f %d")
    cell, ours = neurom.load_morphology(tmp_path / "cell.swc"), read_graph(tmp_path / "cell.swc")

    def get(name, **options):
        return np.array(neurom.get(name, cell, **options))

    forks = [s for s in neurom.iter_sections(cell) if len(s.children) == 2]
    expected = {
        "total_length": get("total_length"),
        "n_tips": get("number_of_leaves"),
        "n_stems": get("number_of_neurites"),
        "length_p50": np.median(get("section_lengths")),
        "tortuosity_mean": get("section_tortuosity").mean(),
        "branch_order_mean": get("section_branch_orders").mean(),
        "strahler_max": get("section_strahler_orders").max(),
        "tip_path_mean": get("terminal_path_lengths").mean(),
        "fork_angle_remote": np.degrees(get("remote_bifurcation_angles").mean()),
    }
    tips = np.array([[len(list(child.ileaf())) for child in fork.children] for fork in forks])
    expected["partition_asymmetry"] = np.mean(np.abs(np.diff(tips))[:, 0] / np.maximum(tips.sum(axis=1) - 2, 1))
    assert_same(measure(ours, "extended"), {name: float(value) for name, value in expected.items()}, rel=1e-4)
    assert measure(ours, "lmeasure")["local_angle"] == pytest.approx(
        np.degrees(get("local_bifurcation_angles").mean()), rel=1e-4
    )
    radii = np.array([10.0, 25, 40])
    assert sholl(ours, ours.nodes[ours.root], radii)[0].tolist() == get("sholl_crossings", radii=radii).tolist()


def test_persistence_bars_by_hand(tmp_path):
    (tmp_path / "a.swc").write_text("1 1 0 0 0 1 -1\n2 3 10 0 0 1 1\n3 3 13 4 0 1 2\n4 3 10 -8 0 1 2\n")
    assert_same(measure(read_graph(tmp_path / "a.swc"), "extended"), {"bar_length_mean": 11.5, "bar_length_p90": 16.7})


def test_geodesic_distances_run_along_the_branches():
    corner = polylines([(0, 0), (6, 0), (6, 4)])
    assert np.allclose(metric_space(corner, 5, "geodesic"), 2 * np.abs(np.arange(5) - np.arange(5)[:, None]))
    assert metric_space(ring(10, 360), 8, "geodesic")[0, 7] == pytest.approx(20 * np.pi / 8, rel=1e-4)


@pytest.mark.parametrize("name", [name for name, own in FEATURE_SETS.items() if not own.from_mask])
@pytest.mark.parametrize(
    "graph", [ring(), polylines([(0, 0, 0), (1, 1, 1)]), polylines([(0, 0), (5, 0), (6, 1), (6, -1), (5, 0)])]
)
def test_degenerate_graphs_give_numbers_or_nan(name, graph):
    values = np.array(list(measure(graph, name).values()))
    assert np.isfinite(values).any() and not np.isinf(values).any()


@pytest.mark.parametrize(("info", "scale"), [({}, 3), ({"unit": "m"}, 10), ({"bending_scale": 30}, 3)])
def test_the_default_bending_scale_follows_the_unit_alone(info, scale):
    graph = replace(random_graph(0), info=info)
    expected = reference.bending_energy(graph, scale)
    assert measure(graph)["bending_energy"] == pytest.approx(expected)
    assert branch_table(graph, None)["bending_energy"].mean() == pytest.approx(expected)


@pytest.mark.parametrize("scale", [2, 2.0, np.float32(2)])
def test_a_given_bending_scale_reaches_energies_and_local_angles(scale):
    graph = random_graph(0)
    found, expected = measure(graph, "extended", bending_scale=scale), reference.bending_energy(graph, 2)
    assert found["bending_energy"] == pytest.approx(expected)
    assert branch_table(graph, scale)["bending_energy"].mean() == pytest.approx(expected)
    assert found["fork_angle_local"] != measure(graph, "extended")["fork_angle_local"]


@pytest.mark.parametrize("scale", [0, -1.0, np.nan, np.inf, True, "wide"])
def test_a_bad_bending_scale_is_refused(scale):
    with pytest.raises(InputError, match="bending_scale"):
        measure(ring(), bending_scale=scale)


def test_an_unknown_set_names_the_nearest():
    with pytest.raises(InputError, match="'invariant'"):
        measure(ring(), "invarient")
