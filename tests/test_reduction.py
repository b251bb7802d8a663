import math
from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import directed_hausdorff, pdist, squareform
from scipy.special import expit, softmax

import reference
from builders import lattice, motion, polylines, random_graph, ring
from morphograph import InputError, reduce_graph
from morphograph.config.catalogue import REDUCTION_METHODS
from morphograph.config.settings import Reduce
from morphograph.graph.curves import resample
from morphograph.reduction import annealed, hierarchical
from morphograph.reduction.distances import all_chamfers, edge_distances, nearest_chamfers
from morphograph.reduction.elastic import align, fit_between, karcher_mean, srvf
from morphograph.reduction.fidelity import level_records
from morphograph.reduction.resistance import resistances
from morphograph.reduction.trim import trim_similar
from morphograph.stats.dendrogram import cut

T = np.linspace(0, 1, 30)


def cases(methods):
    return [
        (method, dim, extra)
        for method in methods
        for dim in (2, 3)
        for extra in (0, 15)
        if dim == 2 or method != "medial_axis"
    ]


@pytest.mark.parametrize(("method", "dim", "extra"), cases(REDUCTION_METHODS))
def test_levels_are_connected_meet_their_targets_and_keep_trees(method, dim, extra):
    for seed in range(2 if method == "medial_axis" else 8):
        graph = random_graph(seed, dim, 70, extra, neuron=bool(seed % 2))
        levels = reduce_graph(graph, [0.4, 0.8, 0.1], method=method)
        assert list(levels) == ["full", "trimmed", "0.8", "0.4", "0.1"]
        for name, level in list(levels.items())[2:]:
            assert nx.is_connected(level.to_networkx())
            assert 2 <= level.n_nodes <= max(math.ceil(float(name) * levels["trimmed"].n_nodes), 2)
            assert extra or level.cycles == 0
            assert np.allclose(level.points[level.offsets[:-1]], level.nodes[level.edges[:, 0]])


@pytest.mark.parametrize(("method", "dim", "extra"), cases(["hierarchical", "prune", "annealed"]))
def test_reduction_commutes_with_rigid_motion(method, dim, extra):
    for seed, graph in enumerate([*(random_graph(seed, dim, 60, extra) for seed in range(3)), lattice()]):
        move = motion(seed, graph.dim)
        moved = reduce_graph(replace(graph, nodes=move(graph.nodes), points=move(graph.points)), method=method)
        for name, level in reduce_graph(graph, method=method).items():
            assert np.array_equal(level.edges, moved[name].edges)
            assert np.allclose(move(resample(level, 9)), resample(moved[name], 9), atol=1e-5)


@pytest.mark.parametrize("method", REDUCTION_METHODS)
@pytest.mark.parametrize(
    "graph",
    [
        polylines([(0, 0), (1, 1)]),
        ring(),
        lattice(),
        lattice(3, 3),
        polylines([(0, 0), (1, 0), (2, 0)], [(1, 0), (1, 1)]),
    ],
)
def test_degenerate_graphs_pass_through(method, graph):
    for level in reduce_graph(graph, [0.8, 0.4, 0.01], method=method).values():
        assert level.length > 0 and nx.is_connected(level.to_networkx())
        assert level.n_nodes >= min(graph.n_nodes, 2)


@pytest.mark.parametrize(
    "settings",
    [
        {"edge_distance": "maximum"},
        {"edge_distance": "centroid"},
        {"phi_til": 5},
        {"theta_tag": 1},
        {"allow_cycles": True},
    ],
)
def test_settings_change_the_result(settings):
    graph = random_graph(0, 2, 150)
    assert reduce_graph(graph, **settings)["0.4"].length != reduce_graph(graph)["0.4"].length


@pytest.mark.parametrize(
    "settings", [{"resolutions": [1]}, {"resolutions": [0]}, {"theta_tag": 1.5}, {"method": "magic"}]
)
def test_bad_settings(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        reduce_graph(ring(), **settings)


def test_trimming_removes_short_twigs_and_the_shorter_twin():
    trunk = [(0, 0), (40, 0), (80, 0), (120, 0)]
    graph = polylines(trunk, [(40, 0), (40, 1)], [(80, 0), (80, 30)], [(80, 0), (81, 28)])
    assert reduce_graph(graph, [])["trimmed"].length == 150
    assert trim_similar(graph, 0).length == 151


@pytest.mark.parametrize("dim", [2, 3])
def test_chamfer_and_hausdorff_match_scipy(dim):
    curves = resample(random_graph(0, dim, 110), 30)
    expected = np.array([reference.chamfer(a, b) for a, b in combinations(curves, 2)])
    assert np.allclose(all_chamfers(curves), expected)
    assert np.allclose(nearest_chamfers(curves), (squareform(expected) + np.diag([np.inf] * len(curves))).min(axis=1))
    assert all_chamfers(curves[:2], worst=True)[0] == pytest.approx(
        max(directed_hausdorff(*curves[pair])[0] for pair in ([0, 1], [1, 0]))
    )


@pytest.mark.parametrize("kind", ["chamfer", "maximum"])
@pytest.mark.parametrize(("dim", "extra"), [(2, 60), (3, 0)])
@pytest.mark.parametrize("share", [0.8, 0.4, 0.02])
def test_near_pairs_give_the_clusters_of_all_pairs(kind, dim, extra, share):
    graph = random_graph(5, dim, 400, extra)
    count = math.ceil(share * graph.n_edges)
    expected = cut(linkage(edge_distances(graph, kind), "average"), count)
    assert np.array_equal(hierarchical.cluster_edges(graph, count, Reduce(edge_distance=kind)), expected)


def test_annealing_matches_its_plain_definition():
    rng = np.random.default_rng(0)
    distances, draws = squareform(np.rint(pdist(rng.uniform(0, 1000, (30, 2))))), rng.random((600, 5))
    temperatures, expected = np.geomspace(300, 1, len(draws)), np.arange(30) % 18
    labels = expected.copy()
    annealed._anneal(distances, labels, 18, temperatures, draws)

    def total(labels):
        return distances[labels[:, None] == labels].sum() / 2

    for temperature, (*picks, choice, swap) in zip(temperatures, draws, strict=True):
        edge, a, b = (int(30 * pick) for pick in picks)
        chances = softmax(-np.bincount(expected, distances[edge], 18) / temperature)
        expected[edge] = np.searchsorted(chances.cumsum(), choice)
        swapped = expected.copy()
        swapped[[a, b]] = expected[[b, a]]
        if swap < expit((total(expected) - total(swapped)) / temperature):
            expected = swapped
    assert np.array_equal(labels, expected)


def test_resistance_matches_networkx():
    graph = random_graph(1, 2, 20, 12)
    network = graph.to_networkx()
    network.remove_edges_from(list(nx.selfloop_edges(network)))
    expected = nx.resistance_distance(network, weight="length")
    assert np.allclose(resistances(graph), [expected[a][b] for a, b in combinations(range(graph.n_nodes), 2)])


@pytest.mark.parametrize("seed", range(5))
def test_alignment_matches_fdasrsf(seed):
    from fdasrsf.curve_functions import optimum_reparam_curve

    rng = np.random.default_rng(seed)
    t = np.linspace(0, 1, 101)
    a, b = (
        srvf(np.column_stack([t, 0.3 * np.exp(-(((t - centre) / 0.15) ** 2))]))
        for centre in rng.uniform(0.3, 0.45, 2) + np.array([0, 0.2])
    )
    warp, fine = optimum_reparam_curve(a.T.copy(), b.T.copy()), np.linspace(0, 1, 20_001)

    def inner_product(warp):
        at = np.interp(fine, np.linspace(0, 1, len(warp)), warp)
        return np.mean(
            (a[(fine[:-1] * 100).astype(int)] * b[(at[:-1] * 100).astype(int).clip(max=99)]).sum(axis=1)
            * np.sqrt(np.diff(at) * 20_000)
        )

    theirs = max(inner_product(warp), inner_product(np.interp(t, warp, np.linspace(0, 1, len(warp)))))
    assert align(a, b, np.zeros_like(a)) == pytest.approx(theirs, rel=0.005)
    assert theirs > 1.1 * inner_product(t)


def test_the_elastic_mean_keeps_a_bump_that_a_plain_mean_flattens():
    curves = np.array([np.column_stack([T, 0.3 * np.exp(-(((T - centre) / 0.12) ** 2))]) for centre in (0.35, 0.65)])
    mean = karcher_mean(curves, np.zeros(2), np.array([1.0, 0]))
    assert curves.mean(axis=0)[:, 1].max() < 0.17 and mean[:, 1].max() == pytest.approx(0.3, abs=0.04)
    assert mean[mean[:, 1].argmax(), 0] == pytest.approx(0.5, abs=0.06)


def test_fitting_is_a_rotation_not_a_reflection():
    corner = np.array([[0, 0], [1, 1], [2, 0.0]])
    assert np.allclose(fit_between(corner, np.zeros(2), np.array([0, 4.0])), [[0, 0], [-2, 2], [0, 4]])
    assert np.allclose(fit_between(corner, np.zeros(2), np.array([-2.0, 0])), -corner)


def test_fidelity_of_half_a_line():
    _, half = level_records({"full": polylines([(0, 0), (100, 0)]), "half": polylines([(0, 0), (50, 0)])})
    recall = 0.5 + 0.05 / np.sqrt(12)
    assert half["fidelity"] == pytest.approx(2 * recall / (1 + recall), abs=2e-3)
