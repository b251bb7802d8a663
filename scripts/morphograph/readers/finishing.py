"""From the segments that a reader found to a graph: the steps that every kind of file goes through."""

from dataclasses import replace

import numpy as np

from morphograph.config.settings import Reading
from morphograph.config.units import SMOOTHING_PIXELS
from morphograph.errors import check_limit
from morphograph.graph.curves import smooth
from morphograph.graph.join import connect
from morphograph.graph.normal import Segments, normal_form, root_pin
from morphograph.graph.prune import prune_short
from morphograph.graph.shape import ShapeGraph

MAX_NODES = 250_000


def finish(segments: Segments, kind: str, settings: Reading) -> ShapeGraph:
    """Settle the dimension, take the normal form, then prune, smooth and join."""
    segments = _without_placeholder_radii(_flattened(segments, settings.project_xy))
    graph = normal_form(segments, root_pin(segments))
    check_limit(graph.n_nodes, MAX_NODES, "nodes", "Cut it into smaller samples.")
    if settings.prune_spurs:
        graph = prune_short(graph, settings.prune_spurs)
    if scale := _smoothing_scale(segments, settings):
        graph = smooth(graph, scale)
    graph = connect(graph, settings.joins_pieces(kind), settings.max_gap, settings.min_fragment)
    if added_by_reader := segments.info.get("length_added"):
        return graph.noting(length_added=graph.info["length_added"] + added_by_reader)
    return graph


def _flattened(segments: Segments, project_xy: bool) -> Segments:
    """Drop z if that is asked for, or if it is the same on every link."""
    heights = segments.vertices[:, 2:][segments.links]
    if heights.size and (project_xy or np.ptp(heights) == 0):
        return replace(segments, vertices=segments.vertices[:, :2])
    return segments


def _without_placeholder_radii(segments: Segments) -> Segments:
    """One radius everywhere was filled in, not measured."""
    if segments.radii is not None and len(segments.radii) and np.ptp(segments.radii) == 0:
        return replace(segments, radii=None)
    return segments


def _smoothing_scale(segments: Segments, settings: Reading) -> float:
    """By default only masks are smoothed, to take out the staircase of their pixels."""
    if settings.smoothing is not None:
        return settings.smoothing
    return SMOOTHING_PIXELS * segments.info.get("pixel", 0)
