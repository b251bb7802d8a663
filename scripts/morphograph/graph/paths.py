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


class ShortestPaths(NamedTuple):
    """From one source. `order` lists the nodes from nearest to farthest; the rest are per node.

    `parent_edge` is the last edge of the path, and -1 at the source.
    """

    distance: Array
    order: Array
    parent_edge: Array
    hops: Array


class _Routes(NamedTuple):
    """For pairs of nodes: the length of the shortest paths, how many tie (0 if none is known), and their mean hops."""

    length: Array
    number: Array
    hops: Array


def shortest_paths(graph: ShapeGraph, weights: Array, source: int) -> ShortestPaths:
    """Dijkstra's search from `source`, with a weight for each edge."""
    return ShortestPaths(*_dijkstra(*graph.incidence, weights, source))


def path_summary(graph: ShapeGraph, weights: Array, exact_nodes: int) -> PathSummary:
    """Exact on trees and up to `exact_nodes` nodes; beyond, estimated from a sample of sources."""
    if graph.cycles == 0:
        tree = shortest_paths(graph, weights, 0)
        return PathSummary(*_tree_summary(tree.order, tree.parent_edge, graph.edges, weights))
    if graph.n_nodes <= exact_nodes:
        return _exact_summary(graph, weights)
    return _sampled_summary(graph, weights)


def _exact_summary(graph: ShapeGraph, weights: Array) -> PathSummary:
    """Remove nodes, fewest neighbours first, linking those neighbours; then put them back in reverse.

    A node's paths are then its few links plus its neighbours' finished rows. On a spatial graph that is a handful of
    vector operations for each node, and ten times faster than a search from every node.
    """
    n, tie = graph.n_nodes, TIE * weights.mean()
    routes = _Routes(length=np.full((n, n), np.inf), number=np.zeros((n, n)), hops=np.zeros((n, n)))
    n_neighbours = _enter_edges(graph.edges, weights, routes)
    removal_order = _remove_nodes(n_neighbours, tie, routes)
    _restore_nodes(removal_order, tie, routes)
    pairs = n * (n - 1)
    return PathSummary(routes.length.sum() / pairs, routes.hops.sum() / pairs, routes.length.max())


def _sampled_summary(graph: ShapeGraph, weights: Array) -> PathSummary:
    """Means from a sample of sources, and the diameter from the nodes that are farthest from those."""
    n = graph.n_nodes
    # Evenly spaced in distance from the centroid, which is what a node's mean path mostly depends on.
    by_radius = np.argsort(np.linalg.norm(graph.nodes - graph.centroid, axis=1))
    ranks = ((np.arange(SAMPLED_SOURCES) + 0.5) * n / SAMPLED_SOURCES).astype(np.int64)
    means, outermost = [], set()
    for source in by_radius[ranks]:
        paths = shortest_paths(graph, weights, source)
        means.append([paths.distance.sum() / (n - 1), paths.hops.sum() / (n - 1)])
        outermost.add(paths.order[-1])
    diameter = max(shortest_paths(graph, weights, source).distance.max() for source in outermost)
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
        if known > distance[v]:  # a shorter path was found after this entry was pushed
            continue
        order[reached] = v
        reached += 1
        for k in range(first[v], first[v + 1]):
            w, edge = neighbours[k], through[k]
            via = known + weights[edge]
            if via < distance[w]:
                distance[w] = via
                hops[w] = hops[v] + 1
                parent_edge[w] = edge
                heapq.heappush(heap, (via, w))
    return distance, order, parent_edge, hops


@njit(cache=True, inline="always", error_model="numpy")
def _better(
    length: float, number: float, hops: float, new_length: float, new_number: float, new_hops: float, tie: float
) -> tuple[float, float, float]:
    """The shorter of two bundles of paths, or both if they tie: its length, number of paths and mean hops."""
    old = number if length <= new_length + tie else 0.0
    new = new_number if new_length <= length + tie else 0.0
    return min(length, new_length), old + new, hops + (new_hops - hops) * new / max(old + new, 1.0)


@njit(cache=True)
def _enter_edges(edges: Array, weights: Array, routes: _Routes) -> Array:
    """Enter each edge as a route of one hop, and count each node's neighbours.

    Of parallel edges only the shortest carries paths, and two equal ones are not two paths.
    """
    length, number, hops = routes
    n_neighbours = np.zeros(len(length), np.int64)
    for edge in range(len(edges)):
        start, end = edges[edge, 0], edges[edge, 1]
        if start == end:
            continue
        for a, b in ((start, end), (end, start)):
            if number[a, b] == 0:
                n_neighbours[a] += 1
            length[a, b] = min(length[a, b], weights[edge])
            number[a, b] = hops[a, b] = 1.0
    return n_neighbours


@njit(cache=True, error_model="numpy")
def _remove_nodes(n_neighbours: Array, tie: float, routes: _Routes) -> Array:
    """Remove every node in turn, giving each pair of its neighbours the route through it. Returns the order."""
    length, number, hops = routes
    n = len(length)
    removed = n  # more neighbours than any node has, so that it is never the fewest
    order, neighbours = np.empty(n, np.int64), np.empty(n, np.int64)
    for turn in range(n):
        v = n_neighbours.argmin()
        order[turn] = v
        n_neighbours[v] = removed
        found = 0
        for u in range(n):
            if number[v, u] > 0 and n_neighbours[u] != removed:
                neighbours[found] = u
                found += 1
        for a in neighbours[:found]:
            n_neighbours[a] -= 1
            for b in neighbours[:found]:
                if a == b:
                    continue
                if number[a, b] == 0:
                    n_neighbours[a] += 1
                via_length = length[v, a] + length[v, b]
                via_number = number[v, a] * number[v, b]
                via_hops = hops[v, a] + hops[v, b]
                length[a, b], number[a, b], hops[a, b] = _better(
                    length[a, b], number[a, b], hops[a, b], via_length, via_number, via_hops, tie
                )
    return order


@njit(cache=True, error_model="numpy")
def _restore_nodes(removal_order: Array, tie: float, routes: _Routes) -> None:
    """Put the nodes back, last removed first. Each reaches those already back by the best of its links to them."""
    length, number, hops = routes
    n = len(length)
    best_length, best_number, best_hops = np.empty(n), np.empty(n), np.empty(n)
    for turn in range(n - 1, -1, -1):
        v, restored = removal_order[turn], removal_order[turn + 1 :]
        best_length[:] = np.inf
        best_number[:] = 0.0
        best_hops[:] = 0.0
        for u in restored:
            if number[v, u] == 0:
                continue
            link_length, link_number, link_hops = length[v, u], number[v, u], hops[v, u]
            onward_length, onward_number, onward_hops = length[u], number[u], hops[u]
            for t in range(n):  # whole rows, so that the loop runs on vectors; only the restored nodes are kept
                via_length = link_length + onward_length[t]
                via_number = link_number * onward_number[t]
                via_hops = link_hops + onward_hops[t]
                best_length[t], best_number[t], best_hops[t] = _better(
                    best_length[t], best_number[t], best_hops[t], via_length, via_number, via_hops, tie
                )
        for t in restored:
            length[v, t] = length[t, v] = best_length[t]
            number[v, t] = number[t, v] = best_number[t]
            hops[v, t] = hops[t, v] = best_hops[t]
        length[v, v], number[v, v], hops[v, v] = 0.0, 1.0, 0.0


@njit(cache=True)
def _tree_summary(order: Array, parent_edge: Array, edges: Array, weights: Array) -> tuple[float, float, float]:
    """The fields of a PathSummary, from the tips inward. An edge with k nodes below it lies on k (n - k) paths."""
    n = len(order)
    nodes_below, longest_below = np.zeros(n), np.zeros(n)
    length = hops = diameter = 0.0
    for v in order[1:][::-1]:
        edge = parent_edge[v]
        parent = edges[edge, 0] if edges[edge, 1] == v else edges[edge, 1]
        nodes_below[v] += 1
        nodes_below[parent] += nodes_below[v]
        paths_through = nodes_below[v] * (n - nodes_below[v])
        hops += paths_through
        length += paths_through * weights[edge]
        diameter = max(diameter, longest_below[parent] + longest_below[v] + weights[edge])
        longest_below[parent] = max(longest_below[parent], longest_below[v] + weights[edge])
    pairs = n * (n - 1) / 2
    return length / pairs, hops / pairs, diameter
