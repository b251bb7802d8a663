"""Soma, surface and volume, kinds of dendrite, small loops and pose, on synthetic shapes and against NeuroM."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

from builders import disguised, lattice, polylines, random_graph, ring
from morphograph import load_graphs, measure, read_graph, save_graphs
from morphograph.config.definitions import chosen, describe
from morphograph.features.columns import cohort_columns
from morphograph.graph.export import write_swc
from test_cells import CELL, LOOSE, RADIUS, SOMA, TYPE, changed, features, outline

PYRAMIDAL = [*CELL, [7, 4, 0, 30, 0, 2, 1], [8, 4, 0, 70, 0, 2, 7]]
TREE = [[(0, 0), (20, 0), (26, 0), (50, 0), (70, 20)], [(50, 0), (80, -9), (95, 0)], [(80, -9), (90, -30)]]


def tree_descriptors(graph):
    return {name: value for name, value in measure(graph, "extended").items() if describe(name).needs == "tree"}


def table_of(graphs):
    return cohort_columns(pd.DataFrame([measure(graph, "extended") for graph in graphs]))


@pytest.mark.parametrize(
    ("rows", "radius"),
    [
        pytest.param(CELL, 3, id="ball"),
        pytest.param([*CELL, [7, 1, 0, 3, 0, 3, 1], [8, 1, 0, -3, 0, 3, 1]], 3, id="three points"),
        pytest.param([*CELL, [7, 1, 0, 8, 0, 3, 1]], np.sqrt(12), id="cylinder"),
        pytest.param([*CELL, [7, 1, 0, 0.1, 0, 3, 1]], 3, id="a point set twice"),
        pytest.param([*CELL, [7, 1, 0, 300, 0, 9, -1]], 3, id="another soma without neurites"),
        pytest.param(outline(100) + LOOSE, 5, id="outline"),
        pytest.param(outline(100, -2) + outline(200, 2) + LOOSE, 5, id="two outlines"),
        pytest.param(changed(CELL, RADIUS, dict.fromkeys(range(2, 7), 0)), 3, id="only the soma measured"),
        pytest.param(changed(CELL, RADIUS, {1: 0}), None, id="no radius"),
        pytest.param(changed(CELL, RADIUS, dict.fromkeys(range(7), 1)), None, id="filled in"),
        pytest.param(changed(CELL, TYPE, {1: 3}), None, id="no soma"),
    ],
)
def test_the_soma_has_a_radius_however_it_is_drawn(read, rows, radius):
    assert measure(read(rows), "extended").get("soma_radius") == pytest.approx(radius)


def test_the_soma_is_scaled_stored_and_exported(read, tmp_path):
    graph = read(CELL, voxel_size=[2, 2, 2])
    save_graphs(tmp_path / "graphs.npz", {"cell": graph})
    write_swc(graph, tmp_path / "out.swc")
    volume = measure(graph, "extended")["total_volume"]
    for copy in (load_graphs(tmp_path / "graphs.npz")["cell"], read_graph(tmp_path / "out.swc")):
        assert features(copy, "soma_radius", "total_volume") == [6, volume]


def test_surface_and_volume_start_at_the_somas_surface(read):
    # The apical dendrite is a cylinder of radius 2 from 3 to 70. The axon is one from 3 to 10, and then a cone.
    names = "apical_total_surface", "apical_total_volume", "axon_total_surface", "axon_total_volume"
    expected = np.pi * np.array([4 * 67, 4 * 67, 0.8 * 7 + 0.7 * np.hypot(10, 0.1), 0.16 * 7 + 3.7 / 3])
    graph = read(PYRAMIDAL)
    assert features(graph, *names) == list(expected)
    # A graph that was stored without the soma's size counts from its centre.
    assert features(replace(graph, info={}), "apical_total_volume") == [np.pi * 4 * 70]


@pytest.mark.parametrize("seed", range(3))
def test_the_part_within_the_soma_does_not_depend_on_direction_or_subdivision(seed):
    graph = random_graph(seed, 3, neuron=True)
    plain, other = (measure(own.noting(soma_radius=9), "extended") for own in (graph, disguised(graph, seed)))
    assert other == pytest.approx(plain, rel=1e-6, nan_ok=True)


def test_a_total_is_undefined_where_much_was_not_measured(read):
    found = measure(read(changed(CELL, RADIUS, {5: -1, 6: -1})), "extended")
    assert np.isnan(found["total_volume"]) and found["dendrite_total_volume"] > 0


def test_basal_and_apical_dendrites_are_apart(read):
    names = "basal_total_length", "basal_n_tips", "apical_total_length", "apical_n_tips", "apical_tip_path_p100"
    assert features(read(PYRAMIDAL), *names) == [36, 2, 70, 1, 70]
    # A branch that turns from basal into apical counts in each with its own part, and stays one dendrite.
    turning = read(changed(PYRAMIDAL, TYPE, {7: 3}))
    assert features(turning, "basal_total_length", "apical_total_length", "dendrite_length_mean") == [66, 40, 106 / 4]


def test_basal_columns_are_for_all_cells_or_none(read):
    stellate, pyramidal = read(CELL), read(PYRAMIDAL)
    only_apical = read(changed(PYRAMIDAL, TYPE, {2: 4, 3: 4, 4: 4}))
    assert table_of([stellate, stellate]).filter(like="basal").columns.empty
    mixed = table_of([stellate, pyramidal, only_apical])
    assert mixed["basal_total_length"].tolist() == pytest.approx([36, 36, np.nan], nan_ok=True)
    assert mixed["apical_total_length"].tolist() == pytest.approx([np.nan, 70, 106], nan_ok=True)
    assert table_of([stellate, only_apical])["basal_n_tips"].tolist() == pytest.approx([2, np.nan], nan_ok=True)


def test_real_cells_agree_with_neurom(data):
    import neurom

    kinds = {"": neurom.ANY_NEURITE, "basal_": neurom.BASAL_DENDRITE, "apical_": neurom.APICAL_DENDRITE}
    sheet = pd.read_csv(data / "markram_rat_cortex/samples.tsv", sep="\t").query("group == 'pyramidal'")
    paths = [data / "markram_rat_cortex" / path for path in sheet["path"][:3]]
    for path in paths:
        graph, cell = read_graph(path), neurom.load_morphology(path)
        assert graph.info["soma_radius"] == pytest.approx(cell.soma.radius, rel=1e-3)
        # NeuroM starts a neurite at its first point. So count from the centre, and add that first link to NeuroM's.
        ours = measure(replace(graph, info={}), "extended")
        for prefix, kind in kinds.items():
            firsts = np.array([own.points[0] for own in cell.neurites if kind in (neurom.ANY_NEURITE, own.type)])
            gaps, radii = np.linalg.norm(firsts[:, :3] - cell.soma.center, axis=1), firsts[:, 3]
            surface = neurom.get("total_area", cell, neurite_type=kind) + 2 * np.pi * radii @ gaps
            volume = neurom.get("total_volume", cell, neurite_type=kind) + np.pi * radii**2 @ gaps
            assert [ours[f"{prefix}total_surface"], ours[f"{prefix}total_volume"]] == pytest.approx(
                [surface, volume], rel=2e-3
            )


@pytest.mark.parametrize(
    "loop",
    [
        pytest.param([(20, 0), (23, 2), (26, 0)], id="a hole in a branch"),
        pytest.param([(70, 20), (72, 20), (72, 22), (70, 20)], id="a hole at a tip"),
        pytest.param([(50, 0), (51, 3), (49, 3), (50, 0)], id="a hole at the root"),
    ],
)
def test_a_small_loop_leaves_the_tree_descriptors_as_they_were(loop):
    expected = tree_descriptors(polylines(*TREE))
    assert len(expected) == 19 and polylines(*TREE, loop).cycles == 1
    assert tree_descriptors(polylines(*TREE, loop)) == pytest.approx(expected)


def test_a_pinhole_in_a_mask_leaves_no_fork(tmp_path):
    image = Image.new("L", (330, 200))
    for line in TREE:
        ImageDraw.Draw(image).line([(3 * x + 20, 3 * y + 110) for x, y in line], fill=255, width=9)
    image.save(tmp_path / "whole.png")
    ImageDraw.Draw(image).rectangle([(80, 109), (92, 111)], fill=0)
    image.save(tmp_path / "holed.png")
    whole, holed = read_graph(tmp_path / "whole.png"), read_graph(tmp_path / "holed.png")
    assert (whole.cycles, holed.cycles) == (0, 1)
    assert tree_descriptors(holed) == pytest.approx(tree_descriptors(whole), rel=0.03)


def test_the_side_of_a_loop_that_is_kept_does_not_turn_with_the_graph():
    sides = [[(50, 0), (52, 2), (54, 0)], [(50, 0), (52, -2), (54, 0)]]
    forks = [[(48, 0), (40, 30)], [(48, 0), (45, -9)], [(54, 0), (70, 25)], [(54, 0), (60, -5)]]
    graph = polylines([(0, 0), (48, 0), (50, 0)], *sides, *forks, [(70, 25), (75, 40)], [(70, 25), (90, 25)])
    for seed in range(12):
        assert tree_descriptors(disguised(graph, seed)) == pytest.approx(tree_descriptors(graph), rel=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_typed_cell_with_a_loop_keeps_the_invariances(seed):
    graph = random_graph(seed, 3, 60, extra=1, neuron=True)
    found = measure(graph, "extended")
    assert graph.cycles == 1 and found["dendrite_branch_order_max"] > 0
    assert measure(disguised(graph, seed), "extended") == pytest.approx(found, rel=1e-6, nan_ok=True)


def crossing_lines(count):
    """A grid whose lines all run on past its edge."""
    places = range(count + 2)
    rows = [[(x, y) for x in places] for y in places[1:-1]]
    return polylines(*rows, *[[(y, x) for x, y in row] for row in rows])


@pytest.mark.parametrize("graph", [ring(), lattice(3, 3), lattice(), crossing_lines(3), crossing_lines(8)])
def test_meshes_get_no_tree_descriptors(graph):
    assert [tree_descriptors(disguised(graph, seed)) for seed in range(6)] == [{}] * 6


def test_a_cohort_has_tree_descriptors_if_most_samples_do(caplog):
    tree, mesh = polylines(*TREE), lattice()
    assert table_of([tree, tree, tree, mesh])["n_stems"].count() == 3 and not caplog.text
    assert set(table_of([tree, mesh])) == set(measure(mesh, "extended"))
    assert "only 1 of 2 samples" in caplog.text


def test_pose_by_hand(read):
    # A dendrite of 30 up y, and one of 10 along x that turns into an axon of 20 down z.
    rows = [SOMA, [2, 3, 0, 30, 0, 1, 1], [3, 3, 10, 0, 0, 1, 1], [4, 2, 10, 0, -20, 1, 3]]
    moved = [[*row[:2], *np.add(row[2:5], 500), *row[5:]] for row in rows]
    expected = {
        "position_y_p25": 0,
        "position_y_p75": 15,
        "position_y_mean": 7.5,
        "tangent_z_share": 1 / 3,
        "dendrite_tangent_y_share": 0.75,
        "axon_position_x_p50": 10,
        "axon_position_z_p5": -19,
        "axon_spread_z": 20 / np.sqrt(12),
    }
    found = measure(read(moved), "aligned")
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=5e-3, abs=1e-9)


@pytest.mark.parametrize("dim", [2, 3])
def test_aligned_is_extended_and_the_pose(dim):
    graph = random_graph(0, dim, neuron=True)
    found, turned = measure(graph, "aligned"), measure(disguised(graph, 0), "aligned")
    pose = chosen(found, ["pose"])
    assert [name for name in found if name not in pose] == list(measure(graph, "extended"))
    assert [name for name in found if not np.isclose(found[name], turned[name], equal_nan=True)] == pose
