"""Corrections for many tests. NaN stays NaN and is not counted as a test."""

import numpy as np

from morphograph.arrays import Array


def holm(p: Array) -> Array:
    """Family-wise p: the k-th smallest of m is multiplied by m - k + 1, and none is below an earlier one."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def benjamini_hochberg(p: Array) -> Array:
    """q: the k-th smallest of m is multiplied by m / k, and none is above a later one.

    scipy.stats has this too, but takes longer to import than a whole test of a feature table.
    """
    order = np.argsort(p)[: np.isfinite(p).sum()]
    scaled = p[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1].clip(max=1)
    return adjusted
