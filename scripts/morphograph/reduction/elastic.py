"""Elastic alignment and Karcher means of open curves, by square-root velocity functions (SRVFs).

A polyline of n steps has a piecewise constant SRVF, with n values on equal parts of [0, 1].
A warp of one curve onto another is a rising path across the n x n grid of cells that pair their steps.
The kernels keep that grid's corners in flat arrays, corner (i, j) at i * (n + 1) + j, so that loops run on vectors.
"""

from math import gcd

import numpy as np
from numba import njit

from morphograph.arrays import Array, offsets_of

MAX_SLOPE = 5
MAX_ROUNDS = 6
# As shares of the curves' size: the gain below which the mean has settled, and differences that are only rounding.
_SETTLED = 1e-3
_EQUAL_SPREADS = 1e-9
_EQUAL_SCORES = 1e-10
_EQUAL_SHAPES = 1e-12
_UNREACHED = -1e300  # stands for minus infinity, which fastmath rules out
_NO_LENGTH = 1e-300
_OPPOSITE = 1e-18  # two unit vectors are opposite if the squared length of their sum is below this
_index = np.uint64  # unsigned, which spares the check for a negative index


def _moves() -> tuple[Array, Array, Array, Array]:
    """Each straight move of a warp, a cells along one curve and b along the other, and the cells that it crosses.

    Move m crosses `cells[first[m]:first[m + 1]]`, counted from its start. A cell's weight is the part of the move that
    lies in it, in cells of the first curve, times the square root of the slope.
    """
    moves = [(a, b) for a in range(1, MAX_SLOPE + 1) for b in range(1, MAX_SLOPE + 1) if gcd(a, b) == 1]
    cells, weights = [], []
    for a, b in moves:
        # Where the move meets a line of the grid, in units of 1 / (a b) of the move.
        cuts = np.union1d(np.arange(a + 1) * b, np.arange(b + 1) * a)
        cells.append(np.column_stack([cuts[:-1] // b, cuts[:-1] // a]))
        weights.append(np.diff(cuts) / np.sqrt(a * b))
    return np.array(moves), offsets_of([len(w) for w in weights]), np.concatenate(cells), np.concatenate(weights)


_MOVES, _FIRST, _CELLS, _WEIGHTS = _moves()


@njit(cache=True)
def srvf(curve: Array) -> Array:
    """q = v / sqrt(|v|) for each step, whose velocity v is n times the step."""
    n, dim = len(curve) - 1, curve.shape[1]
    q = np.zeros((n, dim))
    for i in range(n):
        squared_length = 0.0
        for k in range(dim):
            squared_length += (curve[i + 1, k] - curve[i, k]) ** 2
        if squared_length > 0:
            for k in range(dim):
                q[i, k] = (curve[i + 1, k] - curve[i, k]) * np.sqrt(n / np.sqrt(squared_length))
    return q


@njit(cache=True, fastmath=True)
def align(target: Array, q: Array, warped: Array) -> float:
    """Add to `warped` the warp of `q` that is nearest to `target`, and return their inner product."""
    n, dim = q.shape
    width = n + 1
    size, mismatch = _sizes(target, q)
    if mismatch <= _EQUAL_SHAPES * size:
        # No warp brings a curve nearer to itself. Straight branches are all alike, and so is a medoid to itself.
        for i in range(n):
            for k in range(dim):
                warped[i, k] += q[i, k]
        return size / 2 / n
    products = _cell_products(target, q)
    gains = _move_gains(products, width)
    best = _best_scores(gains, width)
    i = j = n
    while i > 0:
        move = _last_move(best, gains, width, i, j, _EQUAL_SCORES * size)
        i -= _MOVES[move, 0]
        j -= _MOVES[move, 1]
        for cell in range(_FIRST[move], _FIRST[move + 1]):
            for k in range(dim):
                warped[i + _CELLS[cell, 0], k] += _WEIGHTS[cell] * q[j + _CELLS[cell, 1], k]
    return best[-1] / n


@njit(cache=True, fastmath=True)
def _sizes(target: Array, q: Array) -> tuple[float, float]:
    """The sum of both squared norms, and the squared norm of the difference."""
    size = mismatch = 0.0
    for i in range(len(q)):
        for k in range(q.shape[1]):
            size += q[i, k] ** 2 + target[i, k] ** 2
            mismatch += (q[i, k] - target[i, k]) ** 2
    return size, mismatch


@njit(cache=True, fastmath=True)
def _cell_products(target: Array, q: Array) -> Array:
    """target[i] . q[j] for each cell, with spare rows for moves that overrun."""
    n, dim = q.shape
    width = n + 1
    products = np.zeros((width + MAX_SLOPE) * width)
    for i in range(n):
        for k in range(dim):
            along, row = target[i, k], _index(i * width)
            for j in range(_index(n)):
                products[row + j] += along * q[j, k]
    return products


@njit(cache=True, fastmath=True)
def _move_gains(products: Array, width: int) -> Array:
    """For each move and each corner that it could start from, the weighted sum of the products that it crosses."""
    gains = np.zeros((len(_MOVES), width * width))
    for move in range(len(_MOVES)):
        n_corners = _index(max(width - _MOVES[move, 0], 0) * width)
        for cell in range(_FIRST[move], _FIRST[move + 1]):
            crossed, weight = _index(_CELLS[cell, 0] * width + _CELLS[cell, 1]), _WEIGHTS[cell]
            for corner in range(n_corners):
                gains[move, corner] += weight * products[crossed + corner]
    return gains


@njit(cache=True, fastmath=True)
def _best_scores(gains: Array, width: int) -> Array:
    """For each corner, the greatest total gain of a path from (0, 0), by dynamic programming over the rows."""
    best = np.full(width * width, _UNREACHED)
    best[0] = 0.0
    for i in range(1, width):
        for move in range(len(_MOVES)):
            a, b = _MOVES[move, 0], _MOVES[move, 1]
            if a <= i:
                # Step j is the move from corner (i - a, j) to corner (i, j + b).
                before, after = _index((i - a) * width), _index(i * width + b)
                for j in range(_index(max(width - b, 0))):
                    best[after + j] = max(best[after + j], best[before + j] + gains[move, before + j])
    return best


@njit(cache=True, fastmath=True, inline="always")
def _last_move(best: Array, gains: Array, width: int, i: int, j: int, tolerance: float) -> int:
    """The first move into corner (i, j) that is best up to rounding, so straight stretches tie alike in any pose."""
    for move in range(len(_MOVES)):
        a, b = _MOVES[move, 0], _MOVES[move, 1]
        origin = (i - a) * width + j - b
        if a <= i and b <= j and best[origin] + gains[move, origin] >= best[i * width + j] - tolerance:
            break
    return move


@njit(cache=True, error_model="numpy")
def fit_between(curve: Array, start: Array, end: Array) -> Array:
    """The curve scaled, moved and turned by the smallest rotation so that it runs from `start` to `end`.

    That rotation is a reflection along the bisector of the old and the new chord, and then one along the new chord.
    Opposite chords have no bisector, and take the half turn x -> -x.
    """
    dim = len(start)
    new_direction, bisector, offset = np.empty(dim), np.empty(dim), np.empty(dim)
    old_length = max(_distance(curve[0], curve[-1]), _NO_LENGTH)
    new_length = max(_distance(start, end), _NO_LENGTH)
    bisector_squared = 0.0
    for k in range(dim):
        new_direction[k] = (end[k] - start[k]) / new_length
        bisector[k] = (curve[-1, k] - curve[0, k]) / old_length + new_direction[k]
        bisector_squared += bisector[k] ** 2
    fitted = np.empty_like(curve)
    for point in range(len(curve) - 1):
        for k in range(dim):
            offset[k] = curve[point, k] - curve[0, k]
        if bisector_squared > _OPPOSITE:
            _reflect(offset, bisector, bisector_squared)
            _reflect(offset, new_direction, 1.0)
        else:
            for k in range(dim):
                offset[k] = -offset[k]
        for k in range(dim):
            fitted[point, k] = start[k] + offset[k] * new_length / old_length
    for k in range(dim):
        fitted[-1, k] = end[k]  # exactly, whatever the rounding
    return fitted


@njit(cache=True, inline="always")
def _distance(a: Array, b: Array) -> float:
    total = 0.0
    for k in range(len(a)):
        total += (b[k] - a[k]) ** 2
    return np.sqrt(total)


@njit(cache=True, inline="always")
def _reflect(vector: Array, normal: Array, normal_squared: float) -> None:
    """In place, x -> x - 2 (x . normal) normal / |normal|^2."""
    amount = 0.0
    for k in range(len(vector)):
        amount += 2 * vector[k] * normal[k] / normal_squared
    for k in range(len(vector)):
        vector[k] -= amount * normal[k]


def karcher_mean(curves: Array, start: Array, end: Array) -> Array:
    """The elastic mean of curves of shape (count, points, dim), each oriented from `start` towards `end`.

    From the medoid on, each round aligns every SRVF to the mean and averages them.
    """
    qs = np.array([srvf(fit_between(curve, start, end)) for curve in curves])
    size = np.square(qs).sum() / len(qs) / qs.shape[1]  # an SRVF's mean square is its curve's length
    mean = _medoid(qs, _EQUAL_SPREADS * size)
    # The better the warped curves agree, the less they cancel, and the longer their mean is.
    length = -np.inf
    for _ in range(MAX_ROUNDS):
        total = np.zeros_like(mean)
        for q in qs:
            align(mean, q, total)
        mean = total / len(qs)
        previous_length, length = length, np.square(mean).sum() / len(mean)
        if length - previous_length < _SETTLED * size:
            break
    return fit_between(_curve_of(mean), start, end)


def _medoid(qs: Array, tolerance: float) -> Array:
    """Under squared distance the medoid is the one nearest to the plain mean. The earlier wins a tie."""
    spread = np.square(qs - qs.mean(axis=0)).sum(axis=(1, 2))
    return qs[np.argmax(spread <= spread.min() + tolerance)]


def _curve_of(q: Array) -> Array:
    """The curve from the origin that has this SRVF, up to scale: its velocity is q |q|."""
    steps = q * np.sqrt(np.square(q).sum(axis=1, keepdims=True))
    return np.concatenate([np.zeros((1, q.shape[1])), steps.cumsum(axis=0)])
