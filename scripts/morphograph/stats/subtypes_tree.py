"""Subtypes as the leaves of a tree of splits, and how well they survive a resampling of subjects."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.spatial.distance import cdist

from morphograph.arrays import Array
from morphograph.stats.cohort import codes
from morphograph.stats.subtypes_split import Split, forced_split, refitted_sides, supported_split

MAX_SUBTYPES = 12
# Fewer held-out samples than this cannot make a valley significant.
MIN_MEMBERS, MIN_SHARE = 7, 0.03
RESAMPLES = 20


@dataclass(eq=False)
class Node:
    """Some samples, the split that they allow, and its two parts once it is made.

    `is_separated` says that every split above it lies in a valley.
    """

    rows: Array
    split: Split | None
    parts: tuple["Node", ...] = ()
    is_separated: bool = True

    def leaves(self) -> list["Node"]:
        """The nodes below that are not split further."""
        return [leaf for part in self.parts for leaf in part.leaves()] or [self]


def grow_tree(values: Array, subjects: Array, count: int | None, rng: np.random.Generator) -> Node:
    """Make every supported split, the clearest first. With a `count`, stop there, or force splits to reach it."""
    smallest = max(MIN_MEMBERS, ceil(MIN_SHARE * len(values)))

    def node_of(rows: Array, is_separated: bool) -> Node:
        # A forced cut can leave corners that look like heaps, so no valley is looked for below it.
        split = supported_split(values[rows], subjects[rows], smallest, rng) if is_separated else None
        return Node(rows, split, is_separated=is_separated)

    root = node_of(np.arange(len(values)), True)
    while len(leaves := root.leaves()) < (count or MAX_SUBTYPES):
        chosen = _clearest(leaves) or (_largest_by_force(leaves, values, rng) if count else None)
        if not chosen or not chosen.split:
            break
        sides, is_separated = chosen.split.sides, chosen.split.evidence is not None
        chosen.parts = (node_of(chosen.rows[~sides], is_separated), node_of(chosen.rows[sides], is_separated))
    return root


def _clearest(leaves: list[Node]) -> Node | None:
    p_of = {leaf: leaf.split.evidence.p for leaf in leaves if leaf.split and leaf.split.evidence}
    return min(p_of, key=p_of.__getitem__, default=None)


def _largest_by_force(leaves: list[Node], values: Array, rng: np.random.Generator) -> Node | None:
    for leaf in sorted(leaves, key=lambda leaf: -len(leaf.rows)):
        leaf.split = forced_split(values[leaf.rows], rng)
        if leaf.split:
            return leaf
    return None


def stabilities(root: Node, subjects: Array, rng: np.random.Generator) -> list[float]:
    """For each leaf, its Jaccard index with itself when the splits are fitted again on a bootstrap of the subjects.

    It is counted on the subjects that the bootstrap left out. The samples of a lone subject stand in for subjects.
    """
    units = codes(subjects) if np.ptp(subjects) else np.arange(len(subjects))
    count, leaves = units.max() + 1, root.leaves()
    original = leaf_numbers(leaves)
    confusion = np.zeros((len(leaves), len(leaves)))
    for _ in range(RESAMPLES):
        times_drawn = np.bincount(rng.integers(count, size=count), minlength=count)[units]
        is_left_out = times_drawn == 0
        np.add.at(confusion, (original[is_left_out], _refitted(root, times_drawn, rng)[is_left_out]), 1)
    shared = np.diag(confusion)
    return list(shared / np.maximum(confusion.sum(axis=0) + confusion.sum(axis=1) - shared, 1))


def leaf_numbers(leaves: list[Node]) -> Array:
    """For each sample, the place of its leaf in the list."""
    numbers = np.empty(sum(len(leaf.rows) for leaf in leaves), int)
    for number, leaf in enumerate(leaves):
        numbers[leaf.rows] = number
    return numbers


def _refitted(node: Node, times_drawn: Array, rng: np.random.Generator) -> Array:
    """For each of the node's rows, the place among the node's leaves of the one that it now reaches."""
    reached = np.zeros(len(node.rows), int)
    if not node.split or not node.parts:
        return reached
    points, sides = node.split.points, node.split.sides
    new_sides = refitted_sides(node.split, np.repeat(np.arange(len(sides)), times_drawn[node.rows]), rng)
    first_leaf = 0
    for side, part in enumerate(node.parts):
        reached[sides == side] = first_leaf + _refitted(part, times_drawn, rng)
        first_leaf += len(part.leaves())
    # Later splits know nothing of a sample that changed sides, so it joins the nearest leaf there.
    places = [np.searchsorted(node.rows, leaf.rows) for leaf in node.leaves()]
    distances = cdist(points, [points[own].mean(axis=0) for own in places])
    distances[new_sides[:, None] != [sides[own[0]] for own in places]] = np.inf
    return np.where(new_sides == sides, reached, distances.argmin(axis=1))
