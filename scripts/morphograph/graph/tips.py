"""Where a tube ends, judged from the voxels of its end rather than from the path that thinning took through them."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from morphograph.arrays import Array, norms
from morphograph.graph.normal import Segments, normal_form, to_segments
from morphograph.graph.pixels import tree_of
from morphograph.graph.sections import within_slices
from morphograph.graph.shape import ShapeGraph

# The end of a branch is this many times as long as its voxels reach from it, plus the depth of a voxel.
_END_EXTENTS = 1.5
# Voxels farther than this many radii from the skeleton belong to no part of it.
_OWN_RADII = 5


def with_centred_tips(segments: Segments, voxels: Array, shore: Array, spacing: Array) -> Segments:
    """Put each tip on the axis of its tube, one radius short of the apex.

    `voxels` are the indices of the object, and `shore` those of the background beside it.
    """
    apart = within_slices(spacing)
    shore_by_slice = tree_of(shore * apart)
    graph = normal_form(segments)
    assert graph.radii is not None
    positions = voxels * spacing
    gaps, owners = KDTree(graph.points).query(positions)
    near = np.flatnonzero(gaps <= _OWN_RADII * graph.radii[owners] + spacing.max())
    by_owner = near[np.argsort(owners[near], kind="stable")]
    first = np.searchsorted(owners[by_owner], np.arange(len(graph.points) + 1))
    # Optics stretch a tube along z, so its voxels may reach much farther than its radius.
    extents = np.zeros(len(graph.points))
    np.maximum.at(extents, owners[near], gaps[near])
    end_lengths = _END_EXTENTS * extents + spacing.max()

    def voxels_of(stretch: Array) -> Array:
        return by_owner[first[stretch.min()] : first[stretch.max() + 1]]

    points, nodes = graph.points.copy(), graph.nodes.copy()
    for edge, side in np.argwhere(graph.degrees[graph.edges] == 1):
        end, shaft = _end_and_shaft(graph, edge, side, end_lengths)
        if not len(shaft):
            continue
        in_end, in_shaft = voxels_of(end), voxels_of(shaft)
        widest = _OWN_RADII * graph.radii[end].max() + spacing.max()
        radius = shore_by_slice.query(voxels[in_end] * apart, distance_upper_bound=widest)[0].max(initial=0)
        is_bare_line = len(in_end) <= len(end)
        if len(in_shaft) and not is_bare_line and radius < widest:
            tip = _centre_of_cap(positions[in_end], positions[in_shaft], radius, spacing)
            points[end] = np.linspace(tip, graph.points[shaft[0]], len(end), endpoint=False)
            nodes[graph.edges[edge, side]] = tip
    return to_segments(replace(graph, points=points, nodes=nodes))


def _end_and_shaft(graph: ShapeGraph, edge: int, side: int, lengths: Array) -> tuple[Array, Array]:
    """The points of a branch's end from the tip inwards, and those of an equal stretch behind them.

    The end is as long as the greatest of `lengths` at its points.
    """
    inwards = np.arange(graph.offsets[edge], graph.offsets[edge + 1])[:: -1 if side else 1]
    reach = np.maximum.accumulate(norms(graph.points[inwards] - graph.points[inwards[0]]))
    is_past = reach > np.maximum.accumulate(lengths[inwards])
    count = min(max(int(np.count_nonzero(~is_past)), 1), len(inwards) // 2)
    return inwards[:count], inwards[count : 2 * count]


def _centre_of_cap(end: Array, shaft: Array, radius: float, spacing: Array) -> Array:
    middle = end.mean(axis=0)
    heading = middle - shaft.mean(axis=0)
    heading /= np.linalg.norm(heading) or 1
    # Head on, the apex lies half a voxel past the last one on average. At a slant, some slice cuts close to it.
    unseen = (spacing / 2) @ heading**4
    return middle + heading * (((end - middle) @ heading).max() + unseen - radius)
