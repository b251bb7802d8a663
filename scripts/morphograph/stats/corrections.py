"""Corrections and effect sizes that both tracks use. NaN stays NaN and is not counted as a test."""

import numpy as np

from morphograph.arrays import Array


def holm(p: Array) -> Array:
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def benjamini_hochberg(p: Array) -> Array:
    from scipy.stats import false_discovery_control

    adjusted, defined = np.full(len(p), np.nan), np.isfinite(p)
    if defined.any():
        adjusted[defined] = false_discovery_control(p[defined])
    return adjusted


def hedges_g(reference: Array, other: Array) -> Array:
    """Per column, `other` minus `reference` in pooled standard deviations, corrected for small samples."""
    counts = [np.isfinite(values).sum(axis=0) for values in (reference, other)]
    freedom = counts[0] + counts[1] - 2
    with np.errstate(divide="ignore", invalid="ignore"):
        means = [np.nansum(values, axis=0) / n for values, n in zip((reference, other), counts, strict=True)]
        squares = np.nansum((reference - means[0]) ** 2, axis=0) + np.nansum((other - means[1]) ** 2, axis=0)
        deviation = np.sqrt(squares / freedom)
        g = (means[1] - means[0]) / deviation * (1 - 3 / (4 * freedom - 1))
    return np.where(deviation > 1e-12 * np.abs(means[0]), g, np.nan)
