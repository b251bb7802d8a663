"""Box-counting dimension of the curves themselves, with no raster."""

from itertools import product

import numpy as np
from numba import njit

from morphograph.arrays import Array
from morphograph.graph.shape import ShapeGraph

LEVELS = 5
_FINEST = 2 ** (LEVELS - 1)
# A shift of a third of the largest box is a third or two thirds of every smaller one. Every sign is taken, since
# principal axes have none, and the thirds are slightly unequal so that diagonals miss the boxes' corners.
_SHIFTS = {dim: np.array(list(product([-1, 1], repeat=dim))) * [0.3331, 0.3319, 0.3347][:dim] for dim in (2, 3)}
_SLOPE = (np.arange(LEVELS) - (LEVELS - 1) / 2) / (np.var(np.arange(LEVELS)) * LEVELS)


def fractal_dimension(graph: ShapeGraph) -> float:
    points = (graph.points - graph.centroid) @ graph.principal[1] / graph.gyration
    return _SLOPE @ np.log2(box_counts(points, graph.offsets, _SHIFTS[graph.dim]).mean(axis=0))


def box_counts(points: Array, offsets: Array, shifts: Array) -> Array:
    """Per shift of the grid, the boxes of side 1, 1/2, .. 1/16 that the polylines pass through."""
    dim = points.shape[1]
    cells = points * _FINEST
    capacity = int(np.abs(np.diff(cells, axis=0)).sum()) + (dim + 1) * len(points)
    codes = np.empty(capacity, np.int64)
    counts = np.zeros((len(shifts), LEVELS))
    for shift, row in zip(shifts * _FINEST, counts, strict=True):
        visited = codes[: _trace(cells, offsets, shift, codes)]
        visited.sort()
        _count(visited, dim, row)
    return counts


@njit(cache=True)
def _trace(cells: Array, offsets: Array, shift: Array, codes: Array) -> int:
    """Write the code of each finest box entered. Dropping its last `dim` bits gives the box twice as large."""
    dim, n = len(shift), 0
    box, target = np.empty(dim, np.int64), np.empty(dim, np.int64)
    for e in range(len(offsets) - 1):
        for p in range(offsets[e], offsets[e + 1]):
            for k in range(dim):
                target[k] = np.floor(cells[p, k] + shift[k])
                if p == offsets[e]:
                    box[k] = target[k]
            entered = p == offsets[e]
            while True:
                if entered:
                    code = 0
                    for k in range(dim):
                        code = code << 16 | (box[k] >> LEVELS - 1) & 0xFFFF
                    for bit in range(LEVELS - 2, -1, -1):
                        for k in range(dim):
                            code = code << 1 | (box[k] >> bit) & 1
                    codes[n] = code
                    n += 1
                axis, soonest = -1, np.inf
                for k in range(dim):
                    if box[k] != target[k]:
                        wall = box[k] + (target[k] > box[k]) - shift[k]
                        when = (wall - cells[p - 1, k]) / (cells[p, k] - cells[p - 1, k])
                        if when < soonest:
                            axis, soonest = k, when
                if axis < 0:
                    break
                box[axis] += 1 if target[axis] > box[axis] else -1
                entered = True
    return n


@njit(cache=True)
def _count(codes: Array, dim: int, counts: Array) -> None:
    for level in range(LEVELS):
        bits, distinct = dim * (LEVELS - 1 - level), 1
        for k in range(1, len(codes)):
            distinct += codes[k] >> bits != codes[k - 1] >> bits
        counts[level] = distinct
