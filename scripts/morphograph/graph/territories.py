"""Which point of a skeleton is nearest to each voxel of a stack.

A k-d tree would start afresh for every voxel. Here blocks of voxels share the work: from the whole stack down, each
block keeps those of its parent's points that could be nearest to some voxel in it.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from morphograph.arrays import Array
from morphograph.graph.pixels import indices_of, where

# The smallest blocks are this many voxels wide, and each larger one twice as wide as the last.
_SIDE = 4
_BLOCK_VOXELS = _SIDE**3
_Z, _Y, _X = np.indices((_SIDE,) * 3).reshape(3, -1)
# The largest blocks are at most this many.
_FEW_BLOCKS = 8
# Squared distances that differ by less are equal.
_TIE = 1e-6
_TIED = -1


class Territories(NamedTuple):
    """Voxels as `cells` of the flattened mask, the point that owns each, and its distance from that."""

    cells: Array
    owners: Array
    gaps: Array


class _Shortlists(NamedTuple):
    """The points that may own a voxel of block k are `points[first[k]:first[k + 1]]`."""

    points: Array
    first: Array


def territories(mask: Array, spacing: Array, tree: KDTree, is_wanted: Array | None = None) -> Territories:
    """What `tree.query` gives for the object's voxels, in any order.

    Voxels may be left out unless their point `is_wanted`.
    """
    points, blocks = np.ascontiguousarray(tree.data), where(_occupied_blocks(mask))
    listed, first = _shortlists(blocks, _SIDE, spacing, points)
    corners, runs = blocks * _SIDE, np.column_stack([first[:-1], first[1:]])
    if is_wanted is not None:
        has_wanted = np.logical_or.reduceat(is_wanted[listed], first[:-1])
        corners, runs = corners[has_wanted], runs[has_wanted]
    found = [np.empty(len(corners) * _BLOCK_VOXELS, kind) for kind in (np.int64, np.int64, np.float64)]
    count = _assign(mask.ravel(), mask.shape, spacing, corners, runs, listed, points, *found)
    cells, owners, squares = (column[:count] for column in found)

    tied = np.flatnonzero(owners == _TIED)
    _, owners[tied] = tree.query(indices_of(cells[tied], mask.shape) * spacing)
    return Territories(cells, owners, np.sqrt(squares, out=squares))


def _occupied_blocks(mask: Array) -> Array:
    for axis in range(mask.ndim):
        layers = np.moveaxis(mask, axis, 0)
        merged = layers[::_SIDE].copy(order="K")
        for start in range(1, _SIDE):
            merged[: len(layers[start::_SIDE])] |= layers[start::_SIDE]
        mask = np.moveaxis(merged, 0, axis)
    return mask


def _shortlists(blocks: Array, width: int, spacing: Array, points: Array) -> _Shortlists:
    """For blocks of `width` voxels, given as indices into their own grid."""
    if len(blocks) <= _FEW_BLOCKS:
        return _Shortlists(np.tile(np.arange(len(points)), len(blocks)), np.arange(len(blocks) + 1) * len(points))
    enclosing = tuple(blocks.T // 2)
    is_parent = np.zeros([indices.max() + 1 for indices in enclosing], bool)
    is_parent[enclosing] = True
    parents = (np.cumsum(is_parent) - 1).reshape(is_parent.shape)[enclosing]
    inherited = _shortlists(where(is_parent), width * 2, spacing, points)

    half = (width - 1) / 2 * spacing
    listed, first = np.empty(np.diff(inherited.first)[parents].sum(), np.int64), np.zeros(len(blocks) + 1, np.int64)
    _narrow(blocks * (width * spacing) + half, half, parents, points, *inherited, listed, first, np.empty(len(points)))
    return _Shortlists(listed[: first[-1]], first)


@njit(cache=True)
def _narrow(
    centres: Array,
    half: Array,
    parents: Array,
    points: Array,
    inherited: Array,
    inherited_first: Array,
    listed: Array,
    first: Array,
    squares: Array,
) -> None:
    """Drop each point that, all over a block, is farther than the point nearest to the block's centre."""
    depth, height, width = 2 * half[0], 2 * half[1], 2 * half[2]
    count = 0
    for block in range(len(centres)):
        offered = inherited[inherited_first[parents[block]] : inherited_first[parents[block] + 1]]
        z, y, x = centres[block, 0], centres[block, 1], centres[block, 2]
        least, best = np.inf, 0
        for k in range(len(offered)):
            point = np.uint64(offered[k])  # unsigned, which spares the check for a negative index
            squares[k] = square = (
                (points[point, 0] - z) ** 2 + (points[point, 1] - y) ** 2 + (points[point, 2] - x) ** 2
            )
            best = k if square < least else best
            least = min(least, square)
        z, y, x = points[offered[best], 0], points[offered[best], 1], points[offered[best], 2]
        for k in range(len(offered)):
            point = np.uint64(offered[k])
            # The most that its squared distance gains on the best point's, between the centre and a corner.
            gain = depth * abs(points[point, 0] - z) + height * abs(points[point, 1] - y)
            gain += width * abs(points[point, 2] - x)
            listed[np.uint64(count)] = point
            count += squares[k] - gain <= least + _TIE
        first[block + 1] = count


@njit(cache=True)
def _assign(
    flat: Array,
    shape: tuple[int, ...],
    spacing: Array,
    corners: Array,
    runs: Array,
    listed: Array,
    points: Array,
    cells: Array,
    owners: Array,
    squares: Array,
) -> int:
    """Write down each voxel with its nearest point and squared distance, and return how many there are.

    All voxels of a block are measured at once, in vector lanes. The second least distance shows a tie.
    """
    depth, height, width = shape
    dz, dy, dx = spacing[0], spacing[1], spacing[2]
    along_z, along_y, along_x = np.empty(_BLOCK_VOXELS), np.empty(_BLOCK_VOXELS), np.empty(_BLOCK_VOXELS)
    for k in range(_BLOCK_VOXELS):
        along_z[k], along_y[k], along_x[k] = _Z[k] * dz, _Y[k] * dy, _X[k] * dx
    least, second, nearest = np.empty(_BLOCK_VOXELS), np.empty(_BLOCK_VOXELS), np.empty(_BLOCK_VOXELS)
    count = 0
    for block in range(len(corners)):
        z0, y0, x0 = corners[block, 0], corners[block, 1], corners[block, 2]
        for k in range(_BLOCK_VOXELS):
            least[k] = second[k] = np.inf
        for place in range(runs[block, 0], runs[block, 1]):
            point = listed[place]
            z, y, x = points[point, 0] - z0 * dz, points[point, 1] - y0 * dy, points[point, 2] - x0 * dx
            for k in range(_BLOCK_VOXELS):
                square = (along_z[k] - z) ** 2 + (along_y[k] - y) ** 2 + (along_x[k] - x) ** 2
                nearest[k] = point if square < least[k] else nearest[k]
                second[k] = min(second[k], max(square, least[k]))
                least[k] = min(least[k], square)
        for k in range(_BLOCK_VOXELS):
            i, j, m = z0 + _Z[k], y0 + _Y[k], x0 + _X[k]
            if i < depth and j < height and m < width:
                cell, slot = (i * height + j) * width + m, np.uint64(count)
                cells[slot], squares[slot] = cell, least[k]
                owners[slot] = _TIED if second[k] <= least[k] + _TIE else nearest[k]
                count += flat[np.uint64(cell)]
    return count
