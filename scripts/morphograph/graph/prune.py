"""Removal of terminal branches."""

from collections.abc import Callable

import numpy as np

from morphograph.arrays import Array
from morphograph.graph.normal import renormalise
from morphograph.graph.shape import ShapeGraph


def terminal_edges(graph: ShapeGraph) -> Array:
    """Which branches end in a tip. The root is no tip, and a lone branch is not terminal."""
    tips = graph.degrees == 1
    if graph.root >= 0:
        tips[graph.root] = False
    return tips[graph.edges].any(axis=1) & (graph.degrees[graph.edges].max(axis=1) > 1)


def prune_short(
    graph: ShapeGraph, threshold: float, merge: Callable[[ShapeGraph], ShapeGraph] = renormalise
) -> ShapeGraph:
    """Remove terminal branches shorter than `threshold`, re-merging between rounds, until none is left."""
    while (short := terminal_edges(graph) & (graph.arc_lengths < threshold * (1 - 1e-9))).any():
        # Where a junction would become a tip, its longest twig stays and merges with the stem:
        # otherwise a chain of short twigs would be eaten from its end.
        twigs = np.flatnonzero(short)
        twigs = twigs[np.argsort(-np.round(graph.arc_lengths[twigs] / threshold, 9), kind="stable")]
        ends = graph.edges[twigs]
        junctions = np.where(graph.degrees[ends[:, 0]] > 1, ends[:, 0], ends[:, 1])
        left = graph.degrees - np.bincount(junctions, minlength=graph.n_nodes)
        for twig, junction in zip(twigs, junctions, strict=True):
            if left[junction] < 2:
                left[junction] += 1
                short[twig] = False
        if not short.any():
            break
        graph = merge(graph.select(~short))
    return graph
