"""Random branching growth, for synthetic neurons and vessels."""

from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array


class Habit(NamedTuple):
    """Branches have about `steps` unit steps, turn by `wander` a step, and fork by `fork` for `depth` generations."""

    depth: int
    steps: float
    wander: float
    fork: float


def grow(start: Array, heading: Array, habit: Habit, rng: np.random.Generator) -> list[tuple[Array, int, int]]:
    """Branches as (points without their first, parent branch or -1, generation), parents first."""
    branches: list[tuple[Array, int, int]] = []
    pending = [(start, heading, -1, 0)]
    while pending:
        start, heading, parent, generation = pending.pop()
        count = max(round(habit.steps * rng.uniform(0.6, 1.4)), 2)
        headings = heading / np.linalg.norm(heading) + rng.normal(0, habit.wander, (count, len(start))).cumsum(axis=0)
        headings /= np.linalg.norm(headings, axis=1, keepdims=True)
        points = start + headings.cumsum(axis=0)
        branches.append((points, parent, generation))
        if generation < habit.depth and (generation < 2 or rng.random() < 0.8):
            aside = rng.normal(size=len(start))
            aside -= (aside @ headings[-1]) * headings[-1]
            aside *= habit.fork / np.linalg.norm(aside)
            pending += [
                (points[-1], headings[-1] + side * aside, len(branches) - 1, generation + 1) for side in (-1, 1)
            ]
    return branches
