"""A graph seen from its root: distances, parents and the sums that flow along them."""

from typing import NamedTuple

import numpy as np
from numba import njit

from morphograph.arrays import Array, norms
from morphograph.graph.paths import shortest_paths
from morphograph.graph.shape import ShapeGraph


class Rooted(NamedTuple):
    """The shortest-path tree from the root (on a tree, the tree).

    `order` lists the nodes outward from the root, and the other arrays are per node. The root's parent is -1.
    `path` is the distance from the root along the branches. The two orders are those of the branch that ends at the
    node, and a stem's branch order is 0.
    """

    root: int
    order: Array
    parent: Array
    parent_edge: Array
    path: Array
    branch_order: Array
    strahler: Array
    tips_below: Array


def centre_node(graph: ShapeGraph) -> int:
    """The root, or failing that the junction nearest to the centroid."""
    if graph.root >= 0:
        return graph.root
    distance = np.round(norms(graph.nodes - graph.centroid) / graph.gyration, 9)  # so that ties survive rotation
    not_a_junction = graph.degrees < 3
    return int(np.lexsort((distance, not_a_junction))[0])


def root_graph(graph: ShapeGraph) -> Rooted:
    """The graph as a tree that grows from its `centre_node`."""
    root = centre_node(graph)
    paths = shortest_paths(graph, graph.arc_lengths, root)
    start, end = graph.edges[paths.parent_edge].T
    parent = np.where(end == np.arange(graph.n_nodes), start, end)
    parent[root] = -1
    branch_order, strahler, tips_below = _flows(paths.order, parent, graph.degrees)
    return Rooted(root, paths.order, parent, paths.parent_edge, paths.distance, branch_order, strahler, tips_below)


def persistence(tree: Rooted, height: Array) -> tuple[Array, Array]:
    """The tree's barcode under a node function: each tip, and the node where a higher tip absorbs it."""
    death = _elder_rule(tree.order, tree.parent, height)
    tips = np.flatnonzero(death >= 0)
    return tips, death[tips]


@njit(cache=True)
def _flows(order: Array, parent: Array, degrees: Array) -> tuple[Array, Array, Array]:
    """Branch orders, which flow outward, and Strahler orders and counts of tips, which flow inward."""
    n = len(order)
    branch_order = np.zeros(n)
    branch_order[order[0]] = -1
    for v in order[1:]:
        is_continuation = degrees[parent[v]] == 2 and parent[v] != order[0]
        branch_order[v] = branch_order[parent[v]] + (0 if is_continuation else 1)

    # Until a node is reached, `strahler` holds its children's highest order, and `at_highest` how many have it.
    strahler, at_highest, tips = np.zeros(n), np.zeros(n), np.zeros(n)
    for v in order[::-1]:
        if at_highest[v] == 0:
            strahler[v] = tips[v] = 1.0
        elif at_highest[v] > 1:
            strahler[v] += 1
        up = parent[v]
        if up < 0:
            continue
        tips[up] += tips[v]
        if strahler[v] > strahler[up]:
            strahler[up] = strahler[v]
            at_highest[up] = 1
        elif strahler[v] == strahler[up]:
            at_highest[up] += 1
    return branch_order, strahler, tips


@njit(cache=True)
def _elder_rule(order: Array, parent: Array, height: Array) -> Array:
    """The node at which each tip's bar ends, and -1 for other nodes. Where subtrees meet, the highest tip lives on."""
    highest_tip = np.full(len(order), -1)
    death = np.full(len(order), -1)
    for v in order[::-1]:
        if highest_tip[v] < 0:
            highest_tip[v] = v
        tip, up = highest_tip[v], parent[v]
        if up < 0:
            death[tip] = v
        elif highest_tip[up] < 0:
            highest_tip[up] = tip
        elif height[tip] > height[highest_tip[up]]:
            death[highest_tip[up]] = up
            highest_tip[up] = tip
        else:
            death[tip] = up
    return death
