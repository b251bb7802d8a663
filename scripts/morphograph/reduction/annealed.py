"""Edges clustered by simulated annealing of the pairwise cost within clusters (section 5.2 of the paper)."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy.spatial.distance import squareform

from morphograph.arrays import Array
from morphograph.config.settings import Reduce
from morphograph.graph.shape import ShapeGraph
from morphograph.reduction.cycle import cycle_with
from morphograph.reduction.distances import edge_distances

ROUNDS = 12_000
ROUNDS_PER_EDGE = 40
# The temperature falls between these multiples of the median distance from a branch to its nearest.
_HOTTEST, _COLDEST = 3, 0.01
_NEGLIGIBLE_EXPONENT = 30  # exp(-30) is taken as 0
_LARGEST_EXPONENT = 50.0  # keeps exp from overflowing
_NO_EDGE = -1
_HELPER: Any = {"error_model": "numpy", "_nrt": False}  # they allocate nothing, and need not count references


def cluster_edges(graph: ShapeGraph, clusters: int, settings: Reduce) -> Array:
    """Labels from 0 for the branches, in at most that many clusters."""
    distances = squareform(edge_distances(graph, settings.edge_distance))
    to_nearest = np.partition(distances, 1, axis=1)[:, 1]  # the least in a row is the branch itself
    rounds = max(ROUNDS, ROUNDS_PER_EDGE * graph.n_edges)
    temperatures = max(np.median(to_nearest), 1) * np.geomspace(_HOTTEST, _COLDEST, rounds)
    rng = np.random.default_rng(0)
    labels = rng.permutation(graph.n_edges) % clusters
    _anneal(distances, labels, clusters, temperatures, rng.random((rounds, 5)))
    return np.unique(labels, return_inverse=True)[1]


class _Clusters(NamedTuple):
    """Each edge's label, and each cluster as a linked list: its `first` edge, and the edge `after` each edge."""

    labels: Array
    first: Array
    after: Array


@njit(cache=True)
def _anneal(distances: Array, labels: Array, count: int, temperatures: Array, draws: Array) -> None:
    """Each round moves one edge to another cluster, then may swap two edges. It uses five uniform `draws`."""
    n = len(labels)
    clusters = _Clusters(labels, np.full(count, _NO_EDGE), np.full(n, _NO_EDGE))
    for edge in range(n):
        _join(clusters, edge, labels[edge])
    candidates, costs = np.empty(count, np.int64), np.empty(count)
    for turn, temperature in enumerate(temperatures):
        edge_draw, a_draw, b_draw, cluster_draw, swap_draw = draws[turn]

        edge = int(edge_draw * n)
        ceiling = _cost(clusters, labels[edge], distances, edge) + _NEGLIGIBLE_EXPONENT * temperature
        found = _clusters_within(ceiling, clusters, distances, edge, candidates, costs)
        _move(clusters, edge, candidates[_boltzmann_choice(costs[:found], temperature, cluster_draw)])

        a, b = int(a_draw * n), int(b_draw * n)
        label_a, label_b = labels[a], labels[b]
        if label_a != label_b:
            # A swap is taken with probability 1 / (1 + exp(change in cost / temperature)).
            exponent = min(_cost_of_swap(clusters, distances, a, b) / temperature, _LARGEST_EXPONENT)
            if swap_draw * (1 + np.exp(exponent)) < 1:
                _move(clusters, a, label_b)
                _move(clusters, b, label_a)


@njit(**_HELPER)
def _join(clusters: _Clusters, edge: int, label: int) -> None:
    clusters.labels[edge] = label
    clusters.after[edge] = clusters.first[label]
    clusters.first[label] = edge


@njit(**_HELPER)
def _move(clusters: _Clusters, edge: int, label: int) -> None:
    left = clusters.labels[edge]
    if clusters.first[left] == edge:
        clusters.first[left] = clusters.after[edge]
    else:
        before = clusters.first[left]
        while clusters.after[before] != edge:
            before = clusters.after[before]
        clusters.after[before] = clusters.after[edge]
    _join(clusters, edge, label)


@njit(**_HELPER)
def _cost(clusters: _Clusters, label: int, distances: Array, edge: int) -> float:
    """The sum of the distances from an edge to a cluster's edges."""
    total, member = 0.0, clusters.first[label]
    while member != _NO_EDGE:
        total += distances[edge, member]
        member = clusters.after[member]
    return total


@njit(**_HELPER)
def _clusters_within(
    ceiling: float, clusters: _Clusters, distances: Array, edge: int, candidates: Array, costs: Array
) -> int:
    """List the clusters that could cost the edge no more than `ceiling`, with their costs, and return how many."""
    found = 0
    for label in range(len(clusters.first)):
        first = clusters.first[label]
        candidates[found] = label
        found += first == _NO_EDGE or distances[edge, first] <= ceiling  # one edge rules out most clusters
    for place in range(found):
        costs[place] = _cost(clusters, candidates[place], distances, edge)
    return found


@njit(**_HELPER)
def _boltzmann_choice(costs: Array, temperature: float, draw: float) -> int:
    """A place in `costs`, drawn with probability proportional to exp(-cost / temperature). They are overwritten."""
    least, total = np.inf, 0.0
    for cost in costs:
        least = min(least, cost)
    for place in range(len(costs)):
        excess = (costs[place] - least) / temperature
        if excess < _NEGLIGIBLE_EXPONENT:
            total += np.exp(-excess)
        costs[place] = total
    place = 0
    while costs[place] <= draw * total:
        place += 1
    return place


@njit(**_HELPER)
def _cost_of_swap(clusters: _Clusters, distances: Array, a: int, b: int) -> float:
    """The change in the sum of distances within clusters if edges a and b trade theirs."""
    label_a, label_b = clusters.labels[a], clusters.labels[b]
    before = _cost(clusters, label_a, distances, a) + _cost(clusters, label_b, distances, b)
    after = _cost(clusters, label_b, distances, a) + _cost(clusters, label_a, distances, b)
    return after - before - 2 * distances[a, b]  # `after` counts the pair twice, though they stay apart


step = cycle_with(cluster_edges)
