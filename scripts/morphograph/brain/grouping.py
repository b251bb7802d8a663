"""Sums, means and ranks within groups, such as the voxels of each parcel."""

import numpy as np
from scipy.sparse import csc_array

from morphograph.arrays import Array, offsets_of


class Grouping:
    """Items in groups. `group[item]` counts from 0, and no group is empty."""

    def __init__(self, group: Array) -> None:
        self.group = group
        self.counts = np.bincount(group)

    def sums(self, values: Array) -> Array:
        """From a row of `values` for each item to their sum for each group."""
        return np.column_stack([np.bincount(self.group, column) for column in values.T])

    def means(self, values: Array) -> Array:
        """From a row of `values` for each item to their mean for each group."""
        return self.sums(values) / self.counts[:, None]

    def order(self) -> Array:
        """The items group by group: a stable argsort, but in linear time."""
        count = len(self.group)
        return csc_array((np.ones(count, bool), self.group, np.arange(count + 1))).tocsr().indices

    def ranks(self, order: Array) -> Array:
        """Each item's place in its group, from 0. `order` lists the items group by group, each as it should rank."""
        group_starts = offsets_of(self.counts)[:-1]
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order)) - np.repeat(group_starts, self.counts)
        return ranks
