"""Box-counting dimension of the curves themselves, with no raster."""

from itertools import product

import numpy as np
from numba import njit

from morphograph.arrays import Array
from morphograph.graph.shape import ShapeGraph

LEVELS = 5
_HALVINGS = LEVELS - 1
_FINEST_PER_UNIT = 2**_HALVINGS
# A shift of a third of the largest box is a third or two thirds of every smaller one. Every sign is taken, since
# principal axes have none, and the thirds are slightly unequal so that diagonals miss the boxes' corners.
_THIRDS = (0.3331, 0.3319, 0.3347)
_SHIFTS = {dim: np.array(list(product([-1, 1], repeat=dim))) * _THIRDS[:dim] for dim in (2, 3)}
# The least-squares slope of y against the level x is the sum of y (x - mean x) / (n var x).
_SLOPE_WEIGHTS = (np.arange(LEVELS) - _HALVINGS / 2) / (np.var(np.arange(LEVELS)) * LEVELS)
_INDEX_BITS = 16  # for each axis of a largest box
_INDEX_MASK = 2**_INDEX_BITS - 1


def fractal_dimension(graph: ShapeGraph) -> float:
    """The slope of log2(boxes crossed) as their side halves from Rg to Rg / 16, in the principal frame."""
    points = (graph.points - graph.centroid) @ graph.principal.axes / graph.gyration
    counts = box_counts(points, graph.offsets, _SHIFTS[graph.dim]).mean(axis=0)
    return _SLOPE_WEIGHTS @ np.log2(counts)


def box_counts(points: Array, offsets: Array, shifts: Array) -> Array:
    """Per shift of the grid, the boxes of side 1, 1/2, .. 1/16 that the polylines pass through."""
    dim = points.shape[1]
    scaled = points * _FINEST_PER_UNIT
    # A step crosses at most one wall more than its extent along each axis, and a branch starts in one box.
    capacity = int(np.abs(np.diff(scaled, axis=0)).sum()) + (dim + 1) * len(points)
    codes = np.empty(capacity, np.int64)
    counts = np.zeros((len(shifts), LEVELS))
    for shift, row in zip(shifts * _FINEST_PER_UNIT, counts, strict=True):
        n_entered = _trace(scaled, offsets, shift, codes)
        entered = codes[:n_entered]
        entered.sort()
        _count_distinct(entered, dim, row)
    return counts


@njit(cache=True, error_model="numpy")
def _trace(points: Array, offsets: Array, shift: Array, codes: Array) -> int:
    """Follow the polylines from wall to wall of unit boxes. Write the code of each box entered, and say how many."""
    dim, n_entered = len(shift), 0
    box, target = np.empty(dim, np.int64), np.empty(dim, np.int64)
    for edge in range(len(offsets) - 1):
        for k in range(dim):
            box[k] = np.floor(points[offsets[edge], k] + shift[k])
        codes[n_entered] = _code_of(box)
        n_entered += 1
        for point in range(offsets[edge] + 1, offsets[edge + 1]):
            n_walls = 0
            for k in range(dim):
                target[k] = np.floor(points[point, k] + shift[k])
                n_walls += abs(target[k] - box[k])
            for _ in range(n_walls):
                axis = _axis_of_next_wall(points, point, shift, box, target)
                box[axis] += 1 if target[axis] > box[axis] else -1
                codes[n_entered] = _code_of(box)
                n_entered += 1
    return n_entered


@njit(cache=True, inline="always", error_model="numpy")
def _axis_of_next_wall(points: Array, point: int, shift: Array, box: Array, target: Array) -> int:
    """The axis along which the step that ends at `point` leaves `box` on its way to the box `target`."""
    axis, soonest = -1, np.inf
    for k in range(len(box)):
        if box[k] != target[k]:
            wall = box[k] + 1 if target[k] > box[k] else box[k]
            when = (wall - shift[k] - points[point - 1, k]) / (points[point, k] - points[point - 1, k])
            if when < soonest:
                axis, soonest = k, when
    return axis


@njit(cache=True, inline="always")
def _code_of(box: Array) -> int:
    """The indices of the largest box about this one, and then a bit for each axis at each halving.

    So dropping the last `dim` bits of a code gives the code of the box twice as large.
    """
    code = 0
    for k in range(len(box)):
        largest = (box[k] >> _HALVINGS) & _INDEX_MASK
        code = (code << _INDEX_BITS) | largest
    for bit in range(_HALVINGS - 1, -1, -1):
        for k in range(len(box)):
            half = (box[k] >> bit) & 1
            code = (code << 1) | half
    return code


@njit(cache=True)
def _count_distinct(sorted_codes: Array, dim: int, counts: Array) -> None:
    """Write the number of different boxes at each level, from the largest to the finest."""
    for level in range(LEVELS):
        finer_bits = dim * (_HALVINGS - level)
        distinct = 1
        for k in range(1, len(sorted_codes)):
            if (sorted_codes[k] >> finer_bits) != (sorted_codes[k - 1] >> finer_bits):
                distinct += 1
        counts[level] = distinct
