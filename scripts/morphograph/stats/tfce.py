"""Threshold-free cluster enhancement (Smith and Nichols, 2009) of t values on any graph of touching columns.

A column scores the sum, over heights h up to its own |t|, of extent(h)^0.5 * h^2 * STEP. The extent is the size of
the connected set about it in which t has its sign and reaches h. One pass from the highest column down finds the
sets of all heights at once.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from morphograph.arrays import Array

STEP = 0.1
# A t of more than so many steps counts as this.
MAX_LEVEL = 2000
# For each level, the sum of h^2 * STEP over the heights up to it.
_HEIGHT_SUMS = np.cumsum((np.arange(MAX_LEVEL + 1) * STEP) ** 2 * STEP)
_UNSEEN = -1


class Neighbourhood(NamedTuple):
    """Column v has the extent `sizes[v]`, and touches the columns `neighbours[first[v]:first[v + 1]]`."""

    first: Array
    neighbours: Array
    sizes: Array

    @classmethod
    def of(cls, touching: csr_array, sizes: Array) -> "Neighbourhood":
        """From a symmetric matrix that has an entry where two columns touch."""
        return cls(touching.indptr.astype(np.int32), touching.indices.astype(np.int32), sizes.astype(np.int32))

    def scores(self, t: Array) -> Array:
        """Each column's score, whichever its sign. An undefined t parts its neighbours, as 0 does."""
        return _scores(np.nan_to_num(t).astype(np.float32), *self, _HEIGHT_SUMS)

    def largest_scores(self, maps: Array) -> Array:
        """The largest score in each row of t values."""
        return np.array([_scores(t, *self, _HEIGHT_SUMS).max() for t in maps])


@njit(cache=True, nogil=True)
def _highest_first(levels: Array) -> Array:
    """The columns above level 0, by a counting sort."""
    place = np.zeros(levels.max() + 1, np.int32)
    for level in levels:
        place[level] += 1
    higher = 0
    for level in range(len(place) - 1, 0, -1):
        higher, place[level] = higher + place[level], higher
    order = np.empty(higher, np.int32)
    for column, level in enumerate(levels):
        if level:
            order[place[level]] = column
            place[level] += 1
    return order


@njit(cache=True, nogil=True)
def _merge_tree(order: Array, t: Array, first: Array, neighbours: Array, extents: Array) -> Array:
    """Each column takes in the sets that it touches, and becomes the parent of their lowest columns.

    `extents` start as the columns' own sizes, and end as those of the sets that they closed.
    """
    parent = np.empty(len(t), np.int32)
    # Shortcuts up the tree, kept apart for each sign so that one look tells whether a neighbour counts.
    shortcuts = np.full((2, len(t)), _UNSEEN, np.int32)
    for column in order:
        up = shortcuts[1 if t[column] > 0 else 0]
        parent[column] = up[column] = column
        for link in range(first[column], first[column + 1]):
            top = up[neighbours[link]]
            if top == _UNSEEN:
                continue
            while up[top] != top:
                up[top] = up[up[top]]
                top = up[top]
            up[neighbours[link]] = column
            if top != column:
                parent[top] = up[top] = column
                extents[column] += extents[top]
    return parent


@njit(cache=True, nogil=True)
def _scores(t: Array, first: Array, neighbours: Array, sizes: Array, height_sums: Array) -> Array:
    levels = np.minimum(np.abs(t) / STEP, MAX_LEVEL).astype(np.int32)
    order, extents = _highest_first(levels), sizes.copy()
    parent = _merge_tree(order, t, first, neighbours, extents)
    scores = np.zeros(len(t))
    for column in order[::-1]:
        below, heights = parent[column], height_sums[levels[column]]
        if below != column:
            scores[column] = scores[below]
            heights -= height_sums[levels[below]]
        scores[column] += np.sqrt(extents[column]) * heights
    return scores
