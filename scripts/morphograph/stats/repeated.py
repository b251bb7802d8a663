"""Repeated measures with gaps.

Least squares compares conditions within subjects only while every subject has them all. After one dropout, the
differences between subjects leak into the estimate, and they are often far larger than the effect. So such designs are
fitted as a model with a random intercept would be: by least squares after a share of each subject's mean is removed.
"""

from dataclasses import replace

import numpy as np

from morphograph.arrays import Array
from morphograph.stats.blocks import Layout
from morphograph.stats.linear import LinearModel, orthonormal_basis, with_intercept
from morphograph.study.contrasts import MIN_SUBJECTS

# Variance between subjects over that within. A column takes the next one up, so that columns share a few models: too
# high a ratio costs little precision, and too low a one much.
VARIANCE_RATIOS = np.array([1.0, 8.0, 64.0, 512.0, 4096.0])
_ROUNDING = 1e-8


def subjects_leak(layout: Layout, model: LinearModel) -> bool:
    """Whether the term varies within enough subjects, and yet shifting one subject's values would move the estimate."""
    varies = np.maximum.reduceat(layout.term, model.starts) > np.minimum.reduceat(layout.term, model.starts)
    leak = np.abs(model.by_subject(model.weights)).max() / np.abs(model.weights).max()
    return bool(varies.sum() >= MIN_SUBJECTS and leak > _ROUNDING)


def with_attendance(layout: Layout) -> Layout:
    """With a mean of their own for the subjects seen equally often, since those who drop out may be unlike the rest."""
    visits = np.bincount(layout.subjects)[layout.subjects]
    return replace(layout, nuisance=np.column_stack([layout.nuisance, visits[:, None] == np.unique(visits)[1:]]))


def variance_ratios(layout: Layout, values: Array) -> Array:
    """One of VARIANCE_RATIOS for each column.

    The variances come from the model without the tested term, so that relabelling would choose the same ratio.
    """
    within, basis = _within_variances(layout, values), with_intercept(layout.nuisance)
    means, visits = _subject_means(layout.subjects, values - basis @ (basis.T @ values))
    # A subject's mean has the variance between + within / visits. Dividing by visits counts each subject once.
    between = ((np.square(means) - within / visits) / visits).sum(axis=0) / (1 / visits).sum()
    with np.errstate(divide="ignore", invalid="ignore"):
        steps = np.searchsorted(VARIANCE_RATIOS, between / within)
    return VARIANCE_RATIOS[steps.clip(max=len(VARIANCE_RATIOS) - 1)]


def _within_variances(layout: Layout, values: Array) -> Array:
    """What each subject's own mean and the nuisance terms leave."""
    nuisance, own = (part - _subject_means(layout.subjects, part)[0] for part in (layout.nuisance, values))
    varies = np.abs(nuisance).max(axis=0) > _ROUNDING * np.abs(layout.nuisance).max(axis=0)
    basis = orthonormal_basis(nuisance[:, varies])
    freedom = len(values) - len(np.unique(layout.subjects)) - basis.shape[1]
    return np.square(own - basis @ (basis.T @ own)).sum(axis=0) / max(freedom, 1)


def decorrelated(subjects: Array, values: Array, ratio: float) -> Array:
    """Less the share 1 - 1 / sqrt(1 + visits * ratio) of the subject's mean, which leaves independent errors."""
    means, visits = _subject_means(subjects, values)
    return (values - (1 - (1 + visits * ratio) ** -0.5) * means).astype(values.dtype)


def decorrelated_model(layout: Layout, ratio: float) -> LinearModel:
    """The model for `decorrelated` values. The layout must come from `with_attendance`, which spans its intercept."""
    columns = decorrelated(layout.subjects, np.column_stack([layout.term, layout.nuisance]), ratio)
    return LinearModel(columns[:, 0], columns[:, 1:], layout.subjects, layout.strata())


def _subject_means(subjects: Array, values: Array) -> tuple[Array, Array]:
    """For each block, its subject's means, and as one column its subject's number of blocks."""
    _, starts, owner, visits = np.unique(subjects, return_index=True, return_inverse=True, return_counts=True)
    return (np.add.reduceat(values, starts) / visits[:, None])[owner], visits[owner, None]
