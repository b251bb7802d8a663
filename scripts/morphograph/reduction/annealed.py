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


def cluster_edges(graph: ShapeGraph, clusters: int, settings: Reduce) -> Array:
    distances = squareform(edge_distances(graph, settings.edge_distance))
    rng = np.random.default_rng(0)
    rounds = max(ROUNDS, ROUNDS_PER_EDGE * graph.n_edges)
    typical = max(np.median(np.partition(distances, 1, axis=1)[:, 1]), 1)
    labels = rng.permutation(graph.n_edges) % clusters
    _anneal(distances, labels, clusters, typical * np.geomspace(3, 0.01, rounds), rng.random((rounds, 5)))
    return np.unique(labels, return_inverse=True)[1]


@njit(cache=True)
def _anneal(distances: Array, labels: Array, clusters: int, temperatures: Array, draws: Array) -> None:
    """Each round moves one edge to a cluster drawn by its Boltzmann weight, then may swap two edges."""
    n = len(labels)
    cost = np.empty(clusters)
    for r, temperature in enumerate(temperatures):
        edge, a, b = int(draws[r, 0] * n), int(draws[r, 1] * n), int(draws[r, 2] * n)
        cost[:] = 0.0
        for other in range(n):
            cost[labels[other]] += distances[edge, other]
        least, total = cost.min(), 0.0
        for c in range(clusters):
            excess = (cost[c] - least) / temperature
            total += np.exp(-excess) if excess < 30 else 0.0
            cost[c] = total
        labels[edge] = np.argmax(cost > draws[r, 3] * total)
        if labels[a] != labels[b]:
            change = -2 * distances[a, b]
            for other in range(n):
                side = int(labels[other] == labels[b]) - int(labels[other] == labels[a])
                change += side * (distances[a, other] - distances[b, other])
            if draws[r, 4] * (1 + np.exp(min(change / temperature, 50.0))) < 1:
                labels[a], labels[b] = labels[b], labels[a]


step = cycle_with(cluster_edges)
