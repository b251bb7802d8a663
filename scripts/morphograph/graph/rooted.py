"""A graph seen from its root: distances, parents and the sums that flow along them."""

from typing import NamedTuple

import numpy as np
from numba import njit

from morphograph.arrays import Array, norms
from morphograph.graph.paths import shortest_paths
from morphograph.graph.shape import ShapeGraph


class Rooted(NamedTuple):
    """The shortest-path tree from the root (on a tree, the tree). Arrays are per node; the root's parent is -1."""

    root: int
    order: Array
    parent: Array
    parent_edge: Array
    path: Array
    branch_order: Array
    strahler: Array
    tips_below: Array
    length_below: Array


def centre_node(graph: ShapeGraph) -> int:
    """The root, or failing that the junction nearest to the centroid."""
    if graph.root >= 0:
        return graph.root
    distance = np.round(norms(graph.nodes - graph.centroid) / graph.gyration, 9)
    return int(np.lexsort((distance, graph.degrees < 3))[0])


def root_graph(graph: ShapeGraph) -> Rooted:
    root = centre_node(graph)
    path, order, parent_edge = shortest_paths(graph, graph.arc_lengths, root)
    parent = np.where(parent_edge >= 0, graph.edges[parent_edge].sum(axis=1) - np.arange(graph.n_nodes), -1)
    return Rooted(root, order, parent, parent_edge, path, *_flows(order, parent, path))


def persistence(tree: Rooted, height: Array) -> tuple[Array, Array]:
    """The tree's barcode under a node function: each tip, and the node where a higher tip absorbs it."""
    return _elder_rule(tree.order, tree.parent, height)


@njit(cache=True)
def _flows(order: Array, parent: Array, path: Array) -> tuple[Array, Array, Array, Array]:
    n = len(order)
    branch_order, strahler, at_top, tips = np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n)
    below = np.zeros(n)
    branch_order[order[0]] = -1
    for v in order[1:]:
        branch_order[v] = branch_order[parent[v]] + 1
    for v in order[::-1]:
        strahler[v] = max(strahler[v] + (at_top[v] > 1), 1.0)
        tips[v] = max(tips[v], 1.0)
        up = parent[v]
        if up >= 0:
            tips[up] += tips[v]
            below[up] += below[v] + path[v] - path[up]
            if strahler[v] >= strahler[up]:
                at_top[up] = at_top[up] + 1 if strahler[v] == strahler[up] else 1.0
                strahler[up] = strahler[v]
    return branch_order, strahler, tips, below


@njit(cache=True)
def _elder_rule(order: Array, parent: Array, height: Array) -> tuple[Array, Array]:
    eldest = np.zeros(len(order), np.int64) - 1
    death = eldest.copy()
    for v in order[::-1]:
        if eldest[v] < 0:
            eldest[v] = v
        up = parent[v]
        if up < 0:
            death[eldest[v]] = v
        elif eldest[up] < 0:
            eldest[up] = eldest[v]
        elif height[eldest[v]] > height[eldest[up]]:
            death[eldest[up]], eldest[up] = up, eldest[v]
        else:
            death[eldest[v]] = up
    tips = np.nonzero(death >= 0)[0]
    return tips, death[tips]
