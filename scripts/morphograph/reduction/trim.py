"""Removal of short and of similar terminal branches (algorithms 1 and 2)."""

import numpy as np

from morphograph.config.settings import Reduce
from morphograph.graph.curves import resample
from morphograph.graph.normal import component_labels
from morphograph.graph.prune import prune_short, terminal_edges
from morphograph.graph.shape import ShapeGraph
from morphograph.reduction.distances import POINTS, all_chamfers, chamfers, near_pairs, nearest_chamfers, snapped
from morphograph.reduction.rebuild import simplify


def trim(graph: ShapeGraph, settings: Reduce) -> ShapeGraph:
    threshold = settings.theta_tag * np.percentile(graph.arc_lengths, settings.theta_til)
    return trim_similar(prune_short(graph, threshold, simplify), settings.phi_til)


def trim_similar(graph: ShapeGraph, percentile: float | None) -> ShapeGraph:
    """Keep the longest of each single-linkage cluster of terminal branches."""
    terminals = np.flatnonzero(terminal_edges(graph))
    if len(terminals) < 2:
        return graph
    curves = resample(graph, POINTS) - graph.centroid
    radius = (
        np.median(nearest_chamfers(curves)) if percentile is None else np.percentile(all_chamfers(curves), percentile)
    )
    pairs = near_pairs(curves[terminals], np.full(len(terminals), radius))
    clusters = component_labels(len(terminals), pairs[chamfers(curves[terminals], pairs) <= radius * (1 + 1e-7)])
    longest_first = np.argsort(-snapped(graph.arc_lengths[terminals], graph.gyration), kind="stable")
    keep = np.ones(graph.n_edges, bool)
    keep[terminals] = False
    keep[terminals[longest_first[np.unique(clusters[longest_first], return_index=True)[1]]]] = True
    return graph if keep.all() else simplify(graph.select(keep))
