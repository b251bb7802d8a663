"""Each parcel's most similar others."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.degree.kernels import NO_CUT, add_weights, find_nearest
from morphograph.brain.degree.tiles import Tiled


class _Neighbours(NamedTuple):
    """A row for each parcel of a tile: the weights and the positions of its nearest others, in no order."""

    weights: Array
    positions: Array


def nearest_sums(tiled: Tiled, count: int, similarity: int, threads: int) -> Array:
    """The sum of each parcel's `count` greatest weights."""
    sums = [found.weights.sum(axis=1) for found in _by_tile(tiled, count, similarity, threads)]
    return np.concatenate(sums)[tiled.positions()]


def nearest_parcels(tiled: Tiled, count: int, similarity: int, threads: int) -> tuple[Array, Array]:
    """A row for each parcel: its `count` greatest weights, and the parcels that they lead to."""
    tiles = list(_by_tile(tiled, count, similarity, threads))
    weights = np.concatenate([found.weights for found in tiles])
    neighbours = tiled.order[np.concatenate([found.positions for found in tiles])]
    positions = tiled.positions()
    return weights[positions], neighbours[positions]


def _by_tile(tiled: Tiled, count: int, similarity: int, threads: int) -> Iterator[_Neighbours]:
    count = min(count, tiled.n_parcels - 1)

    def search(tile: int) -> _Neighbours:
        shape = (tiled.tiles.sizes[tile], count)
        distances = np.full(shape, NO_CUT, tiled.tiles.moments.dtype)
        positions = np.zeros(shape, np.int64)
        # Likely tiles first, so that the rest can be skipped: by their bound, then by nearness in the k-d order.
        bounds = tiled.least_distances(tile)
        tiles_apart = np.abs(np.arange(tiled.n_tiles) - tile)
        others = np.lexsort((tiles_apart, bounds))
        find_nearest(tiled.metric, tiled.tiles, tile, others, bounds, tiled.room(), distances, positions)
        weights = np.zeros(distances.size)
        add_weights(distances.ravel().astype(float), similarity, NO_CUT, weights)
        return _Neighbours(weights.reshape(shape), positions)

    return tiled.each_tile(search, threads)
