"""The pairwise loops behind weighted degree. They stand in one file because numba's cache watches one file.

Parcels come in tiles of shape (column, parcel). Every loop over a tile's parcels is written for vector lanes.
The same source runs in float32, or in float64 where that is too coarse.
"""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import overload

from morphograph.arrays import Array

TILE = 512
WASSERSTEIN, KL, MEDIAN_IQR = range(3)
EXP, INVERSE, _NEAR_EXP = range(3)
# exp(-d) on [0, 1] needs no range reduction and costs half as much; the fit is good to 3e-7.
_NEAR = tuple(
    np.polynomial.Chebyshev.interpolate(lambda d: np.exp(-d), 6, [0, 1])
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)
# A cut-off above every distance, and a distance above every cut-off.
NO_CUT, NEVER = np.float32(1e38), np.float32(3e38)
_F = np.float32
# No reordering of sums, which would undo the splitting of a location into a high and a low part.
_ORDERED: Any = {
    "fastmath": {"nnan", "ninf", "nsz", "arcp", "contract"},
    "error_model": "numpy",
    "_nrt": False,
}
_FAST: Any = _ORDERED | {"fastmath": True}
# Only the entry points are cached. Helpers have many signatures, and jobs that compile them at the same time can
# leave numba's index pointing at the wrong one.
_DRIVER: Any = {"cache": True, "nogil": True, "error_model": "numpy"}


def _exp_minus(x: Any) -> Any:
    raise NotImplementedError("only for use in compiled code")


@overload(_exp_minus, strict=False, jit_options={"fastmath": {"nnan", "ninf", "nsz", "contract"}})
def _exp_minus_for(x: Any) -> Any:
    if x == types.float64:
        return lambda x: np.exp(-x)

    def polynomial(x: Any) -> Any:
        # 2^k from the bits that adding 1.5 x 2^23 leaves, times a minimax fit of 2^f on [-1/2, 1/2]; error 3e-7.
        power = min(x, _F(87)) * _F(-1.4426950408889634)
        rounded = power + _F(12582912)
        f = power - (rounded - _F(12582912))
        fit = _F(0.05550713) + f * (_F(0.00967554) + f * _F(0.00132765))
        fit = _F(1.00000007) + f * (_F(0.69314697) + f * (_F(0.24022120) + f * fit))
        return np.int32(_F(fit).view(np.int32) + (_F(rounded).view(np.int32) << 23)).view(np.float32)

    return polynomial


def _like(value: Any, array: Any) -> Any:
    raise NotImplementedError("only for use in compiled code")


@overload(_like, strict=False)
def _like_for(value: Any, array: Any) -> Any:
    """numba widens int32 arithmetic to 64 bits; narrowing it again keeps eight lanes to a vector."""
    dtype = array.dtype
    return lambda value, array: dtype(value)


@njit(**_FAST)
def _plan(metric: int, a: Any, tile: int, b: Any, other: int, plan: Array) -> int:
    """Split half the Wasserstein sum into a row term, a column term, and max(a, b) over the active quantiles.

    |a - b| / 2 = max(a, b) - (a + b) / 2, and where two tiles do not overlap in a quantile the maximum is known.
    plan[0] is for the rows and plan[1] for the columns: the term, then the active quantiles. Returns their count.
    """
    if metric != WASSERSTEIN:
        return -1
    count, row_term, column_term = 0, plan[0, 0], plan[1, 0]
    for j in range(TILE):
        row_term[j] = column_term[j] = 0
    for q in range(a.quantiles.shape[1]):
        above = a.boxes[tile, 0, q] >= b.boxes[other, 1, q]
        below = not above and a.boxes[tile, 1, q] <= b.boxes[other, 0, q]
        count += not (above or below)
        row_sign, column_sign = 0.5 if above else -0.5, 0.5 if below else -0.5
        rows, columns = a.quantiles[tile, q], b.quantiles[other, q]
        for j in range(TILE):
            row_term[j] += _like(row_sign * rows[j], plan)
        for j in range(TILE):
            column_term[j] += _like(column_sign * columns[j], plan)
        if not (above or below):
            for j in range(TILE):
                plan[0, count, j], plan[1, count, j] = rows[j], columns[j]
    for q in range(count + 1, count + 3):
        for j in range(TILE):
            plan[0, q, j] = plan[1, q, j] = 0
    return count


@njit(**_FAST)
def _unrolled(count: int, rows: Array, i: int, columns: Array, unit: Any, out: Array) -> None:
    row = np.uint64(i)
    for j in range(TILE):
        total = _like(rows[0, row] + columns[0, j], columns)
        for k in range(1, count + 1):
            total = _like(total + max(rows[k, row], columns[k, j]), columns)
        out[j] = _like(total, out) * unit


@njit(**_FAST)
def _wasserstein(count: int, plan: Array, i: int, unit: Any, out: Array) -> None:
    """Quantiles are fixed-point integers: their sums are exact, so ties stay ties, and they add twice as fast."""
    rows, columns = plan[0], plan[1]
    # A constant count lets the compiler keep each sum in a register; the plan is padded with zeros.
    if count <= 0:
        _unrolled(0, rows, i, columns, unit, out)
    elif count <= 3:
        _unrolled(3, rows, i, columns, unit, out)
    elif count <= 6:
        _unrolled(6, rows, i, columns, unit, out)
    elif count <= 9:
        _unrolled(9, rows, i, columns, unit, out)
    elif count <= 12:
        _unrolled(12, rows, i, columns, unit, out)
    elif count <= 15:
        _unrolled(15, rows, i, columns, unit, out)
    else:
        _unrolled(count, rows, i, columns, unit, out)


@njit(**_ORDERED)
def _two_moments(metric: int, rows: Array, i: int, columns: Array, out: Array) -> None:
    """Columns: location (high part, low part), then variance and 1 / (2 variance), or half the IQR."""
    high, low, spread, inverse = rows[0, i], rows[1, i], rows[2, i], rows[3, i]
    highs, lows, spreads, inverses = columns[0], columns[1], columns[2], columns[3]
    if metric == KL:
        for j in range(len(out)):
            shift, widen = (high - highs[j]) + (low - lows[j]), spread - spreads[j]
            out[j] = (widen * widen + shift * shift * (spread + spreads[j])) * (inverse * inverses[j])
    else:
        for j in range(len(out)):
            out[j] = abs((high - highs[j]) + (low - lows[j])) / (spread + spreads[j])


@njit(**_FAST)
def add_weights(distances: Array, similarity: int, cut: Any, totals: Array) -> Any:
    """Add the weights of distances within the cut-off to `totals`, and return their sum."""
    total = zero = _like(0, distances)
    if similarity == EXP:
        for j in range(len(distances)):
            weight = _exp_minus(distances[j]) if _F(distances[j]) <= cut else zero
            totals[j] += weight
            total += weight
    elif similarity == _NEAR_EXP:
        for j in range(len(distances)):
            d = min(distances[j], _F(1))
            weight = _NEAR[3] + d * (_NEAR[4] + d * (_NEAR[5] + d * _NEAR[6]))
            weight = _NEAR[0] + d * (_NEAR[1] + d * (_NEAR[2] + d * weight)) if _F(distances[j]) <= cut else zero
            totals[j] += weight
            total += weight
    else:
        for j in range(len(distances)):
            weight = _F(1) / (_F(1) + distances[j]) if _F(distances[j]) <= cut else zero
            totals[j] += weight
            total += weight
    return total


@njit(**_FAST)
def _separable(
    terms: Array, height: int, width: int, unit: float, row_sums: Array, column_sums: Array, scratch: Array
) -> None:
    """With no active quantile, exp(-d) is a row factor times a column factor."""
    least_row, least_column = terms[0, 0], terms[1, 0]
    for i in range(height):
        least_row = min(least_row, terms[0, i])
    for j in range(width):
        least_column = min(least_column, terms[1, j])
    nearest = np.exp(-unit * (least_row + least_column))
    rows = columns = 0.0
    for i in range(height):
        scratch[0, i] = _exp_minus(_like(unit * (terms[0, i] - least_row), scratch))
        rows += scratch[0, i]
    for j in range(width):
        scratch[1, j] = _exp_minus(_like(unit * (terms[1, j] - least_column), scratch))
        columns += scratch[1, j]
    for i in range(height):
        row_sums[i] += scratch[0, i] * columns * nearest
    for j in range(width):
        column_sums[j] += scratch[1, j] * rows * nearest


@njit(**_FAST)
def _row(metric: int, a: Any, tile: int, i: int, b: Any, other: int, active: int, plan: Array, out: Array) -> None:
    """Distances from parcel `i` of one tile to all parcels of another."""
    if metric == WASSERSTEIN:
        _wasserstein(active, plan, i, _like(a.unit, out), out)
    else:
        _two_moments(metric, a.moments[tile], i, b.moments[other], out)


@njit
def _workspace(a: Any) -> tuple[Array, Array]:
    return np.zeros((2, a.quantiles.shape[1] + 3, TILE), a.quantiles.dtype), np.zeros((2, TILE), a.moments.dtype)


@njit(**_DRIVER)
def sum_weights(
    metric: int, similarity: int, cut: Any, a: Any, tile: int, b: Any, others: Array, own: Array, sums: Array
) -> Array:
    """Row sums of one tile against `others`; column sums go to `sums`. Row i skips the column at position own[i]."""
    plan, scratch = _workspace(a)
    height, row_sums = a.sizes[tile], np.zeros(TILE)
    for other in others:
        width, first = b.sizes[other], other * TILE
        distances, totals, column_sums = scratch[0, :width], scratch[1, :width], sums[first : first + width]
        active = _plan(metric, a, tile, b, other, plan)
        shares_parcels = False
        for i in range(height):
            shares_parcels |= first <= own[i] < first + width
        if active == 0 and similarity == EXP and cut == NO_CUT and not shares_parcels:
            _separable(plan[:, 0], height, width, a.unit, row_sums, column_sums, scratch)
            continue
        farthest = 0.0
        for q in range(a.boxes.shape[2]):
            farthest += max(a.boxes[tile, 1, q] - b.boxes[other, 0, q], b.boxes[other, 1, q] - a.boxes[tile, 0, q])
        near = cut <= 1 or (metric == WASSERSTEIN and farthest * a.unit / 2 <= 1)
        transform = _NEAR_EXP if similarity == EXP and near else similarity
        totals[:] = 0
        for i in range(height):
            _row(metric, a, tile, i, b, other, active, plan, scratch[0])
            if first <= own[i] < first + width:
                distances[own[i] - first] = NEVER
            row_sums[i] += add_weights(distances, transform, cut, totals)
            if i % 64 == 63 or i == height - 1:  # before float32 sums grow long enough to drift
                for j in range(width):
                    column_sums[j] += totals[j]
                    totals[j] = 0
    return row_sums


@njit(**_FAST)
def _tally(distances: Array, low: Any, high: Any, shift: int, counts: Array) -> None:
    below = within = np.int32(0)
    for j in range(len(distances)):
        bits = _F(distances[j]).view(np.int32)
        below, within = np.int32(below + (bits < low)), np.int32(within + (bits <= high))
    counts[-1] += below
    if within > below:
        for j in range(len(distances)):
            offset = np.uint32(_F(distances[j]).view(np.int32) - low)
            if offset <= np.uint32(high - low):
                counts[offset >> shift] += 1


@njit(**_DRIVER)
def count_distances(
    metric: int, a: Any, tile: int, others: Array, stride: int, low: Any, high: Any, shift: int, counts: Array
) -> None:
    """A histogram of float32 bit patterns, which sort as the distances do. The last bin counts those below `low`."""
    plan, scratch = _workspace(a)
    for other in others:
        distances = scratch[0, : a.sizes[other]]
        active = _plan(metric, a, tile, a, other, plan)
        for i in range((tile * 31 + other * 17) % stride, a.sizes[tile], stride):
            _row(metric, a, tile, i, a, other, active, plan, scratch[0])
            _tally(distances[i + 1 if other == tile else 0 :], low, high, shift, counts)


@njit(**_FAST)
def _offer(distances: Array, first: int, heap: Array, positions: Array) -> None:
    """Keep the smallest distances in a heap whose top is the largest of them."""
    bound, nearer = heap[0], np.int32(0)
    for j in range(len(distances)):
        nearer = np.int32(nearer + (distances[j] < bound))
    for j in range(len(distances) if nearer else 0):
        if distances[j] < heap[0]:
            at = 0
            while 2 * at + 1 < len(heap):
                left, right = 2 * at + 1, min(2 * at + 2, len(heap) - 1)
                child = right if heap[right] > heap[left] else left
                if heap[child] <= distances[j]:
                    break
                heap[at], positions[at] = heap[child], positions[child]
                at = child
            heap[at], positions[at] = distances[j], first + j


@njit(**_DRIVER)
def find_nearest(metric: int, a: Any, tile: int, others: Array, bounds: Array, heaps: Array, positions: Array) -> None:
    """Each parcel's nearest others. Tiles come in the order of `bounds`, their least possible distance."""
    plan, scratch = _workspace(a)
    for other in others:
        distances, planned = scratch[0, : a.sizes[other]], False
        active = 0
        for i in range(a.sizes[tile]):
            if bounds[other] < heaps[i, 0]:
                if not planned:
                    active, planned = _plan(metric, a, tile, a, other, plan), True
                _row(metric, a, tile, i, a, other, active, plan, scratch[0])
                if other == tile:
                    distances[i] = NEVER
                _offer(distances, other * TILE, heaps[i], positions[i])
