"""Each sample against the controls: where it lies in their prediction interval, given its covariates.

Without covariates this is Crawford and Howell's test of a single case.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr

from morphograph.arrays import Array
from morphograph.study.design import Design
from morphograph.study.variables import Variable

MIN_FREEDOM = 2
# With no more controls than this, one unusual control shifts what is expected of a whole category.
FEW_CONTROLS = 5
_TINY = 1e-8


class Deviation(NamedTuple):
    """One sample's row of the design, and for each column its distance from what the controls predict, and its t."""

    row: int
    difference: Array
    t: Array
    freedom: int

    @property
    def p(self) -> Array:
        """Two-sided."""
        return 2 * stdtr(self.freedom, -np.abs(self.t))

    @property
    def z(self) -> Array:
        """The normal deviate with the same p, so that few controls do not inflate it."""
        return -np.sign(self.t) * ndtri(np.maximum(self.p / 2, 1e-300))


class Scarce(NamedTuple):
    """A level of a variable that so many `samples` have, and only so many `controls`."""

    variable: str
    level: str
    samples: int
    controls: int


def variables_of(design: Design) -> list[Variable]:
    """What a prediction allows for: every variable of the design but the group."""
    return [variable for variable in (design.predictor, design.interaction, *design.covariates) if variable]


def control_rows(design: Design) -> dict[str, int]:
    """The first sample of each subject of the reference group. A slope has no such group, and every subject serves."""
    reference = None if design.predictor else design.compared[0]
    first: dict[str, int] = {}
    for row in design.tested:
        if reference in (None, design.groups[row]):
            first.setdefault(design.subjects[row], row)
    return first


def deviations(values: Array, design: Design) -> Iterator[Deviation]:
    """`values` has a row for each sample. A subject is never among its own controls.

    A sample is passed over if the controls are too few, or cannot predict it, as when none is from its site.
    """
    regressors, controls = _regressors(design), control_rows(design)
    rows_by_left_out: dict[str | None, list[int]] = {}
    for row in design.tested:
        subject = design.subjects[row]
        rows_by_left_out.setdefault(subject if subject in controls else None, []).append(row)
    for left_out, rows in rows_by_left_out.items():
        others = [row for subject, row in controls.items() if subject != left_out]
        known = regressors[others]
        freedom = len(others) - int(np.linalg.matrix_rank(known)) if others else 0
        if freedom < MIN_FREEDOM:
            continue
        inverse, theirs = np.linalg.pinv(known), values[others].astype(float)
        coefficients = inverse @ theirs
        spread = np.sqrt(np.square(theirs - known @ coefficients).sum(axis=0) / freedom)
        spread[spread <= _TINY * np.abs(theirs[0])] = np.nan
        for row in rows:
            weights = regressors[row] @ inverse
            if np.allclose(weights @ known, regressors[row], atol=1e-6):
                difference = values[row] - regressors[row] @ coefficients
                yield Deviation(row, difference, difference / (spread * np.sqrt(1 + weights @ weights)), freedom)


def family_wise_p(found: list[Deviation], design: Design) -> Iterator[Array]:
    """For each sample, the p of each column, corrected over its columns.

    Bonferroni's rule alone calls one healthy brain in six deviant: some subjects are unusual everywhere, and tails
    are heavy. So a column must also stand out among the other controls' most unusual columns, both by their
    spread and by their count.
    """
    by_row = {deviation.row: deviation for deviation in found if np.isfinite(deviation.t).any()}
    extremes = {
        subject: np.nanmax(_surprise(by_row[row].p)) for subject, row in control_rows(design).items() if row in by_row
    }
    for deviation in found:
        p = deviation.p * np.isfinite(deviation.p).sum()
        others = np.array([value for subject, value in extremes.items() if subject != design.subjects[deviation.row]])
        if len(others) > MIN_FREEDOM:
            spread = max(others.std(ddof=1), _TINY) * np.sqrt(1 + 1 / len(others))
            surprise = _surprise(deviation.p)
            as_unusual = (others[:, None] >= surprise).sum(axis=0) / (len(others) + 1)
            p = np.max([p, stdtr(len(others) - 1, (others.mean() - surprise) / spread), as_unusual], axis=0)
        yield p.clip(max=1)


def scarce_categories(design: Design, rows: Sequence[int]) -> Iterator[Scarce]:
    """The categories of these rows that few controls share. Their predictions err together."""
    for variable in variables_of(design):
        controls = Counter(variable.take(control_rows(design).values()).values)
        for level, count in Counter(variable.take(rows).values).most_common() if variable.levels else ():
            if controls[level] <= FEW_CONTROLS:
                yield Scarce(variable.name, level, count, controls[level])


def outside_controls(design: Design, rows: Sequence[int]) -> dict[str, int]:
    """For each quantity in which some of these rows lie beyond all controls, how many do."""
    counts = {}
    for variable in variables_of(design):
        if not variable.levels:
            known = variable.take(control_rows(design).values()).values
            counts[variable.name] = sum(not min(known) <= value <= max(known) for value in variable.take(rows).values)
    return {name: count for name, count in counts.items() if count}


def _surprise(p: Array) -> Array:
    """log(1 - log p), whose maxima over a subject's columns are roughly normal."""
    return np.log1p(-np.log(p.clip(min=1e-300)))


def _regressors(design: Design) -> Array:
    """A row for each sample: 1, then every variable of the design but the group, at unit scale."""
    columns = [column for own in variables_of(design) for column in own.take(design.tested).columns().values()]
    regressors = np.ones((len(design), 1 + len(columns)))
    for place, column in enumerate(columns, 1):
        regressors[list(design.tested), place] = (np.array(column) - np.mean(column)) / (np.std(column) or 1)
    return regressors
