"""The space in which subtypes are looked for: features made comparable, so that no quirk of one passes for a gap."""

import numpy as np
import pandas as pd
from scipy.linalg import eigh
from scipy.special import ndtri

from morphograph.arrays import Array
from morphograph.stats.cohort import informative_columns

MIN_DEFINED_SHARE = 0.7
# By the share of the samples that have its commonest value, a feature is discrete, or too coarse to use:
# a few that say yes or no by size would cut any continuum in two.
DISCRETE_SHARE, COARSE_SHARE = 0.1, 1 / 3
RESTATES = 0.95
# Values on one step differ by less than this share, both of themselves and of the feature's range.
STEP_WIDTH = 0.02
# Values are drawn in logarithmically from about so many SDs on.
TAIL_START = 3
# The share of a normal distribution's variance that is left within its two halves.
NORMAL_WITHIN_HALVES = 1 - 2 / np.pi
MAX_WEIGHT = 2
MIN_OWN_VARIANCE = 0.1
FILL_ROUNDS, FILL_STEPS, FILL_AXES = 3, 5, 5
MAX_FEATURES = 500


def comparable(values: Array, rng: np.random.Generator) -> Array:
    """The usable columns, complete, centred and on one scale. Those that fall into two heaps weigh more."""
    values = values[:, np.isfinite(values).mean(axis=0) >= MIN_DEFINED_SHARE]
    values = values[:, informative_columns(values)]
    tied = np.array([_tied_share(column) for column in values.T])
    is_fine = np.array([_share_on_one_step(column) <= COARSE_SHARE for column in values.T], bool)
    values, tied = values[:, is_fine], tied[is_fine]
    if not values.shape[1]:
        return values
    columns = zip(values.T, tied > DISCRETE_SHARE, strict=True)
    scaled = np.column_stack([_well_behaved(column, is_discrete, rng) for column, is_discrete in columns])
    weights = np.sqrt(NORMAL_WITHIN_HALVES / _within_halves(scaled)).clip(1, MAX_WEIGHT)
    heaviest = np.argsort(-weights, kind="stable")[:MAX_FEATURES]
    ranks = pd.DataFrame(values[:, heaviest]).rank().to_numpy()
    kept = heaviest[distinct_columns(correlate(ranks, RESTATES))]
    filled = _filled(scaled[:, kept])
    return filled * np.maximum(weights[kept], _own_variances(filled) ** -0.5)


def correlate(values: Array, limit: float) -> Array:
    """For each pair of columns, whether they correlate beyond `limit`, in either sense. NaN counts as the mean."""
    centred = np.nan_to_num(values - np.nanmean(values, axis=0))
    lengths = np.linalg.norm(centred, axis=0)
    return np.abs(centred.T @ centred) > limit * np.outer(lengths, lengths)


def distinct_columns(is_alike: Array) -> list[int]:
    """In order, each column that is unlike all that were taken before it."""
    taken: list[int] = []
    for column in range(len(is_alike)):
        if not is_alike[column, taken].any():
            taken.append(column)
    return taken


def principal_axes(centred: Array, count: int) -> Array:
    """Up to `count` directions of most variance, as columns, the widest first."""
    width = centred.shape[1]
    variances, axes = eigh(centred.T @ centred, subset_by_index=(max(width - count, 0), width - 1))
    return axes[:, variances > 1e-9 * variances[-1]][:, ::-1]


def _tied_share(column: Array) -> float:
    """The share of the defined values that repeat the commonest."""
    defined = column[np.isfinite(column)]
    return (np.unique(defined, return_counts=True)[1].max() - 1) / len(defined)


def _share_on_one_step(column: Array) -> float:
    """As `_tied_share`, with near ties too: a median of radii that were saved in steps jumps from one to the next."""
    defined = np.sort(column[np.isfinite(column)])
    low, high = defined[[len(defined) // 10, -1 - len(defined) // 10]]
    widths = STEP_WIDTH * np.minimum(np.abs(defined), high - low)
    on_step = np.searchsorted(defined, defined + widths, side="right") - np.arange(len(defined))
    return (on_step.max() - 1) / len(defined)


def _own_variances(scaled: Array) -> Array:
    """What the first principal axis leaves of each column. That axis is mostly size, and would drown the rest."""
    axis = principal_axes(scaled, 1)
    return np.maximum((scaled - scaled @ axis @ axis.T).var(axis=0), MIN_OWN_VARIANCE)


def _well_behaved(column: Array, is_discrete: bool, rng: np.random.Generator) -> Array:
    """With mean 0 and SD 1, and without steps, strong skew or far outliers. NaN stays."""
    is_defined = np.isfinite(column)
    defined = column[is_defined]
    defined = _normal_scores(defined, rng) if is_discrete else _short_tailed(_unskewed(defined))
    result = np.full(len(column), np.nan)
    result[is_defined] = _standardised(defined)
    return result


def _normal_scores(values: Array, rng: np.random.Generator) -> Array:
    """Ties are broken at random, so that no gap is left between one count and the next."""
    ranks = np.argsort(np.lexsort((rng.random(len(values)), values)))
    return ndtri((ranks + 0.5) / len(values))


def _unskewed(values: Array) -> Array:
    """The values or their logarithms, whichever are more symmetric."""
    forms = [values, np.log(values)] if values.min() > 0 else [values]
    return min(forms, key=lambda form: abs(np.square(scores := _standardised(form)) @ scores))


def _short_tailed(values: Array) -> Array:
    low, middle, high = np.sort(values)[[len(values) // 10, len(values) // 2, -1 - len(values) // 10]]
    robust_sd = (high - low) / (2 * ndtri(0.9))
    return np.arcsinh((values - middle) / (TAIL_START * robust_sd))


def _standardised(values: Array) -> Array:
    centred = values - values.mean()
    return centred / np.sqrt(centred @ centred / len(values))


def _within_halves(scaled: Array) -> Array:
    """The share of each standardised column's variance that its best cut in two leaves."""
    count = np.isfinite(scaled).sum(axis=0)
    below = np.arange(1, len(scaled))[:, None]
    sums = np.cumsum(np.sort(scaled, axis=0), axis=0)[:-1]
    between = sums**2 / (below * np.maximum(count - below, 1))
    return np.maximum(1 - np.nanmax(between, axis=0), 1e-9)


def _filled(scaled: Array) -> Array:
    """Undefined values are predicted from the sample's others: one value for all would make a heap of its own."""
    is_missing = np.isnan(scaled)
    filled = np.nan_to_num(scaled)
    rows = np.flatnonzero(is_missing.any(axis=1))
    own, is_missing = filled[rows], is_missing[rows]
    for _ in range(FILL_ROUNDS if len(rows) else 0):
        axes = principal_axes(filled, min(FILL_AXES, 1 + scaled.shape[1] // 4))
        for _ in range(FILL_STEPS):
            np.copyto(own, own @ axes @ axes.T, where=is_missing)
        filled[rows] = own
    return filled - filled.mean(axis=0)
