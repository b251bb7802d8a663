"""The exact distance at a percentile of all pairs of parcels, found by counting and not by storing them.

The search runs on keys. A distance's key is its float32 bit pattern read as an integer, and keys sort as distances
do. Each pass counts the pairs in the bins of a bracket of keys, and the bin that holds the wanted rank is the next
bracket, until one key is left.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.degree.kernels import NO_CUT, TILE, count_distances
from morphograph.brain.degree.tiles import Tiled

# Beyond this many parcels a pass is dear: the first bracket is guessed from a sample, and bins are many.
MANY_PARCELS = 16 * TILE
SAMPLE_STRIDE = 128
# A histogram has at most 2 to the power of this many bins.
FEW_BIN_BITS, MANY_BIN_BITS = 12, 19
# The guess spans the wanted share of the pairs, give or take MARGIN_PARCELS / parcels + RELATIVE_MARGIN x share.
# A wrong guess costs more passes, and never changes the result.
MARGIN_PARCELS = 45
RELATIVE_MARGIN = 0.002


class _Bracket(NamedTuple):
    """The keys from `low` to `high`, both included."""

    low: int
    high: int


_ALL_KEYS = _Bracket(0, int(NO_CUT.view(np.int32)))


class _Histogram(NamedTuple):
    """The `counts` of pairs in the bins of a bracket, each 2^shift keys wide, and how many pairs lie `below` it."""

    bracket: _Bracket
    shift: int
    counts: Array
    below: int

    def keys_of(self, first_bin: int, last_bin: int) -> _Bracket:
        """The keys that these bins and those between them cover."""
        width = 2**self.shift
        low = self.bracket.low + first_bin * width
        high = self.bracket.low + (last_bin + 1) * width - 1
        return _Bracket(low, min(high, self.bracket.high))


def percentile_cut(tiled: Tiled, percent: float, threads: int) -> np.float32:
    """The distance of the weakest edge among the strongest `percent` of all."""
    share = percent / 100
    n_pairs = tiled.n_parcels * (tiled.n_parcels - 1) // 2
    rank = max(round(share * n_pairs), 1)
    bracket = _guess(tiled, share, threads) if tiled.n_parcels > MANY_PARCELS else _ALL_KEYS
    while bracket.low < bracket.high:
        bracket = _narrowed(_histogram(tiled, bracket, threads), rank)
    return _distance_of(bracket.low)


def _distance_of(key: int) -> np.float32:
    return np.int32(key).view(np.float32)


def _guess(tiled: Tiled, share: float, threads: int) -> _Bracket:
    """A bracket that very likely holds the wanted distance, from a sample of the rows."""
    sample = _histogram(tiled, _ALL_KEYS, threads, SAMPLE_STRIDE)
    share_up_to_bin = np.cumsum(sample.counts) / sample.counts.sum()
    margin = MARGIN_PARCELS / tiled.n_parcels + RELATIVE_MARGIN * share
    first_bin, last_bin = np.searchsorted(share_up_to_bin, [share - margin, share + margin]).tolist()
    return sample.keys_of(first_bin, last_bin)


def _narrowed(histogram: _Histogram, rank: int) -> _Bracket:
    """The bin that holds the pair of this rank, counted from 1, or all the keys on its side of a wrong guess."""
    pairs_up_to_bin = histogram.below + np.cumsum(histogram.counts)
    if rank <= histogram.below:
        return _Bracket(_ALL_KEYS.low, histogram.bracket.low - 1)
    if rank > pairs_up_to_bin[-1]:
        return _Bracket(histogram.bracket.high + 1, _ALL_KEYS.high)
    found = int(np.searchsorted(pairs_up_to_bin, rank))
    return histogram.keys_of(found, found)


def _histogram(tiled: Tiled, bracket: _Bracket, threads: int, stride: int = 1) -> _Histogram:
    """One pass over the pairs of every `stride`-th row."""
    bin_bits = MANY_BIN_BITS if tiled.n_parcels > MANY_PARCELS else FEW_BIN_BITS
    last_offset = bracket.high - bracket.low
    shift = max(last_offset.bit_length() - bin_bits, 0)
    n_bins = last_offset // 2**shift + 1
    low, high = np.int32(bracket.low), np.int32(bracket.high)

    # Histograms are large, so there is one for each thread and not for each tile.
    def count_in(thread: int) -> _Histogram:
        counts, below, room = np.zeros(n_bins, np.int64), 0, tiled.room()
        for tile in range(thread, tiled.n_tiles, threads):
            others = tiled.tiles_within(tile, _distance_of(bracket.high))
            below += count_distances(tiled.metric, tiled.tiles, tile, others, stride, low, high, shift, room, counts)
        return _Histogram(bracket, shift, counts, below)

    with ThreadPoolExecutor(threads) as pool:
        parts = list(pool.map(count_in, range(threads)))
    counts = np.asarray(sum(part.counts for part in parts))
    return _Histogram(bracket, shift, counts, below=sum(part.below for part in parts))
