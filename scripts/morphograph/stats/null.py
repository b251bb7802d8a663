"""The distribution of t under no effect, from Freedman-Lane relabellings of the reduced model's residuals."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.stats.linear import LinearModel, orthonormal_basis

# Sized so that one product of relabellings by columns stays in the processor's cache.
COLUMN_BLOCK, RELABELLING_BLOCK = 1024, 256
# So many weights of relabellings are held at once.
MAX_WEIGHTS = 16_000_000
# With more values than this, single precision halves the time.
MAX_DOUBLE_VALUES = 500_000
# A subject with more blocks than this is summed on its own, since its pairs of blocks would be too many.
MAX_PAIRED_BLOCKS = 6
# t squared is counted in bins of 0.4%, found from the leading bits of its float32 form.
_SMALLEST, _LARGEST, _DROPPED_BITS = np.float32(2.0**-14), np.float32(2.0**40), 15
_FIRST_BIN, _LAST_BIN = (int(value.view(np.int32)) >> _DROPPED_BITS for value in (_SMALLEST, _LARGEST))


class Null(NamedTuple):
    """`maxima` has each relabelling's largest |t|. Of all |t|, `counts[k]` lay just below `edges[k]`."""

    maxima: Array
    edges: Array
    counts: Array


def null_distribution(
    model: LinearModel, values: Array, places: Array, scales: Array | None, maps: Array | None, columns: Array
) -> Null:
    """`places` are the relabellings. The residuals are made alike by `scales` before they move, and unalike after.

    `maps`, if given, has a row for each relabelling, and takes the t values in its `columns`.
    """
    maxima, counts = np.zeros(len(places)), np.zeros(_LAST_BIN - _FIRST_BIN + 1, np.int64)
    for rows, block, estimates, squared_t in relabelled_statistics(model, values, places, scales):
        if maps is not None:
            own = block if len(columns) == maps.shape[1] else columns[block]
            maps[rows, own] = np.copysign(np.sqrt(squared_t), estimates)
        maxima[rows] = np.maximum(maxima[rows], squared_t.max(axis=1))
        bins = np.clip(squared_t, _SMALLEST, _LARGEST, dtype=np.float32).view(np.int32) >> _DROPPED_BITS
        counts += np.bincount((bins - _FIRST_BIN).ravel(), minlength=len(counts))
    used = np.flatnonzero(counts)
    upper_edges = ((used + _FIRST_BIN + 1) << _DROPPED_BITS).astype(np.int32).view(np.float32).astype(float)
    upper_edges[used == len(counts) - 1] = np.inf
    return Null(np.sqrt(maxima), np.sqrt(upper_edges), counts[used])


def joined(nulls: list[Null]) -> Null:
    """The null of several batches of relabellings."""
    return Null(*map(np.concatenate, zip(*nulls, strict=True)))


def relabelled_statistics(
    model: LinearModel, values: Array, places: Array, scales: Array | None
) -> Iterator[tuple[slice, slice, Array, Array]]:
    """Multiples of the estimates, and t squared, for a slice of the relabellings and a block of columns at a time."""
    dtype = np.float64 if values.size <= MAX_DOUBLE_VALUES else np.float32
    forms = _Forms(model, scales, dtype)
    held = max(MAX_WEIGHTS // forms.weights_per_relabelling // RELABELLING_BLOCK, 1) * RELABELLING_BLOCK
    for first in range(0, len(places), held):
        starts = range(first, min(first + held, len(places)), RELABELLING_BLOCK)
        slices = [slice(start, start + RELABELLING_BLOCK) for start in starts]
        moved = [forms.moved(places[rows]) for rows in slices]
        for column in range(0, values.shape[1], COLUMN_BLOCK):
            block = slice(column, column + COLUMN_BLOCK)
            residuals = forms.reduced_residuals(values[:, block])
            products = residuals[forms.first] * residuals[forms.second]
            for rows, weights in zip(slices, moved, strict=True):
                yield rows, block, *forms.statistics(weights, residuals, products)


class _Moved(NamedTuple):
    """The forms' weights under some relabellings, laid against the unmoved data."""

    linear: Array
    pairs: Array
    large_subjects: list[Array]


class _Forms:
    """t as linear and quadratic forms of the data z, so that a relabelling moves a few weights and not the data.

    With fitted coordinates c = Q'z, subject s's score is a_s'z_s - u_s'c, where a is `adjusted` and u `absorbed`.
    Summing the squares gives  sum_s (a_s'z_s)^2 + c'(U'U c - 2 sum_s u_s a_s'z_s):  one quadratic form within subjects,
    and two linear forms for each coordinate.
    """

    def __init__(self, model: LinearModel, scales: Array | None, dtype: type) -> None:
        self.dtype = dtype
        self.scales = np.ones((len(model.weights), 1)) if scales is None else scales[:, None]
        self.nuisance = orthonormal_basis(model.nuisance / self.scales)
        # Unscaled residuals have mean 0 wherever they move, so their first coordinate is 0.
        kept = slice(1 if scales is None else 0, None)
        coordinates, absorbed = (model.basis * self.scales)[:, kept], model.absorbed[:, kept]
        # In units in which the estimate is the last coordinate itself.
        self.adjusted = model.adjusted * self.scales[:, 0] * model.length
        absorbed = absorbed * model.length
        subject_of = np.repeat(np.arange(len(model.starts)), np.diff(model.starts, append=len(model.weights)))
        cross = coordinates @ (absorbed.T @ absorbed) - 2 * self.adjusted[:, None] * absorbed[subject_of]
        self.linear: Array = np.hstack([coordinates, cross]).T.astype(dtype)
        self._pair_up(model.starts, np.bincount(subject_of))
        self.weights_per_relabelling = self.linear.size + len(self.first)

    def _pair_up(self, starts: Array, sizes: Array) -> None:
        firsts, seconds = [np.empty(0, int)], [np.empty(0, int)]
        for size in np.unique(sizes[sizes <= MAX_PAIRED_BLOCKS]):
            for offsets, indices in zip(np.triu_indices(size), (firsts, seconds), strict=True):
                indices.append((starts[sizes == size, None] + offsets).ravel())
        self.first, self.second = np.concatenate(firsts), np.concatenate(seconds)
        is_large = sizes > MAX_PAIRED_BLOCKS
        self.large = [slice(start, start + size) for start, size in zip(starts[is_large], sizes[is_large], strict=True)]

    def moved(self, places: Array) -> _Moved:
        adjusted: Array = self.adjusted[places].astype(self.dtype)
        pairs = adjusted[:, self.first] * adjusted[:, self.second]
        pairs[:, self.first != self.second] *= 2
        linear = self.linear[:, places].reshape(-1, places.shape[1])
        return _Moved(linear, pairs, [adjusted[:, blocks] for blocks in self.large])

    def reduced_residuals(self, values: Array) -> Array:
        """Of the model without the tested term, at unit variance."""
        scaled = (values - values.mean(axis=0, dtype=float)) / self.scales
        residuals = scaled - self.nuisance @ (self.nuisance.T @ scaled)
        return (residuals / np.sqrt(np.square(residuals).mean(axis=0))).astype(self.dtype)

    def statistics(self, weights: _Moved, residuals: Array, products: Array) -> tuple[Array, Array]:
        coordinates, cross = (weights.linear @ residuals).reshape(2, len(self.linear) // 2, len(weights.pairs), -1)
        variance = weights.pairs @ products + np.einsum("krv,krv->rv", coordinates, cross)
        for blocks, adjusted in zip(self.large, weights.large_subjects, strict=True):
            variance += np.square(adjusted @ residuals[blocks])
        return coordinates[-1], np.square(coordinates[-1]) / np.maximum(variance, 1e-12)
