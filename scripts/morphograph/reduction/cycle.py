"""One turn of the paper's cycle: merge edge clusters, merge node clusters, trim (algorithms 3 to 5)."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import linkage

from morphograph.arrays import Array, group_means
from morphograph.config.settings import Reduce
from morphograph.graph.shape import ShapeGraph
from morphograph.reduction.distances import resistances, snapped
from morphograph.reduction.leaves import prune_to
from morphograph.reduction.rebuild import Bundles, rebuild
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
    bundles: Bundles = {}
    for e, (a, b) in enumerate(labels[graph.edges].tolist()):
        if a != b:
            bundles.setdefault((min(a, b), max(a, b)), []).append(2 * e + (a > b))
    root = labels[graph.root] if graph.root >= 0 else -1
    return rebuild(graph, group_means(graph.nodes, labels), bundles, root, allow_cycles)


def merge_edges(graph: ShapeGraph, labels: Array, allow_cycles: bool) -> ShapeGraph:
    """Each true cluster becomes one node, numbered after the old ones; a lone branch stays, with its two nodes."""
    n = graph.n_nodes
    lone = np.bincount(labels)[labels] == 1
    owner = np.where(lone[:, None], graph.edges, n + labels[:, None]).ravel().tolist()
    touching = np.unique(np.column_stack([np.repeat(labels, 2), graph.edges.ravel()]), axis=0)
    nodes = np.concatenate([graph.nodes, group_means(graph.nodes[touching[:, 1]], touching[:, 0])])
    # Per old node: the new nodes that inherit it, each with its branch ends there.
    heirs: list[dict[int, list[int]]] = [{} for _ in range(n)]
    for end, v in enumerate(graph.edges.ravel().tolist()):
        heirs[v].setdefault(owner[end], []).append(end)
    bundles: Bundles = {}
    for e in np.flatnonzero(lone).tolist():
        a, b = owner[2 * e : 2 * e + 2]
        if a != b:
            bundles.setdefault((min(a, b), max(a, b)), []).append(2 * e + (a > b))
    for meeting in heirs:
        for a, b in combinations(sorted(meeting), 2):
            # From a to b, a's branches run into the shared node and b's out of it.
            bundles.setdefault((a, b), []).extend([end ^ 1 for end in meeting[a]] + meeting[b])
    root = min(heirs[graph.root]) if graph.root >= 0 else -1
    return rebuild(graph, nodes, bundles, root, allow_cycles)
