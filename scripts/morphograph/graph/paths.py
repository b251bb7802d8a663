"""Shortest paths over a connected graph."""

from typing import NamedTuple

import numpy as np
from numba import njit

from morphograph.arrays import Array
from morphograph.graph.shape import ShapeGraph

# Paths that differ by less than this share of a mean edge are equally short, so ties survive rotation.
TIE = 1e-7


class PathSummary(NamedTuple):
    """Over ordered pairs of distinct nodes. Tied shortest paths share a pair's count of hops equally."""

    mean_length: float
    mean_hops: float
    diameter: float


def shortest_paths(graph: ShapeGraph, weights: Array, source: int) -> tuple[Array, Array, Array]:
    """Distances from `source`, the nodes from nearest to farthest, and the last edge of the path to each."""
    distance, order, parent_edge, _ = _search(*graph.incidence, weights, np.array([source]), np.empty((0, 0)))
    return distance, order, parent_edge


def path_summary(graph: ShapeGraph, weights: Array, max_sources: int) -> PathSummary:
    """Exact on trees and up to `max_sources` nodes; beyond, estimated from a sample of sources."""
    if graph.cycles == 0:
        _, order, parent_edge = shortest_paths(graph, weights, 0)
        return PathSummary(*_tree_summary(order, parent_edge, graph.edges, weights))
    n = graph.n_nodes
    sources = np.arange(n)
    if n > max_sources:
        # Evenly spaced in distance from the centroid, which is what a node's mean path mostly depends on.
        by_radius = np.argsort(np.linalg.norm(graph.nodes - graph.centroid, axis=1))
        sources = by_radius[((np.arange(1024) + 0.5) * n / 1024).astype(np.int64)]
    rows = _summaries(graph, weights, sources)
    diameter = rows[:, 2].max()
    if n > max_sources:
        diameter = _summaries(graph, weights, np.unique(rows[:, 3]).astype(np.int64))[:, 2].max()
    return PathSummary(rows[:, 0].mean() / (n - 1), rows[:, 1].mean() / (n - 1), diameter)


def _summaries(graph: ShapeGraph, weights: Array, sources: Array) -> Array:
    """Per source: total length, total hops, eccentricity, farthest node."""
    first, neighbours, through = graph.incidence
    # Of parallel edges only the shortest carries paths; two equal ones are not two paths.
    owner = np.repeat(np.arange(graph.n_nodes), graph.degrees)
    order = np.lexsort((weights[through], neighbours, owner))
    keep = order[np.append(True, np.diff(owner[order] * graph.n_nodes + neighbours[order]) != 0)]
    first = np.searchsorted(owner[keep], np.arange(graph.n_nodes + 1))
    return _search(first, neighbours[keep], through[keep], weights, sources, np.zeros((len(sources), 4)))[3]


@njit(cache=True)
def _search(
    first: Array, neighbours: Array, through: Array, weights: Array, sources: Array, rows: Array
) -> tuple[Array, Array, Array, Array]:
    """Dijkstra from each source, counting tied paths and their hops. Returns the last search and `rows`."""
    n = len(first) - 1
    cost = np.empty(len(through))
    for k in range(len(through)):
        cost[k] = weights[through[k]]
    tie = TIE * weights.sum() / len(weights)
    distance, paths, hops = np.empty(n), np.empty(n), np.empty(n)
    order, parent_edge = np.empty(n, np.int64), np.empty(n, np.int64)
    settled = np.empty(n, np.bool_)
    keys, items = np.empty(len(through) + 2), np.empty(len(through) + 2, np.int64)
    for s in range(len(sources)):
        distance[:], settled[:] = np.inf, False
        v = sources[s]
        distance[v], paths[v], hops[v], parent_edge[v] = 0.0, 1.0, 0.0, -1
        keys[1], items[1], size, reached = 0.0, v, 1, 0
        total_length = total_hops = 0.0
        while size:
            v = items[1]
            key, item = keys[size], items[size]
            keys[size] = np.inf
            size -= 1
            at = 1
            while 2 * at <= size:
                child = 2 * at + (keys[2 * at + 1] < keys[2 * at])
                if key <= keys[child]:
                    break
                keys[at], items[at], at = keys[child], items[child], child
            keys[at], items[at] = key, item
            if settled[v]:
                continue
            settled[v], order[reached] = True, v
            reached += 1
            total_length += distance[v]
            total_hops += hops[v]
            for k in range(first[v], first[v + 1]):
                w, via = neighbours[k], distance[v] + cost[k]
                if via < distance[w] - tie:
                    distance[w], paths[w], hops[w], parent_edge[w] = via, paths[v], hops[v] + 1, through[k]
                    size += 1
                    at = size
                    while at > 1 and keys[at // 2] > via:
                        keys[at], items[at], at = keys[at // 2], items[at // 2], at // 2
                    keys[at], items[at] = via, w
                elif via <= distance[w] + tie and not settled[w]:
                    paths[w] += paths[v]
                    hops[w] += (hops[v] + 1 - hops[w]) * paths[v] / paths[w]
        if len(rows):
            farthest = order[reached - 1]
            rows[s, 0], rows[s, 1], rows[s, 2], rows[s, 3] = total_length, total_hops, distance[farthest], farthest
    return distance, order, parent_edge, rows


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
