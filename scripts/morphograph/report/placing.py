"""Where a design's samples and blocks stand along the x axis of a plot, and in which colour."""

from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.report.style import UNLABELLED, look, ordered_groups
from morphograph.study.design import Design

# Of the room between two groups, the share over which their subjects are spread.
WIDTH = 0.5


class Placing(NamedTuple):
    """`ticks` name the groups at x = 0, 1, ...; with a predictor there are none.

    `kinds` are what colour stands for: the categories of the interaction if it has any, and else the groups.
    """

    ticks: list[str]
    kinds: list[str]
    colours: list[str]
    sample_x: Array
    sample_kind: Array
    block_x: Array
    block_kind: Array
    # The blocks that a line joins to the next one, which is of the same subject.
    joined: Array


def placing_of(design: Design) -> Placing:
    """A subject keeps its offset in every group, and its samples stand about its mean."""
    groups = ordered_groups(design.groups, design.compared)
    group_of = np.array([groups.index(group) for group in design.groups])
    modifier = design.interaction
    if modifier and modifier.levels:
        kinds = [f"{modifier.name}: {level}" for level in modifier.levels]
        kind_of = np.array([modifier.levels.index(value) if value else 0 for value in modifier.values])
        colours = [look(index)[0] for index in range(len(kinds))]
    else:
        kinds, kind_of = [group or UNLABELLED for group in groups], group_of
        colours = [look(index, group if len(groups) > 1 else "all")[0] for index, group in enumerate(groups)]
        if design.predictor:  # groups are no part of this model
            kinds, kind_of, colours = ["all"], np.zeros_like(group_of), [look(0)[0]]
    x = np.array(design.predictor.values, float) if design.predictor else group_of + _offsets(design, group_of, kind_of)
    first = [block.rows[0] for block in design.blocks]
    block_x, subjects = x[first], np.array([block.subject for block in design.blocks])
    if design.subject_column and not design.predictor:
        x = x + np.random.default_rng(0).uniform(-0.02, 0.02, len(x))
    ticks = [] if design.predictor else [group or UNLABELLED for group in groups]
    return Placing(
        ticks, kinds, colours, x, kind_of, block_x, kind_of[first], np.flatnonzero(subjects[1:] == subjects[:-1])
    )


def _offsets(design: Design, group_of: Array, kind_of: Array) -> Array:
    """Subjects side by side within the first group that each is in, those of one colour together."""
    _, first, subject_of = np.unique(design.subjects, return_index=True, return_inverse=True)
    offsets = np.zeros(len(first))
    for group in np.unique(group_of):
        own = np.flatnonzero(group_of[first] == group)
        own = own[np.argsort(kind_of[first[own]], kind="stable")]
        offsets[own] = WIDTH * ((np.arange(len(own)) + 0.5) / len(own) - 0.5)
    # A second condition within a group, such as a later visit, must not hide behind the first.
    if design.interaction and len(set(zip(subject_of, group_of, kind_of, strict=True))) > len(
        set(zip(subject_of, group_of, strict=True))
    ):
        return WIDTH * (kind_of / kind_of.max() - 0.5) + 0.2 * offsets[subject_of]
    return offsets[subject_of]
