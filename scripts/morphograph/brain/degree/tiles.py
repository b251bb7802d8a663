"""Profiles laid out for the pairwise kernels, in tiles of similar parcels that can be judged whole."""

from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.degree.kernels import KL, MEDIAN_IQR, TILE, WASSERSTEIN
from morphograph.brain.profiles import SPREAD_FLOOR

METRICS = {"wasserstein": WASSERSTEIN, "kl": KL, "median_iqr": MEDIAN_IQR}


class Tiles(NamedTuple):
    """What the kernels read. `quantiles` and `moments` are one array, seen as integers and as floats."""

    quantiles: Array
    moments: Array
    boxes: Array
    sizes: Array
    unit: float


class Tiled:
    """`order[position]` is the parcel at each position. Sets that will be compared share one `span` of values."""

    def __init__(self, profiles: Array, metric: int, span: tuple[float, float], exact: bool = False) -> None:
        self.metric = metric
        if metric != WASSERSTEIN:
            profiles = np.column_stack([profiles[:, 0], np.maximum(profiles[:, 1], SPREAD_FLOOR)])
        self.order = _similar_together(_coordinates(profiles, metric))
        padded = profiles[np.pad(self.order, (0, -len(profiles) % TILE), mode="edge")]
        by_tile = padded.reshape(-1, TILE, profiles.shape[1])
        self.low, self.high = by_tile.min(axis=1), by_tile.max(axis=1)
        # Beyond these ranges 26-bit fixed point is too coarse, or float32 products overflow.
        self.exact = exact or (span[1] - span[0] > 200 if metric == WASSERSTEIN else max(-span[0], span[1]) > 1e6)
        columns, unit = self._quantiles(padded, span) if metric == WASSERSTEIN else self._moments(padded)
        values = np.ascontiguousarray(columns.reshape(-1, TILE, columns.shape[1]).transpose(0, 2, 1))
        integers, floats = (values, values) if self.exact else (values.view(np.int32), values.view(np.float32))
        boxes = np.stack([integers.min(axis=2), integers.max(axis=2)], axis=1)
        sizes = np.minimum(len(profiles) - TILE * np.arange(len(values)), TILE)
        self.tiles = Tiles(integers, floats, boxes, sizes, unit)

    def _quantiles(self, profiles: Array, span: tuple[float, float]) -> tuple[Array, float]:
        centred, width = profiles - sum(span) / 2, profiles.shape[1]
        if self.exact:
            return centred, 2 / width
        step = max(span[1] - span[0], 1e-30) * width / 2**30
        return 2 * np.rint(centred / step).astype(np.int32), step / width  # even, so that halves are exact

    def _moments(self, profiles: Array) -> tuple[Array, float]:
        dtype = np.float64 if self.exact else np.float32
        location, spread = profiles.T
        high = location.astype(dtype)
        columns = [high, location - high, spread if self.metric == KL else spread / 2, 0.5 / spread]
        return np.column_stack(columns).astype(dtype), 1.0

    def least_distances(self, tile: int) -> Array:
        """A lower bound on the distance from any parcel of `tile` to any parcel of each tile."""
        gaps = np.maximum(np.maximum(self.low - self.high[tile], self.low[tile] - self.high), 0)
        if self.metric == WASSERSTEIN:
            bound = gaps.mean(axis=1) - 4 * self.tiles.unit * gaps.shape[1] * (not self.exact)
        elif self.metric == KL:
            a, b = self.high[tile, 1], self.high[:, 1]
            bound = (gaps[:, 0] ** 2 * (1 / a + 1 / b) + gaps[:, 1] ** 2 / (a * b)) / 4
        else:
            bound = 2 * gaps[:, 0] / (self.high[tile, 1] + self.high[:, 1])
        return bound * (1 - 1e-5)


def _coordinates(profiles: Array, metric: int) -> Array:
    """Two or three columns in which nearness of parcels is roughly nearness under the metric."""
    if metric == WASSERSTEIN:
        return np.column_stack(
            [part.mean(axis=1) for part in np.array_split(profiles, min(3, profiles.shape[1]), axis=1)]
        )
    width = np.sqrt(profiles[:, 1]) if metric == KL else profiles[:, 1]
    return np.column_stack([profiles[:, 0] / np.median(width), np.log(width)])


def _similar_together(points: Array) -> Array:
    """The order of a k-d tree whose leaves are whole tiles."""
    order, pending = np.arange(len(points)), [(0, len(points))]
    while pending:
        start, stop = pending.pop()
        if stop - start > TILE:
            part = points[order[start:stop]]
            half = (stop - start + TILE - 1) // TILE // 2 * TILE
            order[start:stop] = order[start:stop][np.argpartition(part[:, part.var(axis=0).argmax()], half)]
            pending += [(start, start + half), (start + half, stop)]
    return order
