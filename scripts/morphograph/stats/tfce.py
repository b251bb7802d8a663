"""Threshold-free cluster enhancement (Smith and Nichols, 2009) of t values on any graph of touching columns.

A column scores the sum, over heights h up to its own |t|, of extent(h)^0.5 * h^2 * STEP. The extent is the size of
the connected set about it in which t has its sign and reaches h. One pass over the links, from the highest down,
finds the sets of all heights at once.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.sparse import csr_array, triu

from morphograph.arrays import Array

STEP = 0.1
# A t of more than so many steps counts as this.
MAX_LEVEL = 2000
# For each level, the sum of h^2 * STEP over the heights up to it.
_HEIGHT_SUMS = np.cumsum((np.arange(MAX_LEVEL + 1) * STEP) ** 2 * STEP)


class Neighbourhood(NamedTuple):
    """Column v has the extent `sizes[v]`, and each row of `links` holds two columns that touch."""

    links: Array
    sizes: Array

    @classmethod
    def of(cls, touching: csr_array, sizes: Array) -> "Neighbourhood":
        """From a symmetric matrix that has an entry where two columns touch."""
        return cls(np.column_stack(triu(touching, 1).nonzero()).astype(np.uint32), sizes.astype(np.float64))

    def scores(self, t: Array) -> Array:
        """Each column's score, whichever its sign. An undefined t parts its neighbours, as 0 does."""
        return next(self._scores_of_rows(np.nan_to_num(t).astype(np.float32)[None]))

    def largest_scores(self, maps: Array) -> Array:
        """The largest score in each row of t values."""
        return np.array([scores.max() for scores in self._scores_of_rows(maps)])

    def _scores_of_rows(self, maps: Array) -> Iterator[Array]:
        count = len(self.sizes)
        link_levels, ordered = np.empty(len(self.links), np.uint16), np.empty_like(self.links)
        extents, scores, merges = np.empty(count), np.empty(count), np.empty((count, 2), np.uint32)
        for t in maps:
            signed_levels = np.clip(t.astype(np.float64) / STEP, -MAX_LEVEL, MAX_LEVEL).astype(np.int16)
            stops = np.zeros(MAX_LEVEL + 1, np.int64)
            _sort_links(self.links, signed_levels, link_levels, stops, ordered)
            extents[:], scores[:] = self.sizes, 0
            up, heights = np.arange(count, dtype=np.uint32), _HEIGHT_SUMS.take(np.abs(signed_levels))
            _enhance(ordered, stops, _HEIGHT_SUMS, up, heights, extents, merges, scores)
            # Rounded, so that equal scores stay tied in whatever order their terms were added.
            yield scores.astype(np.float32).astype(np.float64)


@njit(cache=True, nogil=True)
def _sort_links(links: Array, signed_levels: Array, levels: Array, stops: Array, ordered: Array) -> None:
    """A counting sort by level. Those of level k end up in `ordered[stops[k - 1]:stops[k]]`.

    A link has the lower level of its two columns, or 0 if their signs differ.
    """
    for link in range(len(links)):
        one, other = signed_levels[links[link, 0]], signed_levels[links[link, 1]]
        low, high = (one, other) if one < other else (other, one)
        levels[link] = low * (low > 0) - high * (high < 0)
        stops[levels[link]] += 1
    start = 0
    for level in range(len(stops)):
        start, stops[level] = start + stops[level], start
    for link in range(len(links)):
        place = np.uint64(stops[levels[link]])  # unsigned, which spares the check for a negative index
        ordered[place, 0], ordered[place, 1] = links[link, 0], links[link, 1]
        stops[levels[link]] += 1


@njit(cache=True, nogil=True)
def _enhance(
    links: Array,
    stops: Array,
    height_sums: Array,
    up: Array,
    heights: Array,
    extents: Array,
    merges: Array,
    scores: Array,
) -> None:
    """Merge the sets that the links join, the smaller into the larger, from the highest level down.

    `up` leads from each column to the root of its set. A root holds the set's extent, and its own score from the
    levels above its entry of `heights`. A column that is a root no longer keeps its lead over the root that took it in.
    """
    n_merges = 0
    for level in range(len(stops) - 1, 0, -1):
        height = height_sums[level]
        for link in range(stops[level - 1], stops[level]):
            one, other = up[up[links[np.uint64(link), 0]]], up[up[links[np.uint64(link), 1]]]
            if one == other:
                continue
            while (up[one] != one) | (up[other] != other):
                one, other = up[one], up[other]
            root, taken = (one, other) if extents[one] >= extents[other] else (other, one)
            up[links[np.uint64(link), 0]] = up[links[np.uint64(link), 1]] = up[taken] = root
            if root != taken:
                scores[root] += math.sqrt(extents[root]) * (heights[root] - height)
                scores[taken] += math.sqrt(extents[taken]) * (heights[taken] - height) - scores[root]
                extents[root] += extents[taken]
                heights[root] = height
                merges[n_merges, 0], merges[n_merges, 1] = root, taken
                n_merges += 1
    for column in range(len(up)):
        if up[column] == column:
            scores[column] += math.sqrt(extents[column]) * heights[column]
    for merge in range(n_merges - 1, -1, -1):
        scores[merges[merge, 1]] += scores[merges[merge, 0]]
