"""Where a tube ends, judged from the voxels of its end rather than from the path that thinning took through them."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from morphograph.arrays import Array, norms, ranges
from morphograph.graph.normal import Segments, normal_form, to_segments
from morphograph.graph.pixels import indices_of, radii_at
from morphograph.graph.sections import within_slices
from morphograph.graph.shape import ShapeGraph
from morphograph.graph.territories import Territories, territories

# The end of a branch is this many times as long as its voxels reach from it, plus the depth of a voxel.
_END_EXTENTS = 1.5
# Voxels farther than this many radii from the skeleton belong to no part of it.
_OWN_RADII = 5


def with_centred_tips(segments: Segments, mask: Array, spacing: Array) -> Segments:
    """Put each tip on the axis of its tube, one radius short of the apex.

    A branch's end is its first points from the tip, and its shaft as many points behind those.
    """
    graph = normal_form(segments)
    assert graph.radii is not None
    edges, sides = np.nonzero(graph.degrees[graph.edges] == 1)
    if not len(edges):
        return to_segments(graph)
    farthest = _OWN_RADII * graph.radii + spacing.max()
    owned = _voxels_along(graph, edges, mask, spacing, farthest)
    voxels = indices_of(owned.cells, mask.shape)
    # Optics stretch a tube along z, so its voxels may reach much farther than its radius.
    end_lengths = _END_EXTENTS * _greatest(owned.gaps, owned.owners, len(graph.points)) + spacing.max()

    tip_points, inwards = graph.offsets[edges + sides] - sides, 1 - 2 * sides
    branch_sizes = np.diff(graph.offsets)[edges]
    branches = (tip + step * np.arange(size) for tip, step, size in zip(tip_points, inwards, branch_sizes, strict=True))
    sizes = np.array([_size_of_end(graph.points[branch], end_lengths[branch]) for branch in branches])
    # For each point of each end in turn: whose end that is, how far in, and the shaft's point that goes with it.
    tip_of, depths = np.repeat(np.arange(len(edges)), sizes), ranges(np.zeros_like(sizes), sizes)
    ends = tip_points[tip_of] + inwards[tip_of] * depths
    shafts = ends + (inwards * sizes)[tip_of]

    counts = np.bincount(owned.owners, minlength=len(graph.points))
    totals = np.column_stack([np.bincount(owned.owners, along, len(graph.points)) for along in voxels.T]) * spacing
    starts = np.flatnonzero(depths == 0)
    in_end, in_shaft = (np.add.reduceat(counts[part], starts) for part in (ends, shafts))
    middles = np.add.reduceat(totals[ends], starts) / np.maximum(in_end, 1)[:, None]
    headings = middles - np.add.reduceat(totals[shafts], starts) / np.maximum(in_shaft, 1)[:, None]

    tip_of_point = np.full(len(graph.points), -1)
    tip_of_point[ends] = tip_of
    tip_of_voxel = tip_of_point[owned.owners]
    cap_voxels, caps = voxels.compress(tip_of_voxel >= 0, axis=0), tip_of_voxel[tip_of_voxel >= 0]
    radii = _greatest(radii_at(mask, cap_voxels, within_slices(spacing)), caps, len(edges))
    centres = _centres_of_caps(cap_voxels * spacing, caps, middles, headings, radii, spacing)

    is_bare_line = in_end <= sizes
    moves = (in_shaft > 0) & ~is_bare_line & (radii < np.maximum.reduceat(farthest[ends], starts))
    points, nodes = graph.points.copy(), graph.nodes.copy()
    steps = (graph.points[shafts[starts]] - centres) / sizes[:, None]
    points[ends[moves[tip_of]]] = (centres[tip_of] + depths[:, None] * steps[tip_of])[moves[tip_of]]
    nodes[graph.edges[edges, sides][moves]] = centres[moves]
    return to_segments(replace(graph, points=points, nodes=nodes))


def _voxels_along(graph: ShapeGraph, edges: Array, mask: Array, spacing: Array, farthest: Array) -> Territories:
    """The voxels that are nearest to a point of these branches, and no farther from it than `farthest` allows."""
    is_wanted = np.repeat(np.bincount(edges, minlength=graph.n_edges) > 0, np.diff(graph.offsets))
    found = territories(mask, spacing, KDTree(graph.points), is_wanted)
    is_near = found.gaps <= farthest[found.owners]
    return Territories(*(column[is_near] for column in found))


def _greatest(values: Array, groups: Array, count: int) -> Array:
    """In each of `count` groups, and at least 0."""
    greatest = np.zeros(count)
    np.maximum.at(greatest, groups, values)
    return greatest


def _size_of_end(points: Array, lengths: Array) -> int:
    """How many of a branch's points, from its tip, make its end. That is as long as the greatest of their `lengths`."""
    reach = np.maximum.accumulate(norms(points - points[0]))
    return min(int(np.count_nonzero(reach <= np.maximum.accumulate(lengths))), len(points) // 2)


def _centres_of_caps(
    positions: Array, caps: Array, middles: Array, headings: Array, radii: Array, spacing: Array
) -> Array:
    """`positions` are those of the voxels of all ends, and `caps` says which end each is in."""
    lengths = norms(headings)
    headings = headings / np.where(lengths > 0, lengths, 1)[:, None]
    ahead = np.einsum("ij,ij->i", positions - middles.take(caps, axis=0), headings.take(caps, axis=0))
    # Head on, the apex lies half a voxel past the last one on average. At a slant, some slice cuts close to it.
    unseen = headings**4 @ (spacing / 2)
    return middles + headings * (_greatest(ahead, caps, len(middles)) + unseen - radii)[:, None]
