"""Profiles laid out for the pairwise kernels, in tiles of similar parcels that can be judged whole."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.degree import kernels
from morphograph.brain.degree.kernels import KL, MEDIAN_IQR, TILE, WASSERSTEIN
from morphograph.brain.profiles import SPREAD_FLOOR

METRICS = {"wasserstein": WASSERSTEIN, "kl": KL, "median_iqr": MEDIAN_IQR}
# The sum over a profile's quantiles has this many steps of fixed point, which leaves 26 bits to each of 15.
FIXED_POINT_STEPS = 2**30
# Beyond these, fixed point is too coarse for quantiles, and float32 products of moments overflow.
MAX_FIXED_POINT_RANGE = 200
MAX_FLOAT32_MOMENT = 1e6
# Lower bounds on distances are lowered by this share, so that they hold for the kernels' rounded distances too.
BOUND_SLACK = 1e-5
_CACHE_LINE = 64  # bytes

_Result = TypeVar("_Result")


class Span(NamedTuple):
    """The least and the greatest value of all the profiles that will be compared."""

    low: float
    high: float


class Tiles(NamedTuple):
    """What the kernels read.

    `quantiles` and `moments` are one array by (tile, column, parcel), seen as integers and as floats; in exact mode
    both are float64. `lowest` and `highest` bound each quantile within each tile. `sizes` counts a tile's parcels
    without padding. `unit` turns half a sum of absolute differences of quantiles into a distance.
    """

    quantiles: Array
    moments: Array
    lowest: Array
    highest: Array
    sizes: Array
    unit: float


class Tiled:
    """Profiles in tiles. `order[position]` is the parcel at each position, and `exact` means float64."""

    def __init__(self, profiles: Array, metric: int, span: Span, exact: bool = False) -> None:
        self.metric = metric
        self.span = span
        self.exact = exact or _needs_float64(metric, span)
        if metric != WASSERSTEIN:
            location, spread = profiles.T
            profiles = np.column_stack([location, np.maximum(spread, SPREAD_FLOOR)])
        self.order = _similar_together(_coordinates(profiles, metric))
        self.n_parcels = len(profiles)
        self.n_tiles = math.ceil(self.n_parcels / TILE)
        # The last tile is filled up with copies of its last parcel, which leave its bounds as they are.
        padded = profiles.take(np.pad(self.order, (0, self.n_tiles * TILE - self.n_parcels), mode="edge"), axis=0)
        by_tile = self._by_tile(padded)
        self._low, self._high = by_tile.min(axis=2), by_tile.max(axis=2)
        self.tiles = self._laid_out(padded)

    def _by_tile(self, rows: Array) -> Array:
        """From a row for each position to an array by tile, column and parcel."""
        by_tile = _aligned((self.n_tiles, rows.shape[1], TILE), rows.dtype)
        by_tile[:] = rows.reshape(self.n_tiles, TILE, -1).transpose(0, 2, 1)
        return by_tile

    def _laid_out(self, profiles: Array) -> Tiles:
        columns, unit = self._quantiles(profiles) if self.metric == WASSERSTEIN else (self._moments(profiles), 1.0)
        values = self._by_tile(columns)
        quantiles = values if self.exact else values.view(np.int32)
        moments = values if self.exact else values.view(np.float32)
        sizes = np.minimum(self.n_parcels - TILE * np.arange(self.n_tiles), TILE)
        return Tiles(quantiles, moments, quantiles.min(axis=2), quantiles.max(axis=2), sizes, float(unit))

    def _quantiles(self, profiles: Array) -> tuple[Array, float]:
        """The quantiles about the middle of the span, in fixed point unless exact, and their unit."""
        centred = profiles - (self.span.low + self.span.high) / 2
        n_quantiles = profiles.shape[1]
        if self.exact:
            return centred, 2 / n_quantiles
        step = max(self.span.high - self.span.low, 1e-30) * n_quantiles / FIXED_POINT_STEPS
        return 2 * np.rint(centred / step).astype(np.int32), step / n_quantiles  # even, so that halves are exact

    def _moments(self, profiles: Array) -> Array:
        location, spread = profiles.T
        moments = np.empty((len(profiles), 4), np.float64 if self.exact else np.float32)
        moments[:, kernels.LOCATION_HIGH] = location
        moments[:, kernels.LOCATION_LOW] = location - moments[:, kernels.LOCATION_HIGH]
        moments[:, kernels.SPREAD] = spread if self.metric == KL else spread / 2
        moments[:, kernels.HALF_PRECISION] = 0.5 / spread
        return moments

    def room(self) -> tuple[Array, Array]:
        """For one thread's kernel to work in: a plan, and two rows of floats."""
        quantiles, moments = self.tiles.quantiles, self.tiles.moments
        plan_rows = quantiles.shape[1] + kernels.UNROLL_STEP
        return _aligned((2, plan_rows, TILE), quantiles.dtype), _aligned((2, TILE), moments.dtype)

    def positions(self) -> Array:
        """The position of each parcel. Indexing with it puts values by position back in the parcels' order."""
        return np.argsort(self.order)

    def least_distances(self, tile: int) -> Array:
        """A lower bound on the distance from any parcel of `tile` to any parcel of each tile.

        It is the metric at the least gap between the two tiles in each column, and at their widest spreads.
        """
        gaps = np.maximum(np.maximum(self._low - self._high[tile], self._low[tile] - self._high), 0)
        if self.metric == WASSERSTEIN:
            fixed_point_error = 0 if self.exact else 4 * self.tiles.unit * gaps.shape[1]
            bound = gaps.mean(axis=1) - fixed_point_error
        else:
            location_gap, spread_gap = gaps.T
            _, widest = self._high.T
            own = widest[tile]
            if self.metric == KL:
                bound = (location_gap**2 * (1 / own + 1 / widest) + spread_gap**2 / (own * widest)) / 4
            else:
                bound = 2 * location_gap / (own + widest)
        return bound * (1 - BOUND_SLACK)

    def tiles_within(self, tile: int, cut: np.float32) -> Array:
        """This tile and the later ones that may hold a distance from it within the cut-off."""
        return tile + np.flatnonzero(self.least_distances(tile)[tile:] <= cut)

    def each_tile(self, work: Callable[[int], _Result], threads: int) -> Iterator[_Result]:
        """`work(tile)` for every tile. Results come in tile order, so sums do not depend on the thread count."""
        if threads == 1 or self.n_tiles == 1:
            yield from map(work, range(self.n_tiles))
            return
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(work, range(self.n_tiles))


def _aligned(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Zeros that start on a cache line, so that no vector of them is split between two."""
    size = math.prod(shape) * dtype.itemsize
    spare = np.zeros(size + _CACHE_LINE, np.uint8)
    return spare[-spare.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


def _needs_float64(metric: int, span: Span) -> bool:
    if metric == WASSERSTEIN:
        return span.high - span.low > MAX_FIXED_POINT_RANGE
    return max(-span.low, span.high) > MAX_FLOAT32_MOMENT


def _coordinates(profiles: Array, metric: int) -> Array:
    """Two or three columns in which nearness of parcels is roughly nearness under the metric."""
    if metric == WASSERSTEIN:
        thirds = np.array_split(profiles, min(3, profiles.shape[1]), axis=1)
        return np.column_stack([third.mean(axis=1) for third in thirds])
    location, spread = profiles.T
    width = np.sqrt(spread) if metric == KL else spread
    return np.column_stack([location / np.median(width), np.log(width)])


def _similar_together(points: Array) -> Array:
    """The order of a k-d tree whose leaves are whole tiles."""
    order, by_axis = np.arange(len(points)), np.ascontiguousarray(points.T)
    pending = [order]  # views, so that each is reordered in place
    while pending:
        members = pending.pop()
        if len(members) > TILE:
            own = by_axis.take(members, axis=1)
            widest_axis = own.var(axis=1).argmax()
            half = math.ceil(len(members) / TILE) // 2 * TILE
            members[:] = members[np.argpartition(own[widest_axis], half)]
            pending += [members[:half], members[half:]]
    return order
