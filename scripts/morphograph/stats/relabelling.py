"""Relabellings that respect the design. They move whole subjects and whole blocks, never single samples."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import pairwise

import numpy as np

from morphograph.arrays import Array
from morphograph.study.contrasts import ELSEWHERE

# A count beyond this is as good as endless.
_MANY = 1e15


class Relabelling:
    """Blocks are in order of subject. Those on the side ELSEWHERE never trade places within their subject.

    Subjects with equally many blocks trade places. A subject whose blocks differ in `levels` (the group or the
    predictor) also has those shuffled, which for pairs swaps the two conditions.
    """

    def __init__(self, subjects: Array, sides: Array, levels: Array) -> None:
        self.size, self.sides = len(subjects), sides
        edges = [*np.flatnonzero(np.diff(subjects, prepend=-1)).tolist(), len(subjects)]
        inside, level_of = (sides != ELSEWHERE).tolist(), levels.tolist()
        alike: dict[tuple[int, int, bool], list[list[int]]] = {}
        for start, stop in pairwise(edges):
            own = [block for block in range(start, stop) if inside[block]]
            others = [block for block in range(start, stop) if not inside[block]]
            if own:
                varies = len({level_of[block] for block in own}) > 1
                alike.setdefault((len(own), len(others), varies), []).append(own + others)
        # For each set of subjects alike: their blocks as a matrix, and how many of its columns are shuffled.
        self._sets = [(np.array(blocks), count if varies else 0) for (count, _, varies), blocks in alike.items()]
        self.subjects = sum(len(blocks) for blocks, _ in self._sets)
        self.is_between_subjects = not any(shuffled for _, shuffled in self._sets)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """`count` rows, each with the place to which every block's data move."""
        places = np.tile(np.arange(self.size), (count, 1))
        for blocks, shuffled in self._sets:
            moved = blocks[rng.permuted(np.tile(np.arange(len(blocks)), (count, 1)), axis=1)]
            if shuffled:
                moved[:, :, :shuffled] = rng.permuted(moved[:, :, :shuffled], axis=2)
            places[:, blocks] = moved
        return places

    def distinct(self, term: Array) -> float:
        """How many relabellings give different two-sided statistics. No p can be smaller than 1 over this."""
        log_count, is_mirrored = 0.0, True
        mirror = term.max() + term.min() - term
        for blocks, shuffled in self._sets:
            layouts = _layouts(term[blocks], shuffled)
            log_count += _log_orders(layouts)
            log_count += sum(_log_orders(layout[:shuffled]) for layout in layouts) if shuffled else 0
            is_mirrored &= Counter(layouts) == Counter(_layouts(mirror[blocks], shuffled))
        # Where the two sides can trade places, each relabelling has a twin with the opposite sign.
        return max(round(math.exp(min(log_count, math.log(_MANY)))) / (2 if is_mirrored else 1), 1)


def _layouts(values: Array, shuffled: int) -> list[tuple[float, ...]]:
    """Each subject's values, in a form that shuffling does not change."""
    return [(*sorted(row[:shuffled]), *row[shuffled:]) for row in values.tolist()]


def _log_orders(items: Iterable[Hashable]) -> float:
    """The log of the number of distinct orders: n! over the product of the factorials of the repeats."""
    repeats = Counter(items).values()
    return math.lgamma(sum(repeats) + 1) - sum(math.lgamma(count + 1) for count in repeats)
