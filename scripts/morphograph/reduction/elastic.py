"""Elastic alignment and Karcher means of open curves, by square-root velocity functions (SRVFs).

A polyline of n steps has a piecewise constant SRVF, with n values on equal parts of [0, 1].
"""

from math import gcd

import numpy as np
from numba import njit

from morphograph.arrays import Array, offsets_of

MAX_SLOPE = 5
MAX_ROUNDS = 6


def _moves() -> tuple[Array, Array, Array, Array]:
    """Each straight move of a warp, a cells along one curve and b along the other, and the cells that it crosses."""
    moves = [(a, b) for a in range(1, MAX_SLOPE + 1) for b in range(1, MAX_SLOPE + 1) if gcd(a, b) == 1]
    cells, weights = [], []
    for a, b in moves:
        cuts = np.union1d(np.arange(a + 1) * b, np.arange(b + 1) * a)
        cells.append(np.column_stack([cuts[:-1] // b, cuts[:-1] // a]))
        weights.append(np.diff(cuts) / np.sqrt(a * b))
    return np.array(moves), offsets_of([len(w) for w in weights]), np.concatenate(cells), np.concatenate(weights)


_MOVES, _FIRST, _CELLS, _WEIGHTS = _moves()


@njit(cache=True)
def srvf(curve: Array) -> Array:
    n, dim = len(curve) - 1, curve.shape[1]
    q = np.zeros((n, dim))
    for i in range(n):
        speed = 0.0
        for k in range(dim):
            speed += (curve[i + 1, k] - curve[i, k]) ** 2
        for k in range(dim):
            q[i, k] = (curve[i + 1, k] - curve[i, k]) * np.sqrt(n / np.sqrt(speed)) if speed > 0 else 0.0
    return q


@njit(cache=True, fastmath=True)
def align(target: Array, q: Array, warped: Array) -> float:
    """Add to `warped` the warp of `q` that is nearest to `target`, and return their inner product."""
    n, dim = q.shape
    width = n + 1
    gram, gain = np.zeros((width + MAX_SLOPE) * width), np.zeros((len(_MOVES), width * width))
    scale = 0.0
    for i in range(n):
        for k in range(dim):
            scale += q[i, k] ** 2 + target[i, k] ** 2
            for j in range(n):
                gram[i * width + j] += target[i, k] * q[j, k]
    for m in range(len(_MOVES)):
        total = gain[m]
        for c in range(_FIRST[m], _FIRST[m + 1]):
            shifted, weight = gram[_CELLS[c, 0] * width + _CELLS[c, 1] :], _WEIGHTS[c]
            for at in range((width - _MOVES[m, 0]) * width):
                total[at] += weight * shifted[at]
    best = np.zeros(width * width) - 1e300
    best[0] = 0.0
    for i in range(1, width):
        for m in range(len(_MOVES)):
            a, b = _MOVES[m, 0], _MOVES[m, 1]
            if a <= i:
                before, earned, here = best[(i - a) * width :], gain[m, (i - a) * width :], best[i * width + b :]
                for j in range(width - b):
                    here[j] = max(here[j], before[j] + earned[j])
    i = j = n
    while i > 0:
        # The first move that is as good up to rounding, so that straight stretches tie alike in any pose.
        for m in range(len(_MOVES)):
            a, b = _MOVES[m, 0], _MOVES[m, 1]
            origin = (i - a) * width + j - b
            if a <= i and b <= j and best[origin] + gain[m, origin] >= best[i * width + j] - 1e-10 * scale:
                break
        i, j = i - a, j - b
        for c in range(_FIRST[m], _FIRST[m + 1]):
            for k in range(dim):
                warped[i + _CELLS[c, 0], k] += _WEIGHTS[c] * q[j + _CELLS[c, 1], k]
    return best[-1] / n


@njit(cache=True)
def fit_between(curve: Array, start: Array, end: Array) -> Array:
    """The curve scaled, moved and turned by the smallest rotation so that it runs from `start` to `end`."""
    dim = len(start)
    old, new, mirror = np.empty(dim), np.empty(dim), np.empty(dim)
    old_length = new_length = spread = 0.0
    for k in range(dim):
        old[k], new[k] = curve[-1, k] - curve[0, k], end[k] - start[k]
        old_length, new_length = old_length + old[k] ** 2, new_length + new[k] ** 2
    old_length, new_length = max(np.sqrt(old_length), 1e-300), max(np.sqrt(new_length), 1e-300)
    for k in range(dim):
        new[k] /= new_length
        mirror[k] = old[k] / old_length + new[k]
        spread += mirror[k] ** 2
    fitted = np.empty_like(curve)
    for p in range(len(curve)):
        # Two reflections make the rotation. For opposite chords they leave the half turn x -> -x.
        across = along = 0.0
        for k in range(dim):
            across += 2 * (curve[p, k] - curve[0, k]) * mirror[k] / max(spread, 1e-18)
        for k in range(dim):
            fitted[p, k] = curve[p, k] - curve[0, k] - across * mirror[k]
            along += 2 * fitted[p, k] * new[k]
        for k in range(dim):
            turned = fitted[p, k] - along * new[k] if spread > 1e-18 else curve[0, k] - curve[p, k]
            fitted[p, k] = end[k] if p == len(curve) - 1 else start[k] + turned * new_length / old_length
    return fitted


def karcher_mean(curves: Array, start: Array, end: Array) -> Array:
    """The elastic mean of curves of shape (count, points, dim), each oriented from `start` towards `end`."""
    qs = np.array([srvf(fit_between(curve, start, end)) for curve in curves])
    # Nearest to the plain mean is the medoid under squared distance; the earlier curve wins a tie.
    spread = np.square(qs - qs.mean(axis=0)).sum(axis=(1, 2))
    size = np.square(qs).sum() / len(qs) / qs.shape[1]
    mean, agreement = qs[np.argmax(spread <= spread.min() + 1e-9 * size)], -np.inf
    for _ in range(MAX_ROUNDS):
        total, previous = np.zeros_like(mean), agreement
        for q in qs:
            align(mean, q, total)
        mean = total / len(qs)
        agreement = np.square(mean).sum() / len(mean)
        if agreement - previous < 1e-3 * size:
            break
    steps = mean * np.sqrt(np.square(mean).sum(axis=1, keepdims=True))
    return fit_between(np.concatenate([np.zeros((1, len(start))), steps.cumsum(axis=0)]), start, end)
