"""Removal of short and of similar terminal branches (algorithms 1 and 2)."""

import numpy as np

from morphograph.config.settings import Reduce
from morphograph.graph.curves import resample
from morphograph.graph.normal import component_labels
from morphograph.graph.prune import prune_short, terminal_edges
from morphograph.graph.shape import ShapeGraph
from morphograph.reduction.distances import POINTS, all_chamfers, chamfers, near_pairs, nearest_chamfers, snapped
from morphograph.reduction.rebuild import simplify

_ROUNDING = 1e-7  # a pair at exactly the radius is linked


def trim(graph: ShapeGraph, settings: Reduce) -> ShapeGraph:
    """Without terminal branches shorter than `theta_tag` times the `theta_til` percentile, and without similar ones."""
    threshold = settings.theta_tag * np.percentile(graph.arc_lengths, settings.theta_til)
    return trim_similar(prune_short(graph, threshold, simplify), settings.phi_til)


def trim_similar(graph: ShapeGraph, percentile: float | None) -> ShapeGraph:
    """Keep the longest of each single-linkage cluster of terminal branches.

    Two are linked if their chamfer distance is within a radius: that percentile of the distances between all
    branches, or by default the median distance from a branch to its nearest.
    """
    terminals = np.flatnonzero(terminal_edges(graph))
    if len(terminals) < 2:
        return graph
    curves = resample(graph, POINTS) - graph.centroid
    if percentile is None:
        radius = np.median(nearest_chamfers(curves))
    else:
        radius = np.percentile(all_chamfers(curves), percentile)
    candidates = near_pairs(curves[terminals], np.full(len(terminals), radius))
    linked = chamfers(curves[terminals], candidates) <= radius * (1 + _ROUNDING)
    clusters = component_labels(len(terminals), candidates[linked])

    longest_first = np.argsort(-snapped(graph.arc_lengths[terminals], graph.gyration), kind="stable")
    _, first_of_cluster = np.unique(clusters[longest_first], return_index=True)
    keep = np.ones(graph.n_edges, bool)
    keep[terminals] = False
    keep[terminals[longest_first[first_of_cluster]]] = True
    return graph if keep.all() else simplify(graph.select(keep))
