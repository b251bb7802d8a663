"""From samples to the blocks of a design: their means, and a contrast's model as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.study.contrasts import Contrast
from morphograph.study.design import Design


def block_means(design: Design, values: Array) -> Array:
    """A row for each block, from a row for each sample. Undefined values are left out of the means."""
    means = values[[block.rows[0] for block in design.blocks]]
    for index, block in enumerate(design.blocks):
        if len(block.rows) > 1:
            means[index] = _mean_of_defined(values[list(block.rows)])
    return means


def within_variances(design: Design, values: Array) -> Array:
    """Each column's variance among the samples of one block, averaged over the blocks where they differ.

    The divisor is n, so that repeating all of a subject's rows changes nothing.
    """
    variances = [np.full(values.shape[1], np.nan)]
    for block in design.blocks:
        if len(block.rows) > 1:
            own = values[list(block.rows)]
            variance = _mean_of_defined((own - _mean_of_defined(own)) ** 2)
            variances.append(np.where(np.fmax.reduce(own) > np.fmin.reduce(own), variance, np.nan))
    return _mean_of_defined(np.array(variances))


def _mean_of_defined(values: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0, dtype=float) / np.isfinite(values).sum(axis=0)


def subject_means(design: Design, features: pd.DataFrame) -> pd.DataFrame:
    """A row for each subject in each condition: subject, group, n, and the mean of every feature.

    `features` has the design's samples as its rows, in order. Exact copies count once, as in the tests.
    """
    keys = {"subject": design.subjects, "group": design.groups}
    keys |= {variable.name: variable.values for variable in (design.predictor, design.interaction) if variable}
    rows = design.counted
    conditions = pd.DataFrame(keys).iloc[list(rows)]
    numbers = features.reset_index(drop=True).iloc[list(rows)]
    numbers = numbers.rename(columns={name: f"feature_{name}" for name in (*keys, "n")})
    grouped = numbers.groupby([conditions[key] for key in keys], dropna=False)
    return pd.concat([grouped.size().rename("n"), grouped.mean()], axis=1).reset_index()


@dataclass(frozen=True)
class Layout:
    """A contrast as arrays with an entry for each of its blocks.

    `levels` are what relabelling moves, the group or the predictor, and `conditions` number the groups and
    categories whose subjects may vary differently. `step` is the change in the term that a standardised effect is
    about: 1 between categories, and one SD of whatever is a quantity.
    """

    blocks: Array
    term: Array
    nuisance: Array
    subjects: Array
    sides: Array
    levels: Array
    conditions: Array
    is_slope: bool
    step: float

    def take(self, keep: Array) -> "Layout":
        """The layout of the blocks under a mask."""
        arrays: dict[str, Any] = {name: part for name, part in vars(self).items() if isinstance(part, np.ndarray)}
        return replace(self, **{name: part[keep] for name, part in arrays.items()})

    def strata(self) -> Array:
        """For each block, a number that is shared by the subjects who were seen in the same conditions."""
        seen = np.zeros((self.subjects.max() + 1, self.conditions.max() + 1), bool)
        seen[self.subjects, self.conditions] = True
        return np.unique(np.packbits(seen, axis=1), axis=0, return_inverse=True)[1][self.subjects]

    def count_subjects(self, side: int) -> int:
        """The subjects with a block on this side."""
        return len(np.unique(self.subjects[self.sides == side]))


def layout_of(design: Design, contrast: Contrast) -> Layout:
    """The arrays of one contrast."""
    blocks = [design.blocks[index] for index in contrast.blocks]
    by_category = bool(design.interaction and design.interaction.levels)
    conditions = [(None if design.predictor else block.level, by_category and block.modifier) for block in blocks]
    columns = [*contrast.factors.values(), *contrast.covariates.values()]
    step = float(np.std([block.level for block in blocks])) if design.predictor else 1.0
    if contrast.is_interaction and not by_category:
        step *= float(np.std([block.modifier for block in blocks]))
    return Layout(
        blocks=np.array(contrast.blocks, int),
        term=np.array(contrast.term, float),
        nuisance=np.array(columns, float).reshape(len(columns), len(blocks)).T,
        subjects=_numbered([block.subject for block in blocks]),
        sides=np.array(contrast.sides, int),
        levels=_numbered([block.level for block in blocks]),
        conditions=_numbered(conditions),
        is_slope=design.predictor is not None,
        step=step,
    )


def _numbered(items: Sequence[object]) -> Array:
    """Equal items get equal numbers, in order of first appearance."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(item, len(numbers)) for item in items], int)
