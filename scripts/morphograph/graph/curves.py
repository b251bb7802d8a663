"""Sampling and smoothing along branches."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numba import njit

from morphograph.arrays import Array, ranges
from morphograph.graph.normal import normal_form, to_segments
from morphograph.graph.shape import ShapeGraph

# A branch whose chord is less than a third of its length is nearly a loop. Its scale is at most a twelfth.
_LOOP_LENGTH_IN_CHORDS = 3
_LOOP_LENGTH_IN_SCALES = 12
_GAUSSIAN_REACH = 3.2  # in standard deviations


class Pieces(NamedTuple):
    """Short stretches of branches: the branch of each, the fraction of it at which its middle lies, and its length."""

    edges: Array
    fractions: Array
    lengths: Array


def locate(graph: ShapeGraph, edges: Array, fractions: Array) -> tuple[Array, Array]:
    """The step, and the share of it, at each fraction of a branch's arc length."""
    walked = np.append(0.0, np.cumsum(graph.step_lengths))
    first, last = graph.step_offsets[edges], graph.step_offsets[edges + 1] - 1
    arc = walked[first] + fractions * graph.arc_lengths[edges]
    step = np.clip(np.searchsorted(walked, arc, side="right") - 1, first, last)
    return step, np.clip((arc - walked[step]) / graph.step_lengths[step], 0, 1)


def values_along(graph: ShapeGraph, values: Array, edges: Array, fractions: Array) -> Array:
    """Per-point `values` (coordinates or radii), interpolated at fractions of the given branches."""
    step, share = locate(graph, edges, fractions)
    start = graph.step_starts[step]
    share = share[..., None] if values.ndim == 2 else share
    return values.take(start, axis=0) * (1 - share) + values.take(start + 1, axis=0) * share


def resample(graph: ShapeGraph, count: int, values: Array | None = None) -> Array:
    """`count` points on every branch, evenly spaced by arc length, ends included."""
    edges = np.arange(graph.n_edges)[:, None]
    return values_along(graph, graph.points if values is None else values, edges, np.linspace(0, 1, count))


def pieces(graph: ShapeGraph, spacing: float) -> Pieces:
    """Cut every branch into equal pieces no longer than `spacing`."""
    # The margin keeps rounding from adding a piece to a branch that is a whole number of spacings long.
    counts = np.maximum(np.ceil(graph.arc_lengths / spacing - 1e-6), 1).astype(np.int64)
    edges = np.repeat(np.arange(graph.n_edges), counts)
    fractions = (ranges(np.zeros_like(counts), counts) + 0.5) / counts[edges]
    return Pieces(edges, fractions, (graph.arc_lengths / counts)[edges])


def spread(graph: ShapeGraph, count: int) -> tuple[Array, Array]:
    """`count` places spread evenly over the graph's whole length, as branches and fractions."""
    ends = np.cumsum(graph.arc_lengths)
    arc = (np.arange(count) + 0.5) * ends[-1] / count
    edges = np.searchsorted(ends, arc)
    return edges, 1 - (ends[edges] - arc) / graph.arc_lengths[edges]


def cone_surfaces(first_radii: Array, second_radii: Array, lengths: Array) -> Array:
    """The side areas of truncated cones."""
    return np.pi * (first_radii + second_radii) * np.hypot(lengths, first_radii - second_radii)


def cone_volumes(first_radii: Array, second_radii: Array, lengths: Array) -> Array:
    """The volumes of truncated cones."""
    return np.pi / 3 * lengths * (first_radii**2 + first_radii * second_radii + second_radii**2)


def smooth(graph: ShapeGraph, scale: float) -> ShapeGraph:
    """Gaussian smoothing of each branch over `scale` of arc length, with its ends pinned."""
    return normal_form(to_segments(replace(graph, points=smoothed_points(graph, scale))), np.arange(graph.n_nodes))


def smoothed_points(graph: ShapeGraph, scale: float) -> Array:
    """Where `smooth` moves each of the graph's points."""
    points = graph.points.copy()
    arc = np.zeros(len(points))
    arc[graph.step_starts + 1] = graph.step_lengths
    # A small loop smoothed at the full scale would shrink to a point.
    is_loop = graph.chords < graph.arc_lengths / _LOOP_LENGTH_IN_CHORDS
    scales = np.where(is_loop, np.minimum(scale, graph.arc_lengths / _LOOP_LENGTH_IN_SCALES), scale)
    _smooth(graph.points, np.cumsum(arc), graph.offsets, scales, points)
    return points


@njit(cache=True, fastmath=True)
def _smooth(points: Array, arc: Array, offsets: Array, scales: Array, out: Array) -> None:
    """Write to `out` each inner point's Gaussian mean of its neighbours, walking back from it and then forward."""
    total = np.empty(points.shape[1])
    for e in range(len(offsets) - 1):
        first, last, scale = offsets[e], offsets[e + 1] - 1, scales[e]
        for p in range(first + 1, last):
            total[:] = 0.0
            mass = 0.0
            for side in (-1, 1):
                end = first if side < 0 else last
                q = p if side < 0 else p + 1
                while True:
                    # Past its end the branch continues as its point reflection, which keeps a line straight.
                    beyond = q < first or q > last
                    source = 2 * end - q if beyond else q
                    if not first <= source <= last:
                        break
                    source_arc = 2 * arc[end] - arc[source] if beyond else arc[source]
                    apart = (source_arc - arc[p]) / scale
                    if abs(apart) > _GAUSSIAN_REACH:
                        break
                    weight = np.exp(-apart * apart / 2)
                    mass += weight
                    for k in range(len(total)):
                        position = 2 * points[end, k] - points[source, k] if beyond else points[source, k]
                        total[k] += weight * position
                    q += side
            for k in range(len(total)):
                out[p, k] = total[k] / mass
