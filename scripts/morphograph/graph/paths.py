"""Shortest paths over a connected graph."""

import heapq
from typing import NamedTuple

import numpy as np
from numba import njit

from morphograph.arrays import Array
from morphograph.graph.shape import ShapeGraph

# Paths that differ by less than this share of a mean edge are equally short, so ties survive rotation.
TIE = 1e-7
SAMPLED_SOURCES = 1024


class PathSummary(NamedTuple):
    """Over ordered pairs of distinct nodes. Tied shortest paths share a pair's count of hops equally."""

    mean_length: float
    mean_hops: float
    diameter: float


def shortest_paths(graph: ShapeGraph, weights: Array, source: int) -> tuple[Array, Array, Array]:
    """Distances from `source`, the nodes from nearest to farthest, and the last edge of the path to each."""
    return _dijkstra(*graph.incidence, weights, source)[:3]


def path_summary(graph: ShapeGraph, weights: Array, exact_nodes: int) -> PathSummary:
    """Exact on trees and up to `exact_nodes` nodes; beyond, estimated from a sample of sources."""
    n = graph.n_nodes
    if graph.cycles == 0:
        _, order, parent_edge = shortest_paths(graph, weights, 0)
        return PathSummary(*_tree_summary(order, parent_edge, graph.edges, weights))
    if n <= exact_nodes:
        distance, paths, hops = np.full((n, n), np.inf), np.zeros((n, n)), np.zeros((n, n))
        _all_pairs(graph.edges, weights, TIE * weights.mean(), distance, paths, hops)
        return PathSummary(distance.sum() / (n * (n - 1)), hops.sum() / (n * (n - 1)), distance.max())
    # Evenly spaced in distance from the centroid, which is what a node's mean path mostly depends on.
    by_radius = np.argsort(np.linalg.norm(graph.nodes - graph.centroid, axis=1))
    means, outermost = [], set()
    for source in by_radius[((np.arange(SAMPLED_SOURCES) + 0.5) * n / SAMPLED_SOURCES).astype(np.int64)]:
        distance, order, _, hops = _dijkstra(*graph.incidence, weights, source)
        means.append([distance.sum() / (n - 1), hops.sum() / (n - 1)])
        outermost.add(order[-1])
    diameter = max(shortest_paths(graph, weights, source)[0].max() for source in outermost)
    mean_length, mean_hops = np.mean(means, axis=0)
    return PathSummary(mean_length, mean_hops, diameter)


@njit(cache=True)
def _dijkstra(
    first: Array, neighbours: Array, through: Array, weights: Array, source: int
) -> tuple[Array, Array, Array, Array]:
    n = len(first) - 1
    distance, hops = np.zeros(n) + np.inf, np.zeros(n)
    order, parent_edge = np.empty(n, np.int64), np.empty(n, np.int64)
    distance[source], parent_edge[source] = 0.0, -1
    heap, reached = [(0.0, source)], 0
    while len(heap):
        known, v = heapq.heappop(heap)
        if known > distance[v]:
            continue
        order[reached] = v
        reached += 1
        for k in range(first[v], first[v + 1]):
            w, via = neighbours[k], known + weights[through[k]]
            if via < distance[w]:
                distance[w], hops[w], parent_edge[w] = via, hops[v] + 1, through[k]
                heapq.heappush(heap, (via, w))
    return distance, order, parent_edge, hops


@njit(cache=True, inline="always", error_model="numpy")
def _better(
    length: float, paths: float, hops: float, new_length: float, new_paths: float, new_hops: float, tie: float
) -> tuple[float, float, float]:
    """The shorter of two bundles of paths, or both if they tie: its length, number of paths and mean hops."""
    old = paths if length <= new_length + tie else 0.0
    new = new_paths if new_length <= length + tie else 0.0
    return min(length, new_length), old + new, hops + (new_hops - hops) * new / max(old + new, 1.0)


@njit(cache=True, error_model="numpy")
def _all_pairs(edges: Array, weights: Array, tie: float, distance: Array, paths: Array, hops: Array) -> None:
    """Remove nodes, fewest neighbours first, linking those neighbours; then put them back in reverse.

    A node's paths are then its few links plus its neighbours' finished rows. On a spatial graph that is a handful of
    vector operations for each node, and ten times faster than a search from every node.
    """
    n = len(distance)
    degree, order, near = np.zeros(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    for e in range(len(edges)):
        for side in range(2):
            a, b = edges[e, side], edges[e, 1 - side]
            if a != b:  # of parallel edges only the shortest carries paths, and two equal ones are not two paths
                degree[a] += paths[a, b] == 0
                distance[a, b], paths[a, b], hops[a, b] = min(distance[a, b], weights[e]), 1.0, 1.0
    for step in range(n):
        v = order[step] = degree.argmin()
        degree[v], count = n, 0
        for u in range(n):
            if paths[v, u] > 0 and degree[u] < n:
                near[count] = u
                count += 1
        for a in near[:count]:
            degree[a] -= 1
            for b in near[:count]:
                if a != b:
                    degree[a] += paths[a, b] == 0
                    via = distance[v, a] + distance[v, b], paths[v, a] * paths[v, b], hops[v, a] + hops[v, b]
                    distance[a, b], paths[a, b], hops[a, b] = _better(
                        distance[a, b], paths[a, b], hops[a, b], via[0], via[1], via[2], tie
                    )
    lengths, counts, means = np.empty(n), np.empty(n), np.empty(n)
    for step in range(n - 1, -1, -1):
        v, later = order[step], order[step + 1 :]
        lengths[:], counts[:], means[:] = np.inf, 0.0, 0.0
        for u in later:
            if paths[v, u] > 0:
                length, number, mean = distance[v, u], paths[v, u], hops[v, u]
                its_lengths, its_counts, its_means = distance[u], paths[u], hops[u]
                for t in range(n):
                    via = length + its_lengths[t], number * its_counts[t], mean + its_means[t]
                    lengths[t], counts[t], means[t] = _better(
                        lengths[t], counts[t], means[t], via[0], via[1], via[2], tie
                    )
        for t in later:
            distance[v, t] = distance[t, v] = lengths[t]
            paths[v, t] = paths[t, v] = counts[t]
            hops[v, t] = hops[t, v] = means[t]
        distance[v, v], paths[v, v], hops[v, v] = 0.0, 1.0, 0.0


@njit(cache=True)
def _tree_summary(order: Array, parent_edge: Array, edges: Array, weights: Array) -> tuple[float, float, float]:
    """An edge with k nodes below it lies on k (n - k) paths."""
    n = len(order)
    size, depth = np.zeros(n), np.zeros(n)
    length = hops = diameter = 0.0
    for v in order[:0:-1]:
        e = parent_edge[v]
        up = edges[e, 0] + edges[e, 1] - v
        size[v] += 1
        size[up] += size[v]
        hops += size[v] * (n - size[v])
        length += size[v] * (n - size[v]) * weights[e]
        diameter = max(diameter, depth[up] + depth[v] + weights[e])
        depth[up] = max(depth[up], depth[v] + weights[e])
    pairs = n * (n - 1) / 2
    return length / pairs, hops / pairs, diameter
