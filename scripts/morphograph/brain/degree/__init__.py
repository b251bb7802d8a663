"""Exact weighted degree of the dense graph of parcels, without ever storing it."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
import numpy as np

from morphograph.arrays import Array
from morphograph.brain.degree import kernels
from morphograph.brain.degree.kernels import TILE
from morphograph.brain.degree.tiles import METRICS, Tiled
from morphograph.config.catalogue import MAX_PARCELS
from morphograph.config.schema import checked
from morphograph.config.settings import Similarity, Thresholds
from morphograph.errors import InputError, check_limit, suggest

SIMILARITIES = {"exp": kernels.EXP, "inverse": kernels.INVERSE}
_T = TypeVar("_T")


def weighted_degree(
    profiles: Any,
    metric: str = "wasserstein",
    similarity: str | None = None,
    *,
    top_percent: float | None = None,
    min_weight: float | None = None,
    nearest: int | None = None,
    threads: int | None = None,
) -> Array:
    """Each parcel's summed weight to all others, over N - 1.

    `profiles` is (N, 15) quantiles for `wasserstein`, (mean, variance) for `kl`, (median, IQR) for `median_iqr`.
    At most one threshold applies: the strongest `top_percent` of edges, weights of `min_weight` or more, or each
    parcel's `nearest` strongest. Edges that tie with a cut-off are kept. `threads` defaults to numba's setting.
    """
    thresholds = {"top_percent": top_percent, "min_weight": min_weight, "nearest": nearest}
    if len(given := {name: value for name, value in thresholds.items() if value is not None}) > 1:
        raise InputError(f"{' and '.join(given)} are both given. Choose one threshold.")
    checked(Thresholds, **given)
    values, code, transform = _checked(profiles, metric, similarity)
    threads = threads or numba.get_num_threads()
    span = values.min(), values.max()
    tiled = Tiled(values, code, span)
    if nearest is not None:
        sums = _nearest_sums(tiled, nearest, transform, threads)
        if not tiled.exact and transform == kernels.EXP and sums.min() < 1e-5:
            sums = _nearest_sums(Tiled(values, code, span, exact=True), nearest, transform, threads)
        return sums / (len(values) - 1)
    cut = kernels.NO_CUT
    if top_percent is not None:
        cut = _percentile_cut(tiled, top_percent, threads)
    elif min_weight is not None:
        cut = np.float32(-np.log(min_weight) if transform == kernels.EXP else 1 / min_weight - 1)
    sums = _pair_sums(tiled, transform, cut, threads)
    # An outlier's few tiny weights need more than float32 holds.
    if not tiled.exact and len(faint := np.flatnonzero((sums > 0) & (sums < 1e-3))):
        rows, columns = Tiled(values[faint], code, span, exact=True), Tiled(values, code, span, exact=True)
        sums[faint] = _cross_sums(rows, columns, transform, cut, np.argsort(columns.order)[faint], threads)
    return sums / (len(values) - 1)


def reference_degree(profiles: Array, pool: Array, similarity: str, threads: int = 1) -> Array:
    """Each parcel's mean Wasserstein similarity to a pool of other parcels."""
    span = min(profiles.min(), pool.min()), max(profiles.max(), pool.max())
    rows, columns = (Tiled(np.asarray(values, float), kernels.WASSERSTEIN, span) for values in (profiles, pool))
    return _cross_sums(
        rows, columns, SIMILARITIES[similarity], kernels.NO_CUT, np.full(len(profiles), -1), threads
    ) / len(pool)


def nearest_neighbours(profiles: Array, count: int, similarity: str, threads: int = 1) -> tuple[Array, Array]:
    """The Wasserstein weights and the numbers of each parcel's `count` most similar others."""
    tiled = Tiled(np.asarray(profiles, float), kernels.WASSERSTEIN, (profiles.min(), profiles.max()))
    weights, positions = map(
        np.concatenate, zip(*_nearest(tiled, count, SIMILARITIES[similarity], threads), strict=True)
    )
    back = np.argsort(tiled.order)
    return weights[back], tiled.order[positions[back]]


def _checked(profiles: Any, metric: str, similarity: str | None) -> tuple[Array, int, int]:
    if metric not in METRICS:
        raise InputError(f"'{metric}' is not an edge metric. {suggest(metric, METRICS)}")
    if similarity not in SIMILARITIES:
        similarity = getattr(checked(Similarity, **{metric: similarity}), metric)
    values = np.asarray(profiles, np.float64)
    if values.ndim != 2 or len(values) < 2 or not values.shape[1] or (metric != "wasserstein" and values.shape[1] != 2):
        wanted = "(N, quantiles)" if metric == "wasserstein" else "(N, 2)"
        raise InputError(f"profiles have shape {values.shape}, but '{metric}' needs {wanted} with N of 2 or more.")
    check_limit(len(values), MAX_PARCELS, "parcels", "Use larger parcels.")
    if not np.isfinite(values).all():
        raise InputError("profiles hold non-finite values (NaN or infinite). Leave those parcels out.")
    if metric != "wasserstein" and values[:, 1].min() < 0:
        raise InputError(
            f"the second column of '{metric}' profiles is a spread, but some are negative. Check their order."
        )
    return values, METRICS[metric], SIMILARITIES[similarity]


def _each_tile(tiled: Tiled, work: Callable[[int], _T], threads: int) -> Iterator[_T]:
    """Results come in tile order, so sums do not depend on the thread count."""
    tiles = range(len(tiled.tiles.sizes))
    if threads == 1 or len(tiles) == 1:
        yield from map(work, tiles)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, tiles)


def _within(tiled: Tiled, tile: int, cut: np.float32) -> Array:
    """This tile and the later ones that may hold a distance within the cut-off."""
    return tile + np.flatnonzero(tiled.least_distances(tile)[tile:] <= cut)


def _pair_sums(tiled: Tiled, similarity: int, cut: np.float32, threads: int) -> Array:
    def work(tile: int) -> Array:
        sums, own = np.zeros(len(tiled.tiles.sizes) * TILE), tile * TILE + np.arange(TILE)
        others = _within(tiled, tile, cut)
        # Within its own tile each pair is met twice, so the row sums replace the column sums there.
        sums[own] = kernels.sum_weights(
            tiled.metric, similarity, cut, tiled.tiles, tile, tiled.tiles, others, own, sums
        )
        return sums

    return np.asarray(sum(_each_tile(tiled, work, threads)))[np.argsort(tiled.order)]


def _cross_sums(rows: Tiled, columns: Tiled, similarity: int, cut: np.float32, own: Array, threads: int) -> Array:
    others, own = np.arange(len(columns.tiles.sizes)), own[rows.order]

    def work(tile: int) -> Array:
        unused, skip = np.zeros(len(others) * TILE), own[tile * TILE : (tile + 1) * TILE]
        return kernels.sum_weights(rows.metric, similarity, cut, rows.tiles, tile, columns.tiles, others, skip, unused)

    return np.concatenate(list(_each_tile(rows, work, threads)))[np.argsort(rows.order)]


def _nearest(tiled: Tiled, count: int, similarity: int, threads: int) -> Iterator[tuple[Array, Array]]:
    def work(tile: int) -> tuple[Array, Array]:
        shape = tiled.tiles.sizes[tile], min(count, len(tiled.order) - 1)
        distances, positions = np.full(shape, kernels.NO_CUT, tiled.tiles.moments.dtype), np.zeros(shape, np.int64)
        bounds = tiled.least_distances(tile)
        others = np.lexsort((np.abs(np.arange(len(bounds)) - tile), bounds))
        kernels.find_nearest(tiled.metric, tiled.tiles, tile, others, bounds, distances, positions)
        weights = np.zeros(distances.size)
        kernels.add_weights(distances.ravel().astype(float), similarity, kernels.NO_CUT, weights)
        return weights.reshape(shape), positions

    return _each_tile(tiled, work, threads)


def _nearest_sums(tiled: Tiled, count: int, similarity: int, threads: int) -> Array:
    sums = [weights.sum(axis=1) for weights, _ in _nearest(tiled, count, similarity, threads)]
    return np.concatenate(sums)[np.argsort(tiled.order)]


def _percentile_cut(tiled: Tiled, percent: float, threads: int) -> np.float32:
    """The distance of the weakest edge kept: bracketed from a sample of rows, then found exactly by counting."""
    n = len(tiled.order)
    rank = max(round(percent / 100 * (n * (n - 1) // 2)), 1)
    everything = low, high = 0, int(kernels.NO_CUT.view(np.int32))
    if n > 16 * TILE:
        counts, shift = _histogram(tiled, low, high, 128, threads)
        margin = 0.0005 * (90_000 / n) + 0.002 * percent / 100
        first, last = np.searchsorted(np.cumsum(counts) / counts.sum(), percent / 100 + np.array([-margin, margin]))
        low, high = int(first) << shift, min((int(last) + 1 << shift) - 1, high)
    while low < high:
        counts, shift = _histogram(tiled, low, high, 1, threads)
        below, reached = counts[-1], counts[-1] + np.cumsum(counts[:-1])
        if below < rank <= reached[-1]:
            start = low + (int(np.searchsorted(reached, rank)) << shift)
            low, high = start, min(start + (1 << shift) - 1, high)
        else:
            low, high = (0, low - 1) if rank <= below else (high + 1, everything[1])
    return np.int32(low).view(np.float32)


def _histogram(tiled: Tiled, low: int, high: int, stride: int, threads: int) -> tuple[Array, int]:
    bits = 19 if len(tiled.order) > 16 * TILE else 12
    shift = max((high - low).bit_length() - bits, 0)
    cut = np.int32(high).view(np.float32)

    def work(lane: int) -> Array:
        counts = np.zeros(((high - low) >> shift) + 2, np.int64)
        for tile in range(lane, len(tiled.tiles.sizes), threads):
            others = _within(tiled, tile, cut)
            kernels.count_distances(
                tiled.metric, tiled.tiles, tile, others, stride, np.int32(low), np.int32(high), shift, counts
            )
        return counts

    with ThreadPoolExecutor(threads) as pool:
        return np.asarray(sum(pool.map(work, range(threads)))), shift
