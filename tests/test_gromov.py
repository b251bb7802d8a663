"""Gromov-Wasserstein distances on synthetic graphs, against POT's own solver and against every matching."""

from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import ot
import pytest
from scipy.spatial.distance import cdist, squareform

from builders import motion, random_graph
from morphograph.features.clouds import metric_space
from morphograph.stats.gromov import distance_part, gromov_wasserstein

GRAPHS = [random_graph(seed, 2 + seed % 2, 50, extra=seed % 3 * 5) for seed in range(7)]
METRICS = ["euclidean", "geodesic"]


def spaces_of(graphs, metric):
    return np.array([metric_space(graph, 60, metric) for graph in graphs], np.float32)


@pytest.mark.parametrize("metric", METRICS)
def test_one_start_beats_pot_s_own_and_more_never_lose(metric):
    spaces = spaces_of(GRAPHS, metric)
    theirs = np.sqrt([ot.gromov.gromov_wasserstein2(a, b) for a, b in combinations(spaces.astype(float), 2)])
    one, three = (distance_part(spaces, 0, 1, starts, 0) for starts in (1, 3))
    assert (one / theirs).mean() < 1
    assert (three <= one).all() and (three / theirs).max() < 1.01


@pytest.mark.parametrize("metric", METRICS)
def test_pose_unit_and_order_of_the_samples_change_nothing(metric):
    moves = [motion(seed, graph.dim) for seed, graph in enumerate(GRAPHS)]
    moved = [replace(g, nodes=move(g.nodes), points=move(g.points)) for g, move in zip(GRAPHS, moves, strict=True)]
    spaces = spaces_of(GRAPHS, metric)
    expected = distance_part(spaces, 0, 1, 1, 0)
    assert distance_part(spaces_of(moved, metric), 0, 1, 1, 0) == pytest.approx(expected, rel=1e-5)
    assert distance_part(spaces * 1e-9, 0, 1, 1, 0) * 1e9 == pytest.approx(expected, rel=1e-5)
    assert np.array_equal(squareform(distance_part(spaces[::-1], 0, 1, 1, 0))[::-1, ::-1], squareform(expected))


@pytest.mark.parametrize("metric", METRICS)
def test_a_renumbered_copy_is_found_from_one_start(metric):
    order = np.random.default_rng(0).permutation(60)
    for space in spaces_of(GRAPHS, metric):
        assert gromov_wasserstein(space, space[np.ix_(order, order)], 1) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("count", [4, 6])
def test_few_points_reach_the_best_of_all_matchings(count):
    a, b = (cdist(points, points) for points in np.random.default_rng(count).normal(size=(2, count, 2)))
    least = min(np.square(a - b[np.ix_(order, order)]).mean() for order in permutations(range(count)))
    assert gromov_wasserstein(a, b, 20) == pytest.approx(np.sqrt(least))


def test_spaces_without_any_axis():
    dot, simplex = np.zeros((8, 8)), 1 - np.eye(8)
    assert gromov_wasserstein(dot, dot, 3) == gromov_wasserstein(simplex, simplex, 3) == 0
    assert gromov_wasserstein(dot, simplex, 3) == pytest.approx(np.sqrt(7 / 8))
