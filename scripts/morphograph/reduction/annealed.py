"""Edges clustered by simulated annealing of the pairwise cost within clusters (section 5.2 of the paper)."""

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


@njit(cache=True)
def _anneal(distances: Array, labels: Array, clusters: int, temperatures: Array, draws: Array) -> None:
    """Each round moves one edge to another cluster, then may swap two edges. It uses five uniform `draws`."""
    n = len(labels)
    cost, cumulative = np.empty(clusters), np.empty(clusters)
    for turn, temperature in enumerate(temperatures):
        edge_draw, a_draw, b_draw, cluster_draw, swap_draw = draws[turn]

        edge = int(edge_draw * n)
        cost[:] = 0.0
        for other in range(n):
            cost[labels[other]] += distances[edge, other]
        labels[edge] = _boltzmann_choice(cost, temperature, cluster_draw, cumulative)

        a, b = int(a_draw * n), int(b_draw * n)
        if labels[a] != labels[b]:
            # A swap is taken with probability 1 / (1 + exp(change in cost / temperature)).
            exponent = min(_cost_of_swap(distances, labels, a, b) / temperature, _LARGEST_EXPONENT)
            if swap_draw * (1 + np.exp(exponent)) < 1:
                labels[a], labels[b] = labels[b], labels[a]


@njit(cache=True, inline="always")
def _boltzmann_choice(cost: Array, temperature: float, draw: float, cumulative: Array) -> int:
    """A cluster, drawn with probability proportional to exp(-cost / temperature). `cumulative` is working space."""
    least, total = cost.min(), 0.0
    for cluster in range(len(cost)):
        excess = (cost[cluster] - least) / temperature
        if excess < _NEGLIGIBLE_EXPONENT:
            total += np.exp(-excess)
        cumulative[cluster] = total
    return int(np.searchsorted(cumulative, draw * total, side="right"))


@njit(cache=True, inline="always")
def _cost_of_swap(distances: Array, labels: Array, a: int, b: int) -> float:
    """The change in the sum of distances within clusters if edges a and b trade theirs."""
    change = -2 * distances[a, b]  # the loop counts the pair twice, though they stay apart
    for other in range(len(labels)):
        if labels[other] == labels[b]:
            change += distances[a, other] - distances[b, other]
        elif labels[other] == labels[a]:
            change -= distances[a, other] - distances[b, other]
    return change


step = cycle_with(cluster_edges)
