"""Each parcel's summed weight to other parcels, over the distances within a cut-off."""

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.degree.kernels import TILE, sum_weights
from morphograph.brain.degree.tiles import Tiled

_NO_POSITION = -1


def pair_sums(tiled: Tiled, similarity: int, cut: np.float32, threads: int) -> Array:
    """The sums within one set. Each pair of tiles is visited once, and adds to the parcels of both."""

    def sums_from(tile: int) -> Array:
        row_sums, sums = np.zeros(TILE), np.zeros(tiled.n_tiles * TILE)
        own = tile * TILE + np.arange(TILE)
        tiles, others = tiled.tiles, tiled.tiles_within(tile, cut)
        sum_weights(tiled.metric, similarity, cut, tiles, tile, tiles, others, own, tiled.room(), row_sums, sums)
        # Within its own tile each pair is met twice, so the row sums replace the column sums there.
        sums[own] = row_sums
        return sums

    by_position = np.zeros(tiled.n_tiles * TILE)
    for tile, sums in enumerate(tiled.each_tile(sums_from, threads)):
        by_position[tile * TILE :] += sums[tile * TILE :]
    return by_position[tiled.positions()]


def cross_sums(
    rows: Tiled, columns: Tiled, similarity: int, cut: np.float32, threads: int, selves: Array | None = None
) -> Array:
    """The sums from each parcel of `rows` to those of `columns`.

    If the rows are among the columns, `selves` gives the parcel of `columns` that each of them is, and leaves out.
    """
    skipped = np.full(rows.n_parcels, _NO_POSITION) if selves is None else columns.positions()[selves][rows.order]
    others = np.arange(columns.n_tiles)

    def sums_of(tile: int) -> Array:
        own = skipped[tile * TILE : (tile + 1) * TILE]
        sums = np.zeros(TILE), np.zeros(columns.n_tiles * TILE)
        sum_weights(rows.metric, similarity, cut, rows.tiles, tile, columns.tiles, others, own, rows.room(), *sums)
        return sums[0]

    by_position = np.concatenate(list(rows.each_tile(sums_of, threads)))
    return by_position[rows.positions()]
