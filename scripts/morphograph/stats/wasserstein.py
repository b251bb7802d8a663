"""Wasserstein distances between two groups, under many relabellings at once."""

import numpy as np
from numba import njit

from morphograph.arrays import Array


def wasserstein(values: Array, in_b: Array) -> Array:
    """Exact 1-Wasserstein distance between the two groups of each row of `in_b`, per feature. NaN is left out."""
    order = np.ascontiguousarray(np.argsort(values, axis=0).T)
    ordered = np.ascontiguousarray(np.take_along_axis(values.T, order, axis=1))
    distances = np.empty((values.shape[1], len(in_b)))
    _wasserstein(ordered, order, np.isfinite(ordered).sum(axis=1), np.ascontiguousarray(in_b.T, np.uint8), distances)
    return distances.T


@njit(cache=True, error_model="numpy")
def _wasserstein(ordered: Array, order: Array, defined: Array, in_b: Array, out: Array) -> None:
    """The area between two distribution functions: the sum over gaps between sorted values of gap x |F_a - F_b|.

    The inner loops run over relabellings `r`, in vector lanes. `f` is the feature.
    """
    count = in_b.shape[1]
    size_b, step_a, step_b, seen_b = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    for f in range(len(ordered)):
        n, area = defined[f], out[f]
        size_b[:], seen_b[:], area[:] = 0.0, 0.0, 0.0
        for k in range(n):
            member = in_b[order[f, k]]
            for r in range(count):
                size_b[r] += member[r]
        for r in range(count):
            step_a[r], step_b[r] = 1 / (n - size_b[r]), 1 / size_b[r]
            area[r] = 0.0 if 0 < size_b[r] < n else np.nan
        for k in range(n - 1):
            member, gap = in_b[order[f, k]], ordered[f, k + 1] - ordered[f, k]
            for r in range(count):
                seen_b[r] += member[r]
                area[r] += gap * abs((k + 1 - seen_b[r]) * step_a[r] - seen_b[r] * step_b[r])
