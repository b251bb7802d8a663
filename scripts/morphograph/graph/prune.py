"""Removal of terminal branches."""

from collections.abc import Callable

import numpy as np

from morphograph.arrays import Array
from morphograph.graph.normal import renormalise
from morphograph.graph.shape import ShapeGraph

# Lengths are compared to this many decimals of the threshold, so that rounding decides nothing.
_DECIMALS = 9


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
    while True:
        short = terminal_edges(graph) & (graph.arc_lengths < threshold * (1 - 10.0**-_DECIMALS))
        if short.any():
            short[_spared_twigs(graph, np.flatnonzero(short), threshold)] = False
        if not short.any():
            return graph
        graph = merge(graph.select(~short))


def _spared_twigs(graph: ShapeGraph, twigs: Array, threshold: float) -> list[int]:
    """Where a junction would become a tip, its longest twig stays and merges with the stem.

    Otherwise a chain of short twigs would be eaten from its end.
    """
    lengths = np.round(graph.arc_lengths[twigs] / threshold, _DECIMALS)
    longest_first = twigs[np.argsort(-lengths, kind="stable")]
    ends = graph.edges[longest_first]
    junctions = np.where(graph.degrees[ends[:, 0]] > 1, ends[:, 0], ends[:, 1])
    degrees_left = graph.degrees - np.bincount(junctions, minlength=graph.n_nodes)
    spared = []
    for twig, junction in zip(longest_first, junctions, strict=True):
        if degrees_left[junction] < 2:
            degrees_left[junction] += 1
            spared.append(twig)
    return spared
