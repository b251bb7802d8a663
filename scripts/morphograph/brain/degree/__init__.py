"""Exact weighted degree of the dense graph of parcels, without ever storing it.

`tiles` lays the profiles out and `kernels` loops over pairs of tiles. `sums`, `nearest` and `percentile` each drive
one of those loops.
"""

from typing import Any

import numba
import numpy as np

from morphograph.arrays import Array
from morphograph.brain.degree.arguments import (
    SIMILARITIES,
    checked_profiles,
    checked_thresholds,
    metric_code,
    metric_for,
    similarity_code,
)
from morphograph.brain.degree.kernels import EXP, NO_CUT, WASSERSTEIN
from morphograph.brain.degree.nearest import nearest_parcels, nearest_sums
from morphograph.brain.degree.percentile import percentile_cut
from morphograph.brain.degree.sums import cross_sums, pair_sums
from morphograph.brain.degree.tiles import Span, Tiled
from morphograph.io.arguments import checked_count

# An outlier's few tiny weights need more than float32 holds, so sums below these are taken again in float64.
FAINT_SUM = 1e-3
FAINT_NEAREST_SUM = 1e-5


def weighted_degree(
    profiles: Any,
    metric: str | None = None,
    similarity: str | None = None,
    *,
    top_percent: float | None = None,
    min_weight: float | None = None,
    nearest: int | None = None,
    threads: int | None = None,
) -> Array:
    """Compute each parcel's mean similarity to all the others.

    At most one of `top_percent`, `min_weight` and `nearest` may be given. Edges that tie with the cut-off of the
    first two are kept.

    Parameters
    ----------
    profiles
        What `parcel_profiles` returns, or any array with a row for each of N parcels. The columns are quantiles for
        "wasserstein" (15 in the workflow), the mean and the variance for "kl", and the median and the IQR for
        "median_iqr".
    metric
        The distance d between two parcels. "wasserstein" is the mean absolute difference of their quantiles, "kl"
        the mean of the two Kullback-Leibler divergences between normal distributions, and "median_iqr" the
        absolute difference of the medians over the mean of the IQRs. Spreads are raised to at least 1e-6.
        By default it is the one that `parcel_profiles` was given, and "wasserstein" for a plain array.
    similarity
        How a distance becomes a weight: "exp" for exp(-d), or "inverse" for 1 / (1 + d). The default is "exp" for
        "wasserstein" and "inverse" for the others.
    top_percent
        Keep only this percentage of all the edges, the strongest.
    min_weight
        Keep only the edges of at least this weight.
    nearest
        Keep only this many edges of each parcel, its strongest.
    threads
        How many threads to use; by default, numba's setting. The result does not depend on it.

    Returns
    -------
    numpy.ndarray
        For each parcel, the sum of its kept weights divided by N - 1.

    Raises
    ------
    InputError
        If a name is not known, a threshold is out of range or several are given, or the profiles have the wrong
        shape, non-finite values, a negative spread or more than a million rows.

    Examples
    --------
    Two of these three parcels are alike, and the third is at a distance of 1 from both.

    >>> import morphograph as mg
    >>> mg.weighted_degree([[0, 1], [0, 1], [1, 2]], similarity="inverse").round(3).tolist()
    [0.75, 0.75, 0.5]
    """
    top_percent, min_weight, nearest = checked_thresholds(
        top_percent=top_percent, min_weight=min_weight, nearest=nearest
    )
    metric = metric_for(profiles, metric)
    distance, transform = metric_code(metric), similarity_code(similarity, metric)
    values = checked_profiles(profiles, metric)
    threads = checked_count(threads or numba.get_num_threads(), "threads")
    tiled = Tiled(values, distance, Span(values.min(), values.max()))
    if nearest is not None:
        return _sums_of_nearest(values, tiled, transform, nearest, threads) / (len(values) - 1)
    if top_percent is not None:
        cut = percentile_cut(tiled, top_percent, threads)
    elif min_weight is not None:
        cut = _distance_at(min_weight, transform)
    else:
        cut = NO_CUT
    return _sums_within(values, tiled, transform, cut, threads) / (len(values) - 1)


def reference_degree(profiles: Array, pool: Array, similarity: str, threads: int = 1) -> Array:
    """Each parcel's mean Wasserstein similarity to a pool of other parcels. Both hold quantiles."""
    span = Span(min(profiles.min(), pool.min()), max(profiles.max(), pool.max()))
    rows = Tiled(np.asarray(profiles, float), WASSERSTEIN, span)
    columns = Tiled(np.asarray(pool, float), WASSERSTEIN, span)
    return cross_sums(rows, columns, SIMILARITIES[similarity], NO_CUT, threads) / len(pool)


def nearest_neighbours(
    profiles: Array, count: int, similarity: str, threads: int = 1, metric: str = "wasserstein"
) -> tuple[Array, Array]:
    """The weights and the numbers of each parcel's `count` most similar others."""
    tiled = Tiled(np.asarray(profiles, float), metric_code(metric), Span(profiles.min(), profiles.max()))
    return nearest_parcels(tiled, count, SIMILARITIES[similarity], threads)


def _distance_at(weight: float, similarity: int) -> np.float32:
    """Solve exp(-d) = weight, or 1 / (1 + d) = weight."""
    return np.float32(-np.log(weight) if similarity == EXP else 1 / weight - 1)


def _sums_of_nearest(values: Array, tiled: Tiled, similarity: int, count: int, threads: int) -> Array:
    sums = nearest_sums(tiled, count, similarity, threads)
    if not tiled.exact and similarity == EXP and sums.min() < FAINT_NEAREST_SUM:
        return nearest_sums(Tiled(values, tiled.metric, tiled.span, exact=True), count, similarity, threads)
    return sums


def _sums_within(values: Array, tiled: Tiled, similarity: int, cut: np.float32, threads: int) -> Array:
    sums = pair_sums(tiled, similarity, cut, threads)
    faint = np.flatnonzero((sums > 0) & (sums < FAINT_SUM))
    if not tiled.exact and len(faint):
        rows = Tiled(values[faint], tiled.metric, tiled.span, exact=True)
        columns = Tiled(values, tiled.metric, tiled.span, exact=True)
        sums[faint] = cross_sums(rows, columns, similarity, cut, threads, selves=faint)
    return sums
