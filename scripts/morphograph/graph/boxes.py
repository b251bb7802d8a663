"""A balanced tree of bounding boxes, for searches among things that have an extent."""

from typing import NamedTuple

import numpy as np
from numba import njit

from morphograph.arrays import Array

ROOT = 1
# A search never has more boxes waiting than the tree is deep.
MOST_WAITING = 64
_MOST_IN_A_LEAF = 8
_USUAL_OVERLAPS = 8


class BoxTree(NamedTuple):
    """Box `b` has the corners `low[b]` and `high[b]`, and holds the boxes 2b and 2b + 1.

    The last half of the boxes are leaves, each with a row of `items`, whose own corners are `item_low` and `item_high`.
    To fill the rows, a few items come a second time, by their negative indices.
    """

    low: Array
    high: Array
    items: Array
    item_low: Array
    item_high: Array


def box_tree(low: Array, high: Array) -> BoxTree:
    """The tree over items with these corners. Each box is halved across its longest side."""
    if not len(low):
        nowhere = np.full((2, low.shape[1]), np.inf)
        return BoxTree(nowhere, -nowhere, np.empty((1, 0), np.int64), low, high)
    depth = ((len(low) - 1) // _MOST_IN_A_LEAF).bit_length()
    in_a_leaf = -(-len(low) // 2**depth)
    centres = np.ascontiguousarray((low + high).T / 2)
    items = np.arange(len(low) - in_a_leaf * 2**depth, len(low))[None]
    for _ in range(depth):
        places = centres.take(items, axis=1)
        along_longest_side = places[np.ptp(places, axis=2).argmax(axis=0), np.arange(len(items))]
        half = items.shape[1] // 2
        items = np.take_along_axis(items, np.argpartition(along_longest_side, half), axis=1).reshape(-1, half)
    return BoxTree(over_boxes(np.minimum, low, items), over_boxes(np.maximum, high, items), items, low, high)


def over_boxes(combine: np.ufunc, values: Array, items: Array) -> Array:
    """For each box of the tree with these `items`, the minimum or maximum of the values of all that it holds."""
    levels = [combine.reduce(values.take(items.T, axis=0))]
    while len(levels[-1]) > 1:
        levels.append(combine(levels[-1][0::2], levels[-1][1::2]))
    unused_box_zero = levels[-1]
    return np.concatenate([unused_box_zero, *levels[::-1]])


def overlaps(tree: BoxTree, low: Array, high: Array) -> tuple[Array, Array]:
    """Each pair of one of these flat boxes and an item that it touches or overlaps: the box's index, and the item."""
    waiting, room = np.empty(MOST_WAITING, np.int64), _USUAL_OVERLAPS * len(low)
    while True:
        pairs = np.empty((2, room), np.int64)
        count = _find_overlaps(tree, low, high, waiting, pairs)
        if count <= room:
            return pairs[0, :count], pairs[1, :count]
        room = count


@njit(cache=True)
def _find_overlaps(tree: BoxTree, low: Array, high: Array, waiting: Array, pairs: Array) -> int:
    """Count the pairs, and write those that there is room for."""
    box_low, box_high, items, item_low, item_high = tree
    n_pairs = 0
    for index in range(len(low)):
        sides = low[index, 0], high[index, 0], low[index, 1], high[index, 1]
        waiting[0], count = ROOT, 1
        while count:
            count -= 1
            box = waiting[count]
            if not _meets(sides, box_low, box_high, box):
                continue
            if box < len(items):
                waiting[count], waiting[count + 1] = 2 * box + 1, 2 * box
                count += 2
                continue
            for place in range(items.shape[1]):
                item = items[box - len(items), place]
                if item >= 0 and _meets(sides, item_low, item_high, item):
                    if n_pairs < pairs.shape[1]:
                        pairs[0, n_pairs], pairs[1, n_pairs] = index, item
                    n_pairs += 1
    return n_pairs


@njit(cache=True)
def _meets(sides: tuple[float, float, float, float], low: Array, high: Array, box: int) -> bool:
    west, east, south, north = sides
    return (low[box, 0] <= east) & (high[box, 0] >= west) & (low[box, 1] <= north) & (high[box, 1] >= south)
