"""The tree in a graph whose few loops are accidents: a hole in a mask, or two branches that touch."""

from dataclasses import replace

import numpy as np
from numba import njit

from morphograph.arrays import Array, norms
from morphograph.graph.normal import normal_form, to_segments
from morphograph.graph.paths import shortest_paths
from morphograph.graph.rooted import Rooted
from morphograph.graph.shape import ShapeGraph

# Loops are few up to this number, or in a large graph up to this many for each branch.
FEW_LOOPS, FEW_LOOPS_PER_BRANCH = 8, 0.05
# They are small if less than this share of the length lies on them. A drawn grid can have exactly half.
MAX_SHARE_ON_LOOPS = 0.5 - 1e-9
# Far above rounding, and far below any real difference in length.
_TIE_BREAK = 1e-7


def is_nearly_a_tree(graph: ShapeGraph, tree: Rooted) -> bool:
    """Whether the graph's loops are few and small. `tree` may grow from any node."""
    if graph.cycles > max(FEW_LOOPS, FEW_LOOPS_PER_BRANCH * graph.n_edges):
        return False
    closing = ~_in_tree(graph, tree.parent_edge)
    on_loops = closing | _between(graph.edges[closing], tree, graph.n_edges)
    return bool(graph.arc_lengths[on_loops].sum() < MAX_SHARE_ON_LOOPS * graph.length)


def without_loops(graph: ShapeGraph, root: int) -> ShapeGraph:
    """The branches on the shortest paths from `root`, merged where a junction is left with two.

    So a hole in a branch loses its longer side, and leaves no fork behind. A root that was only chosen for being
    central stays the root if it is still a junction.
    """
    # Of two ways that are equally long, the one nearer to the centroid is kept, however the graph is turned.
    remoteness = np.bincount(graph.step_edges, graph.step_lengths * norms(graph.midpoints - graph.centroid))
    weights = graph.arc_lengths + _TIE_BREAK * remoteness / graph.gyration
    # Every node is on some path, so all keep their numbers.
    opened = graph.select(_in_tree(graph, shortest_paths(graph, weights, root).parent_edge))
    is_pinned = graph.degrees == 2  # such a node is there on purpose
    if root == graph.root or opened.degrees[root] > 2:
        opened, is_pinned[root] = replace(opened, root=root), True
    return normal_form(to_segments(opened), np.flatnonzero(is_pinned))


def _in_tree(graph: ShapeGraph, parent_edge: Array) -> Array:
    return np.bincount(parent_edge[parent_edge >= 0], minlength=graph.n_edges) > 0


@njit(cache=True)
def _between(pairs: Array, tree: Rooted, n_edges: int) -> Array:
    """Which edges lie on the tree's path between the two nodes of some pair."""
    is_between = np.zeros(n_edges, np.bool_)
    for pair in pairs:
        outer, inner = pair[0], pair[1]
        while outer != inner:
            if tree.path[outer] < tree.path[inner]:
                outer, inner = inner, outer
            is_between[tree.parent_edge[outer]] = True
            outer = tree.parent[outer]
    return is_between
