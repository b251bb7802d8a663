"""A balanced tree of bounding boxes, for searches among things that have an extent."""

from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array

ROOT = 1
_MOST_IN_A_LEAF = 8


class BoxTree(NamedTuple):
    """Box `b` has the corners `low[b]` and `high[b]`, and holds the boxes 2b and 2b + 1.

    The last half of the boxes are leaves, each with a row of `items`. A few items come twice, to fill the rows.
    """

    low: Array
    high: Array
    items: Array


def box_tree(low: Array, high: Array) -> BoxTree:
    """The tree over items with these lowest and highest corners. Each box is halved across its longest side."""
    depth = ((len(low) - 1) // _MOST_IN_A_LEAF).bit_length()
    in_a_leaf = -(-len(low) // 2**depth)
    centres = np.ascontiguousarray((low + high).T / 2)
    items = np.arange(in_a_leaf * 2**depth)[None] % len(low)
    for _ in range(depth):
        places = centres.take(items, axis=1)
        along_longest_side = places[np.ptp(places, axis=2).argmax(axis=0), np.arange(len(items))]
        half = items.shape[1] // 2
        items = np.take_along_axis(items, np.argpartition(along_longest_side, half), axis=1).reshape(-1, half)
    return BoxTree(over_boxes(np.minimum, low, items), over_boxes(np.maximum, high, items), items)


def over_boxes(combine: np.ufunc, values: Array, items: Array) -> Array:
    """For each box of the tree with these `items`, the minimum or maximum of the values of all that it holds."""
    levels = [combine.reduce(values.take(items.T, axis=0))]
    while len(levels[-1]) > 1:
        levels.append(combine(levels[-1][0::2], levels[-1][1::2]))
    unused_box_zero = levels[-1]
    return np.concatenate([unused_box_zero, *levels[::-1]])
