"""Where a tube ends, judged from the voxels of its end rather than from the path that thinning took through them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from morphograph.arrays import Array, norms, offsets_of, ranges
from morphograph.graph.normal import Segments, normal_form, to_segments
from morphograph.graph.pixels import indices_of, radii_at
from morphograph.graph.sections import within_slices
from morphograph.graph.shape import ShapeGraph
from morphograph.graph.territories import territories

# The end of a branch is this many times as long as its voxels reach from it, plus the depth of a voxel.
_END_EXTENTS = 1.5
# Voxels farther than this many radii from the skeleton belong to no part of it.
_OWN_RADII = 5


class _Ends(NamedTuple):
    """The end of a branch is its first points from the tip, and its shaft as many points behind those.

    End k has `sizes[k]` points. The other arrays go through the points of all ends in turn: which end that is, how many
    points from the tip, the point itself, and the one of the shaft that goes with it.
    """

    sizes: Array
    end_of: Array
    depths: Array
    points: Array
    shafts: Array

    def sums(self, values: Array) -> Array:
        """From a value for each point of the ends to one for each end."""
        return np.add.reduceat(values, offsets_of(self.sizes)[:-1])


def with_centred_tips(segments: Segments, mask: Array, spacing: Array) -> Segments:
    """Put each tip on the axis of its tube, one radius short of the apex."""
    graph = normal_form(segments)
    assert graph.radii is not None
    edges, sides = np.nonzero(graph.degrees[graph.edges] == 1)
    if not len(edges):
        return to_segments(graph)
    is_terminal = np.repeat(np.bincount(edges, minlength=graph.n_edges) > 0, np.diff(graph.offsets))
    cells, owners, gaps = territories(mask, spacing, KDTree(graph.points), is_terminal)
    farthest = _OWN_RADII * graph.radii + spacing.max()
    is_near = gaps <= farthest[owners]
    # Optics stretch a tube along z, so its voxels may reach much farther than its radius.
    extents = _greatest(gaps * is_near, owners, len(graph.points))
    ends = _ends_of(graph, edges, sides, _END_EXTENTS * extents + spacing.max())

    is_used = np.bincount(np.append(ends.points, ends.shafts), minlength=len(graph.points)) > 0
    used = np.flatnonzero(is_near & is_used[owners])
    centres, radii, is_tube = _caps(ends, indices_of(cells[used], mask.shape), owners[used], mask, spacing)
    moves = is_tube & (radii < _greatest(farthest[ends.points], ends.end_of, len(edges)))

    steps = (graph.points[ends.shafts[ends.depths == 0]] - centres) / ends.sizes[:, None]
    straightened = centres[ends.end_of] + ends.depths[:, None] * steps[ends.end_of]
    points, nodes = graph.points.copy(), graph.nodes.copy()
    points[ends.points[moves[ends.end_of]]] = straightened[moves[ends.end_of]]
    nodes[graph.edges[edges, sides][moves]] = centres[moves]
    return to_segments(replace(graph, points=points, nodes=nodes))


def _greatest(values: Array, groups: Array, count: int) -> Array:
    """In each of `count` groups, and at least 0."""
    greatest = np.zeros(count)
    np.maximum.at(greatest, groups, values)
    return greatest


def _ends_of(graph: ShapeGraph, edges: Array, sides: Array, lengths: Array) -> _Ends:
    """Each is as long as the greatest of `lengths` at its points, but at most half of its branch."""
    counts = np.diff(graph.offsets)[edges]
    end_of, depths = np.repeat(np.arange(len(edges)), counts), ranges(np.zeros_like(counts), counts)
    tips, inwards = np.where(sides, graph.offsets[edges + 1] - 1, graph.offsets[edges]), np.where(sides, -1, 1)
    points = tips[end_of] + inwards[end_of] * depths
    reach = norms(graph.points.take(points, axis=0) - graph.points.take(tips[end_of], axis=0))
    is_within = _greatest_so_far(reach, end_of) <= _greatest_so_far(lengths[points], end_of)
    sizes = np.minimum(np.bincount(end_of[is_within]), counts // 2)
    kept = depths < sizes[end_of]
    return _Ends(sizes, end_of[kept], depths[kept], points[kept], (points + (inwards * sizes)[end_of])[kept])


def _greatest_so_far(values: Array, groups: Array) -> Array:
    """Within each of the rising `groups`. NumPy orders complex numbers by their real part first."""
    return np.maximum.accumulate(groups + 1j * values).imag


def _caps(ends: _Ends, voxels: Array, owners: Array, mask: Array, spacing: Array) -> tuple[Array, Array, Array]:
    """For each end, the centre and the radius of its cap, and whether it is a tube that has one."""
    n_ends, n_points = len(ends.sizes), max(ends.points.max(), ends.shafts.max()) + 1
    counts = np.bincount(owners, minlength=n_points)
    totals = np.column_stack([np.bincount(owners, along, n_points) for along in voxels.T]) * spacing
    in_end, in_shaft = ends.sums(counts[ends.points]), ends.sums(counts[ends.shafts])
    middles = ends.sums(totals[ends.points]) / np.maximum(in_end, 1)[:, None]
    headings = middles - ends.sums(totals[ends.shafts]) / np.maximum(in_shaft, 1)[:, None]
    headings /= np.where(headings.any(axis=1), norms(headings), 1)[:, None]

    end_of_point = np.full(n_points, -1)
    end_of_point[ends.points] = ends.end_of
    in_ends = np.flatnonzero(end_of_point[owners] >= 0)
    voxels, end_of = voxels.take(in_ends, axis=0), end_of_point[owners[in_ends]]
    radii = _greatest(radii_at(mask, voxels, within_slices(spacing)), end_of, n_ends)
    ahead = np.einsum("ij,ij->i", voxels * spacing - middles.take(end_of, axis=0), headings.take(end_of, axis=0))
    # Head on, the apex lies half a voxel past the last one on average. At a slant, some slice cuts close to it.
    apexes = _greatest(ahead, end_of, n_ends) + headings**4 @ (spacing / 2)
    is_bare_line = in_end <= ends.sizes
    return middles + headings * (apexes - radii)[:, None], radii, (in_shaft > 0) & ~is_bare_line
