"""One turn of the paper's cycle: merge edge clusters, merge node clusters, trim (algorithms 3 to 5)."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import linkage

from morphograph.arrays import Array, group_means
from morphograph.config.settings import Reduce
from morphograph.graph.shape import ShapeGraph
from morphograph.reduction.distances import snapped
from morphograph.reduction.leaves import prune_to
from morphograph.reduction.rebuild import Bundles, rebuild
from morphograph.reduction.resistance import resistances
from morphograph.reduction.trim import trim
from morphograph.stats.dendrogram import cut

Step = Callable[[ShapeGraph, int, int, Reduce], ShapeGraph]


def cycle_with(cluster_edges: Callable[[ShapeGraph, int, Reduce], Array]) -> Step:
    """The cycle around one way of labelling branches with a given number of clusters."""

    def step(graph: ShapeGraph, n_nodes: int, n_edges: int, settings: Reduce) -> ShapeGraph:
        cycles = settings.allow_cycles
        if graph.n_edges > n_edges:
            graph = merge_edges(graph, cluster_edges(graph, n_edges, settings), cycles)
        if graph.n_nodes > n_nodes:
            tree = linkage(snapped(resistances(graph), graph.length), "complete")
            graph = merge_nodes(graph, cut(tree, n_nodes), cycles)
        # Pruning acts only on symmetric graphs whose clusters all fell on one spot.
        return prune_to(trim(graph, settings), n_nodes)

    return step


def merge_nodes(graph: ShapeGraph, labels: Array, allow_cycles: bool) -> ShapeGraph:
    """Each cluster of nodes becomes one node at their mean, and the branches between two clusters become one."""
    bundles: Bundles = {}
    for edge, (start, end) in enumerate(labels[graph.edges].tolist()):
        _add_branch(bundles, edge, start, end)
    root = labels[graph.root] if graph.root >= 0 else -1
    return rebuild(graph, group_means(graph.nodes, labels), bundles, root, allow_cycles)


def merge_edges(graph: ShapeGraph, labels: Array, allow_cycles: bool) -> ShapeGraph:
    """Each true cluster becomes one node, numbered after the old ones; a lone branch stays, with its two nodes."""
    is_lone = np.bincount(labels)[labels] == 1
    new_ends = np.where(is_lone[:, None], graph.edges, graph.n_nodes + labels[:, None])
    bundles: Bundles = {}
    for edge in np.flatnonzero(is_lone).tolist():
        _add_branch(bundles, edge, *new_ends[edge].tolist())
    # New nodes that inherit the same old node are linked through it.
    heirs = _heirs(graph, new_ends)
    for ends_of in heirs:
        for a, b in combinations(sorted(ends_of), 2):
            # From a to b, a's branches run into the shared node, so they start at their other ends.
            inward = [end ^ 1 for end in ends_of[a]]
            bundles.setdefault((a, b), []).extend(inward + ends_of[b])
    nodes = np.concatenate([graph.nodes, _cluster_centres(graph, labels)])
    root = min(heirs[graph.root]) if graph.root >= 0 else -1
    return rebuild(graph, nodes, bundles, root, allow_cycles)


def _add_branch(bundles: Bundles, edge: int, start: int, end: int) -> None:
    """Add a branch that now runs between these new nodes, unless they are the same."""
    if start < end:
        bundles.setdefault((start, end), []).append(2 * edge)
    elif end < start:
        bundles.setdefault((end, start), []).append(2 * edge + 1)


def _heirs(graph: ShapeGraph, new_ends: Array) -> list[dict[int, list[int]]]:
    """Per old node: the new nodes that inherit it, each with its branch ends there."""
    heirs: list[dict[int, list[int]]] = [{} for _ in range(graph.n_nodes)]
    for end, (old, new) in enumerate(zip(graph.edges.ravel().tolist(), new_ends.ravel().tolist(), strict=True)):
        heirs[old].setdefault(new, []).append(end)
    return heirs


def _cluster_centres(graph: ShapeGraph, labels: Array) -> Array:
    """The mean of the distinct nodes that each cluster's branches touch."""
    clusters, nodes = np.unique(np.column_stack([np.repeat(labels, 2), graph.edges.ravel()]), axis=0).T
    return group_means(graph.nodes[nodes], clusters)
