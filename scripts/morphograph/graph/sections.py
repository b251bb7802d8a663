"""What coarse slices do to a line: they cut a thin one into separate sections, and make a slope a staircase."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from morphograph.arrays import Array
from morphograph.graph.curves import smoothed_points
from morphograph.graph.normal import Segments, normal_form, spanning_links_by, to_segments

# Sections are linked across this many slice spacings in the plane, which a line of 20 degrees or steeper stays within.
_MAX_SHIFT_IN_SLICES = 2.5
# A graze is a branch of at most this many slice spacings that narrows to this radius.
_GRAZE_IN_SLICES, _NECK_PIXELS = 2, 1.5
# Slices that are this far apart are never each other's nearest.
_FAR = 1e6


def within_slices(spacing: Array) -> Array:
    """A spacing by which whatever is nearest to a voxel lies in its own slice."""
    return spacing * np.where(np.arange(len(spacing)) == spacing.argmax(), _FAR, 1)


def links_between_sections(
    mask: Array, voxels: Array, half_widths: Array, spacing: Array, min_pixels: int, max_gap: float
) -> Array:
    """The voxels of lines that join pieces in neighbouring slices, if both are thin enough to slip between them."""
    pieces, count = ndimage.label(mask, np.ones((3,) * mask.ndim))
    piece = pieces[tuple(voxels.T)]
    is_thick = np.bincount(piece, half_widths > spacing.max() / 2 + spacing.min()) > 0
    is_section = (~is_thick & (np.bincount(piece) >= min_pixels))[piece]
    voxels, piece = voxels[is_section], piece[is_section]

    apart = within_slices(spacing)
    in_next_slice = voxels + (np.arange(mask.ndim) == spacing.argmax())
    reach = _MAX_SHIFT_IN_SLICES * spacing.max()
    shift, nearest = KDTree(voxels * apart).query(in_next_slice * apart, distance_upper_bound=reach)
    starts = np.flatnonzero(np.isfinite(shift) & (np.hypot(shift, spacing.max()) <= max_gap))
    pairs = np.column_stack([starts, nearest[starts]])
    pairs = pairs[spanning_links_by(shift[starts], count + 1, piece[pairs])]
    lines = [np.linspace(a, b, np.abs(b - a).max() + 1) for a, b in voxels[pairs]]
    return np.rint(np.concatenate([voxels[:0], *lines])).astype(np.int64)


def without_grazing_loops(segments: Segments, spacing: Array) -> Segments:
    """Open the loops that arise where sections in neighbouring slices graze each other at several places."""
    graph = normal_form(segments)
    assert graph.radii is not None
    starts, depths = graph.offsets[:-1], graph.points[:, spacing.argmax()]
    changes_slice = np.maximum.reduceat(depths, starts) > np.minimum.reduceat(depths, starts)
    is_loop = graph.edges[:, 0] == graph.edges[:, 1]
    has_neck = np.minimum.reduceat(graph.radii, starts) <= _NECK_PIXELS * spacing.min()
    longest = _GRAZE_IN_SLICES * spacing.max() * np.where(is_loop, 2, 1)
    short = np.flatnonzero(graph.arc_lengths <= longest)
    closes_loop = ~spanning_links_by(graph.arc_lengths[short], graph.n_nodes, graph.edges[short])
    dropped = short[closes_loop & (changes_slice & has_neck)[short]]
    if len(dropped) in (0, graph.n_edges):
        return segments
    steps = to_segments(graph)
    return replace(steps, links=steps.links[~np.isin(graph.step_edges, dropped)])


def without_terraces(segments: Segments, spacing: Array) -> Segments:
    """Even out the steps along coarse axes. No point leaves its voxel, so bends within a slice are kept."""
    graph = normal_form(segments)
    in_voxels = replace(graph, nodes=graph.nodes / spacing, points=graph.points / spacing)
    points = in_voxels.points.copy()
    coarseness = spacing / spacing.min()
    for axis in np.flatnonzero(coarseness > 1):
        evened = smoothed_points(in_voxels, coarseness[axis])[:, axis]
        points[:, axis] += np.clip(evened - points[:, axis], -0.5, 0.5)
    return to_segments(replace(graph, points=points * spacing))
