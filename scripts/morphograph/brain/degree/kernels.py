"""The pairwise loops behind weighted degree. They stand in one file because numba's cache watches one file.

Parcels come in tiles of shape (column, parcel). Every loop over a tile's parcels is written for vector lanes.
The same source runs in float32, or in float64 where that is too coarse.

The entry points are `sum_weights`, `count_distances`, `find_nearest` and `add_weights`. The first three compare one
tile of `a`, whose parcels are the rows, with other tiles, whose parcels are the columns. `a` and `b` are `Tiles`,
and `room` is from `Tiled.room`: allocating here would add to the time of compilation.
"""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import overload

from morphograph.arrays import Array

TILE = 512
WASSERSTEIN, KL, MEDIAN_IQR = range(3)
# Similarities: exp(-d), 1 / (1 + d), and exp(-d) where every d that counts is at most 1.
EXP, INVERSE, _NEAR_EXP = range(3)
# The columns of `Tiles.moments`. A location is the sum of its two parts, which float32 holds well between them.
# The spread is the variance for KL and half the IQR otherwise, and only KL reads 1 / (2 variance).
LOCATION_HIGH, LOCATION_LOW, SPREAD, HALF_PRECISION = range(4)
# A plan has a side for the rows and one for the columns. Each side holds its term and then the active quantiles,
# padded with zeros to a multiple of UNROLL_STEP.
_ROWS, _COLUMNS = range(2)
_TERM = 0
UNROLL_STEP = 3
# float32 column sums are moved to float64 after this many rows, before they grow long enough to drift.
_FLUSH_ROWS = 64

# exp(-d) on [0, 1] needs no range reduction and costs half as much; the fit is good to 3e-7.
_NEAR_FIT = tuple(
    np.polynomial.Chebyshev.interpolate(lambda d: np.exp(-d), 6, [0, 1])
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)
# A cut-off above every distance, and a distance above every cut-off.
NO_CUT, NEVER = np.float32(1e38), np.float32(3e38)
_F = np.float32
# exp(-87) is about the least normal float32.
_MAX_EXPONENT = _F(87)
_MINUS_LOG2_E = _F(-1.4426950408889634)
_MANTISSA_BITS = 23
# Adding this to a float32 rounds it to a whole number, and leaves that number in the lowest bits.
_ROUNDER = _F(1.5 * 2**_MANTISSA_BITS)

# No reordering of sums, which would undo the splitting of a location into a high and a low part.
_ORDERED: Any = {
    "fastmath": {"nnan", "ninf", "nsz", "arcp", "contract"},
    "error_model": "numpy",
    # Or a run that compiles would call other machine code than the cache holds, and get other last digits.
    "forceinline": True,
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_FAST: Any = _ORDERED | {"fastmath": True}
_STRICT: Any = _ORDERED | {"fastmath": False}
# Only the entry points are cached. Helpers have many signatures, and jobs that compile them at the same time can
# leave numba's index pointing at the wrong one.
_DRIVER: Any = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _exp_minus(x: Any) -> Any:
    """exp(-x) for x >= 0. In float32 it is a polynomial that runs in vector lanes, with an error of 3e-7."""
    raise NotImplementedError("only for use in compiled code")


@overload(_exp_minus, strict=False, jit_options={"fastmath": {"nnan", "ninf", "nsz", "contract"}})
def _exp_minus_for(x: Any) -> Any:
    if x == types.float64:
        return lambda x: np.exp(-x)

    def polynomial(x: Any) -> Any:
        # exp(-x) = 2^(k + f), with k whole and f in [-1/2, 1/2]. 2^f is a minimax fit, and k adds to its exponent.
        power = min(x, _MAX_EXPONENT) * _MINUS_LOG2_E
        rounded = power + _ROUNDER
        f = power - (rounded - _ROUNDER)
        fit = _F(0.05550713) + f * (_F(0.00967554) + f * _F(0.00132765))
        fit = _F(1.00000007) + f * (_F(0.69314697) + f * (_F(0.24022120) + f * fit))
        k_as_exponent = _F(rounded).view(np.int32) << _MANTISSA_BITS
        return np.int32(_F(fit).view(np.int32) + k_as_exponent).view(np.float32)

    return polynomial


def _like(value: Any, array: Any) -> Any:
    """`value` in the type of the array's elements."""
    raise NotImplementedError("only for use in compiled code")


@overload(_like, strict=False)
def _like_for(value: Any, array: Any) -> Any:
    """numba widens int32 arithmetic to 64 bits; narrowing it again keeps eight lanes to a vector."""
    dtype = array.dtype
    return lambda value, array: dtype(value)


@njit(**_FAST)
def _plan(metric: int, a: Any, tile: int, b: Any, other: int, plan: Array) -> int:
    """Split half the Wasserstein sum into a row term, a column term, and max(a, b) over the active quantiles.

    |a - b| / 2 = max(a, b) - (a + b) / 2. Where two tiles do not overlap in a quantile the maximum is known, and
    goes into its side's term. The other quantiles are active. Returns their count, or -1 for other metrics.
    """
    if metric != WASSERSTEIN:
        return -1
    active, row_term, column_term = 0, plan[_ROWS, _TERM], plan[_COLUMNS, _TERM]
    for j in range(TILE):
        row_term[j] = column_term[j] = 0
    for q in range(a.quantiles.shape[1]):
        rows_above = a.lowest[tile, q] >= b.highest[other, q]
        columns_above = not rows_above and a.highest[tile, q] <= b.lowest[other, q]
        row_factor = 0.5 if rows_above else -0.5
        column_factor = 0.5 if columns_above else -0.5
        rows, columns = a.quantiles[tile, q], b.quantiles[other, q]
        for j in range(TILE):
            row_term[j] += _like(row_factor * rows[j], plan)
        for j in range(TILE):
            column_term[j] += _like(column_factor * columns[j], plan)
        if not (rows_above or columns_above):
            active += 1
            for j in range(TILE):
                plan[_ROWS, active, j], plan[_COLUMNS, active, j] = rows[j], columns[j]
    for padding in range(active + 1, active + UNROLL_STEP):
        for j in range(TILE):
            plan[_ROWS, padding, j] = plan[_COLUMNS, padding, j] = 0
    return active


@njit(inline="always")
def _unrolled(count: int, rows: Array, i: int, columns: Array, unit: Any, out: Array) -> None:
    """distance = unit (row term + column term + the sum of max(a, b) over `count` quantiles)."""
    row = np.uint64(i)  # unsigned, which spares the check for a negative index
    for j in range(TILE):
        total = _like(rows[_TERM, row] + columns[_TERM, j], columns)
        for k in range(1, count + 1):
            total = _like(total + max(rows[k, row], columns[k, j]), columns)
        out[j] = _like(total, out) * unit


@njit(**_FAST)
def _wasserstein(count: int, plan: Array, i: int, unit: Any, out: Array) -> None:
    """Quantiles are fixed-point integers: their sums are exact, so ties stay ties, and they add twice as fast."""
    rows, columns = plan[_ROWS], plan[_COLUMNS]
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
def _moments_at(tile: Array, i: int) -> tuple[Any, Any, Any, Any]:
    return tile[LOCATION_HIGH, i], tile[LOCATION_LOW, i], tile[SPREAD, i], tile[HALF_PRECISION, i]


@njit(**_ORDERED)
def _shift(a: Any, b: Any) -> Any:
    """m - m', for the moments of two parcels."""
    return (a[LOCATION_HIGH] - b[LOCATION_HIGH]) + (a[LOCATION_LOW] - b[LOCATION_LOW])


@njit(**_ORDERED)
def _kl(a: Any, b: Any) -> Any:
    """((v - v')^2 + (m - m')^2 (v + v')) / (4 v v'), the mean of both divergences between two normals."""
    shift, widening = _shift(a, b), a[SPREAD] - b[SPREAD]
    return (widening * widening + shift * shift * (a[SPREAD] + b[SPREAD])) * (a[HALF_PRECISION] * b[HALF_PRECISION])


@njit(**_ORDERED)
def _two_moments(metric: int, rows: Array, i: int, columns: Array, out: Array) -> None:
    """Distances between locations m, with variances v or with IQRs r. Median-IQR is |m - m'| / ((r + r') / 2)."""
    own = _moments_at(rows, i)
    if metric == KL:
        for j in range(len(out)):
            out[j] = _kl(own, _moments_at(columns, j))
    else:
        for j in range(len(out)):
            other = _moments_at(columns, j)
            out[j] = abs(_shift(own, other)) / (own[SPREAD] + other[SPREAD])


@njit(**_FAST)
def _add_inverse_weights(metric: int, rows: Array, i: int, columns: Array, totals: Array) -> Any:
    """`_two_moments` and `add_weights` for 1 / (1 + d) without a cut-off, in one pass with one division."""
    own, total = _moments_at(rows, i), _like(0, totals)
    if metric == KL:
        for j in range(len(totals)):
            weight = _F(1) / (_F(1) + _kl(own, _moments_at(columns, j)))
            totals[j] += weight
            total += weight
    else:
        for j in range(len(totals)):
            other = _moments_at(columns, j)
            spread = own[SPREAD] + other[SPREAD]
            weight = spread / (spread + abs(_shift(own, other)))
            totals[j] += weight
            total += weight
    return total


@njit(**_FAST | {"no_cpython_wrapper": False})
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
            tail = _NEAR_FIT[3] + d * (_NEAR_FIT[4] + d * (_NEAR_FIT[5] + d * _NEAR_FIT[6]))
            is_kept = _F(distances[j]) <= cut
            weight = _NEAR_FIT[0] + d * (_NEAR_FIT[1] + d * (_NEAR_FIT[2] + d * tail)) if is_kept else zero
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
    terms: Array, height: int, width: int, unit: float, row_sums: Array, column_sums: Array, factors: Array
) -> None:
    """With no active quantile, exp(-d) is a row factor times a column factor, and no pair need be visited.

    Each factor is taken relative to the least term of its side, so that it cannot overflow.
    """
    least_row, least_column = terms[_ROWS, 0], terms[_COLUMNS, 0]
    for i in range(height):
        least_row = min(least_row, terms[_ROWS, i])
    for j in range(width):
        least_column = min(least_column, terms[_COLUMNS, j])
    greatest_weight = np.exp(-unit * (least_row + least_column))
    row_total = column_total = 0.0
    for i in range(height):
        factors[_ROWS, i] = _exp_minus(_like(unit * (terms[_ROWS, i] - least_row), factors))
        row_total += factors[_ROWS, i]
    for j in range(width):
        factors[_COLUMNS, j] = _exp_minus(_like(unit * (terms[_COLUMNS, j] - least_column), factors))
        column_total += factors[_COLUMNS, j]
    for i in range(height):
        row_sums[i] += factors[_ROWS, i] * column_total * greatest_weight
    for j in range(width):
        column_sums[j] += factors[_COLUMNS, j] * row_total * greatest_weight


@njit(inline="always")
def _row(metric: int, a: Any, tile: int, i: int, b: Any, other: int, active: int, plan: Array, out: Array) -> None:
    """Distances from parcel `i` of one tile to all parcels of another."""
    if metric == WASSERSTEIN:
        _wasserstein(active, plan, i, _like(a.unit, out), out)
    else:
        _two_moments(metric, a.moments[tile], i, b.moments[other], out)


@njit(**_STRICT)
def _greatest_wasserstein(a: Any, tile: int, b: Any, other: int) -> float:
    """An upper bound on the distance between any parcels of two tiles."""
    total = 0.0
    for q in range(a.lowest.shape[1]):
        total += max(a.highest[tile, q] - b.lowest[other, q], b.highest[other, q] - a.lowest[tile, q])
    return total * a.unit / 2


@njit(**_DRIVER)
def sum_weights(
    metric: int,
    similarity: int,
    cut: Any,
    a: Any,
    tile: int,
    b: Any,
    others: Array,
    own: Array,
    room: Any,
    row_sums: Array,
    sums: Array,
) -> None:
    """Add one tile's weights to `others` to `row_sums`, and to the columns' `sums`. Row i skips position own[i]."""
    plan, scratch = room
    row, running = scratch[0], scratch[1]
    height = a.sizes[tile]
    for other in others:
        width, first = b.sizes[other], other * TILE
        distances, totals, column_sums = row[:width], running[:width], sums[first : first + width]
        active = _plan(metric, a, tile, b, other, plan)
        shares_parcels = False
        for i in range(height):
            shares_parcels |= first <= own[i] < first + width
        if active == 0 and similarity == EXP and cut == NO_CUT and not shares_parcels:
            _separable(plan[:, _TERM], height, width, a.unit, row_sums, column_sums, scratch)
            continue
        all_near = cut <= 1 or (metric == WASSERSTEIN and _greatest_wasserstein(a, tile, b, other) <= 1)
        transform = _NEAR_EXP if similarity == EXP and all_near else similarity
        in_one_pass = metric != WASSERSTEIN and similarity == INVERSE and cut == NO_CUT and not shares_parcels
        rows, columns = a.moments[tile], b.moments[other]
        for j in range(width):
            totals[j] = 0
        for i in range(height):
            if in_one_pass:
                row_sums[i] += _add_inverse_weights(metric, rows, i, columns, totals)
            else:
                _row(metric, a, tile, i, b, other, active, plan, row)
                if first <= own[i] < first + width:
                    distances[own[i] - first] = NEVER
                row_sums[i] += add_weights(distances, transform, cut, totals)
            if (i + 1) % _FLUSH_ROWS == 0 or i + 1 == height:
                for j in range(width):
                    column_sums[j] += totals[j]
                    totals[j] = 0


@njit(**_FAST)
def _tally(distances: Array, low: Any, high: Any, shift: int, counts: Array) -> int:
    """Bin the keys from `low` to `high`, and return how many lie below. Most rows have none to bin."""
    below = up_to_high = np.int32(0)
    for j in range(len(distances)):
        key = _F(distances[j]).view(np.int32)
        below = np.int32(below + (key < low))
        up_to_high = np.int32(up_to_high + (key <= high))
    if up_to_high > below:
        for j in range(len(distances)):
            # Unsigned, so that a key below `low` wraps round to above `high`.
            offset = np.uint32(_F(distances[j]).view(np.int32) - low)
            if offset <= np.uint32(high - low):
                counts[offset >> shift] += 1
    return int(below)


@njit(**_DRIVER)
def count_distances(
    metric: int,
    a: Any,
    tile: int,
    others: Array,
    stride: int,
    low: Any,
    high: Any,
    shift: int,
    room: Any,
    counts: Array,
) -> int:
    """Add the pairs of every `stride`-th row to a histogram, and return how many lie below it.

    A distance's key is its float32 bit pattern. The bins cover the keys from `low` to `high`, 2^shift to a bin.
    """
    plan, scratch = room
    row, below = scratch[0], 0
    for other in others:
        width = a.sizes[other]
        active = _plan(metric, a, tile, a, other, plan)
        first_row = (tile * 31 + other * 17) % stride  # so that each pair of tiles samples other rows
        for i in range(first_row, a.sizes[tile], stride):
            _row(metric, a, tile, i, a, other, active, plan, row)
            first_column = i + 1 if other == tile else 0  # each pair counts once
            below += _tally(row[first_column:width], low, high, shift, counts)
    return below


@njit(**_FAST)
def _offer(distances: Array, first: int, heap: Array, positions: Array) -> None:
    """Keep the smallest distances in a heap whose top is the largest of them. Column j has position first + j."""
    # Most rows have none to keep, which a count in vector lanes shows fastest.
    largest, nearer = heap[0], np.int32(0)
    for j in range(len(distances)):
        nearer = np.int32(nearer + (distances[j] < largest))
    if not nearer:
        return
    for j in range(len(distances)):
        if distances[j] < heap[0]:
            # The newcomer replaces the top, and sinks below every larger child.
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
def find_nearest(
    metric: int, a: Any, tile: int, others: Array, bounds: Array, room: Any, heaps: Array, positions: Array
) -> None:
    """Each parcel's nearest others. Tiles come in the order of `bounds`, their least possible distance."""
    plan, scratch = room
    row = scratch[0]
    for other in others:
        distances = row[: a.sizes[other]]
        planned, active = False, 0
        for i in range(a.sizes[tile]):
            farthest_kept = heaps[i, 0]
            if bounds[other] < farthest_kept:
                if not planned:  # most tiles are too far for any row, and need no plan
                    active = _plan(metric, a, tile, a, other, plan)
                    planned = True
                _row(metric, a, tile, i, a, other, active, plan, row)
                if other == tile:
                    distances[i] = NEVER
                _offer(distances, other * TILE, heaps[i], positions[i])
