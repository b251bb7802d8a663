"""One contrast, estimated in every column. Columns that are defined in the same blocks share a model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from morphograph.arrays import Array
from morphograph.stats import repeated
from morphograph.stats.blocks import Layout
from morphograph.stats.linear import Estimates, LinearModel
from morphograph.stats.moderation import Prior, fit_prior
from morphograph.stats.relabelling import Relabelling
from morphograph.stats.variances import riskier_scales
from morphograph.study.contrasts import MIN_SUBJECTS, SIDE_A, SIDE_B

CONFIDENCE = 0.95
# With fewer relabellings or subjects than these, the relabelled t is too coarse to judge a far tail by.
MIN_RELABELLINGS, MIN_RELABELLED_SUBJECTS = 100, 8
# Columns are fitted so many at a time, to bound the memory. A spread of so many says how the two sides vary.
COLUMN_BLOCK, SCALE_COLUMNS = 8192, 4096
TOO_FEW, NO_ERROR = "defined in too few subjects", "does not vary between subjects"
MODERATED = "variance moderated"
NUMBERS = ("estimate", "ci_low", "ci_high", "t", "df", "p", "hedges_g", "n_a", "n_b", "mean_a", "mean_b")


@dataclass
class Fit:
    """The model of some columns. `relabellings` counts the distinct ones, and is 0 if the subjects are too few.

    With a `ratio`, `model` is for values that are `decorrelated` by it. Without one it is the same as `plain`.
    """

    columns: Array
    layout: Layout
    model: LinearModel
    plain: LinearModel
    relabelling: Relabelling
    relabellings: float
    scales: Array | None = None
    ratio: float = 0

    def in_blocks(self) -> list[Array]:
        """The columns in parts that bound the memory."""
        return np.array_split(self.columns, len(self.columns) // COLUMN_BLOCK + 1)

    def values(self, means: Array, columns: Array) -> Array:
        """What the model sees."""
        observed = self.observed(means, columns)
        return repeated.decorrelated(self.layout.subjects, observed, self.ratio) if self.ratio else observed

    def observed(self, means: Array, columns: Array) -> Array:
        """The means of the layout's blocks, without a copy where that is all of them."""
        if len(self.layout.blocks) == len(means) and len(columns) == means.shape[1]:
            return means
        return means[np.ix_(self.layout.blocks, columns)]


class Fitted(NamedTuple):
    """`numbers` and `notes` have an entry for every column; `fits` cover the tested ones.

    `cautious_p` has the fewer of the estimated and the design's degrees of freedom. The estimated ones come out too
    many when a small group happens to agree, which matters only in the far tail that corrections look at.
    """

    numbers: dict[str, Array]
    notes: Array
    cautious_p: Array
    fits: list[Fit]


def two_sided_p(t: Array, freedom: Array | float) -> Array:
    """Of Student's t."""
    return 2 * stdtr(freedom, -np.abs(t))


def fit_contrast(layout: Layout, means: Array, usable: Array, units: Array, families: Array) -> Fitted:
    """`means` has a row for each block of the design. Columns that are not `usable` stay NaN.

    `units` are variances, one for each column, in which the columns' errors can be compared and so moderated. NaN
    keeps a column out of that. Columns with a negative number in `families` have no say in what columns share.
    """
    count, counted = means.shape[1], families >= 0
    fitted = Fitted(
        {name: np.full(count, np.nan) for name in NUMBERS}, np.full(count, TOO_FEW, object), np.full(count, np.nan), []
    )
    prior = None
    for defined, columns in _patterns(np.isfinite(means)[layout.blocks], usable, counted):
        own = layout.take(defined)
        if not _describe(fitted, own, means, columns):
            continue
        estimated = [(fit, _estimate(fit, means)) for fit in _fits(own, means, columns, families)]
        for fit, estimates in estimated:
            fitted.numbers["estimate"][fit.columns] = estimates.estimate
        testable = [(fit, estimates) for fit, estimates in estimated if _can_be_tested(fit)]
        is_small = any(fit.relabellings < MIN_RELABELLINGS for fit, _ in testable)
        if is_small and not fitted.fits:  # the prior is that of the first pattern, which most columns have
            prior = _prior(testable, means, np.where(counted, units, np.nan))
        for fit, estimates in testable:
            _test(fitted, fit, estimates, prior if is_small else None, units[fit.columns])
    return fitted


def _patterns(defined: Array, usable: Array, counted: Array) -> list[tuple[Array, Array]]:
    """Each set of blocks in which some columns are defined, with those columns; the commonest first."""
    complete = defined.all(axis=0) & usable
    patterns = {b"": (np.ones(len(defined), bool), np.flatnonzero(complete).tolist())}
    for column in np.flatnonzero(usable & ~complete).tolist():
        patterns.setdefault(defined[:, column].tobytes(), (defined[:, column], []))[1].append(column)
    found = [(blocks, np.array(columns)) for blocks, columns in patterns.values() if columns]
    return sorted(found, key=lambda pattern: -counted[pattern[1]].sum())


def _describe(fitted: Fitted, layout: Layout, means: Array, columns: Array) -> bool:
    """Fill in each side's subjects and mean. False if a side has no subject."""
    has_both = True
    for side, suffix in ((SIDE_A, "a"),) if layout.is_slope else ((SIDE_A, "a"), (SIDE_B, "b")):
        blocks = layout.blocks[layout.sides == side]
        fitted.numbers[f"n_{suffix}"][columns] = layout.count_subjects(side)
        if len(blocks):
            own = means[blocks] if len(columns) == means.shape[1] else means[np.ix_(blocks, columns)]
            fitted.numbers[f"mean_{suffix}"][columns] = own.mean(axis=0, dtype=float)
        has_both &= len(blocks) > 0
    return has_both


def _fits(layout: Layout, means: Array, columns: Array, families: Array) -> Iterator[Fit]:
    """The columns in sets that share a model and a family; none if the term cannot be estimated."""
    plain = LinearModel(layout.term, layout.nuisance, layout.subjects, layout.strata())
    if not plain.is_estimable:
        return
    relabelling = Relabelling(layout.subjects, layout.sides, layout.levels)
    relabellings = relabelling.distinct(layout.term) if relabelling.subjects >= MIN_RELABELLED_SUBJECTS else 0
    family_of = families.clip(min=0)
    for fit in _weighted_for_gaps(Fit(columns, layout, plain, plain, relabelling, relabellings), means):
        # Each family judges for itself how the sides vary, or other features would decide a primary one's q.
        for family in np.unique(family_of[fit.columns]):
            own = fit.columns[family_of[fit.columns] == family]
            yield replace(fit, columns=own, scales=_scales(fit, means, own[families[own] >= 0]))


def _weighted_for_gaps(fit: Fit, means: Array) -> list[Fit]:
    """The fit itself, or one for each ratio of variances where repeated measures have gaps."""
    layout = repeated.with_attendance(fit.layout)
    if not repeated.subjects_leak(fit.layout, fit.model) or not repeated.decorrelated_model(layout, 1).is_estimable:
        return [fit]
    ratios = np.concatenate([repeated.variance_ratios(layout, fit.observed(means, part)) for part in fit.in_blocks()])
    return [
        replace(
            fit, columns=fit.columns[ratios == ratio], model=repeated.decorrelated_model(layout, ratio), ratio=ratio
        )
        for ratio in np.unique(ratios)
    ]


def _scales(fit: Fit, means: Array, columns: Array) -> Array | None:
    if not fit.relabelling.is_between_subjects:
        return None
    spread = fit.values(means, columns[:: len(columns) // SCALE_COLUMNS + 1]).astype(float)
    return riskier_scales(fit.model, fit.model.residuals(spread), fit.layout.sides)


def _estimate(fit: Fit, means: Array) -> Estimates:
    parts = []
    for columns in fit.in_blocks():
        found = fit.model.fit(fit.values(means, columns).astype(float))
        if fit.ratio:  # the SD between subjects is that of the values as they are
            found = found._replace(residual_sd=fit.plain.fit(fit.observed(means, columns).astype(float)).residual_sd)
        parts.append(found)
    return Estimates(*map(np.concatenate, zip(*parts, strict=True)))


def _can_be_tested(fit: Fit) -> bool:
    sides = (SIDE_A,) if fit.layout.is_slope else (SIDE_A, SIDE_B)
    return all(fit.layout.count_subjects(side) >= MIN_SUBJECTS for side in sides) and fit.model.has_error_estimate


def _design_variance(model: LinearModel) -> float:
    """The estimate's variance if every block had variance 1."""
    return float(model.weights @ model.weights)


def _prior(estimated: list[tuple[Fit, Estimates]], means: Array, units: Array) -> Prior | None:
    variances, scores, freedoms = [], [], []
    for fit, estimates in estimated:
        model = fit.model
        relative = estimates.variance / _design_variance(model) / units[fit.columns]
        known = relative > 0
        residuals = model.residuals(fit.values(means, fit.columns[known]))
        variances.append(relative[known])
        scores.append(model.by_subject(model.adjusted[:, None] * residuals))
        freedoms.append(model.design_freedom(fit.scales))
    largest = np.argmax([len(own) for own in variances])
    return fit_prior(np.concatenate(variances), freedoms[largest], np.hstack(scores))


def _test(fitted: Fitted, fit: Fit, estimates: Estimates, prior: Prior | None, units: Array) -> None:
    estimate, variance, freedom, residual_sd = estimates
    design_freedom = fit.model.design_freedom(fit.scales)
    cautious_freedom = np.minimum(freedom, design_freedom)
    notes = np.where(np.isfinite(variance), "", NO_ERROR).astype(object)
    if prior:
        unit = units * _design_variance(fit.model)
        moderated, total = prior.moderated(variance / unit, design_freedom)
        is_moderated = np.isfinite(moderated)
        variance = np.where(is_moderated, moderated * unit, variance)
        freedom, cautious_freedom = (np.where(is_moderated, total, own) for own in (freedom, cautious_freedom))
        notes[is_moderated] = MODERATED
    error = np.sqrt(variance)
    t, half_width = estimate / error, stdtrit(freedom, (1 + CONFIDENCE) / 2) * error
    found = {"ci_low": estimate - half_width, "ci_high": estimate + half_width, "t": t, "df": freedom}
    residual_sd = np.where(np.isfinite(t), residual_sd, np.nan)
    found |= {"p": two_sided_p(t, freedom), "hedges_g": _standardised(fit, estimate, residual_sd)}
    for name, values in found.items():
        fitted.numbers[name][fit.columns] = values
    fitted.notes[fit.columns] = notes
    fitted.cautious_p[fit.columns] = two_sided_p(t, cautious_freedom)
    fit.columns = fit.columns[np.isfinite(t)]
    fitted.fits.append(fit)


def _standardised(fit: Fit, estimate: Array, residual_sd: Array) -> Array:
    """In SDs between subjects, with Hedges' correction 1 - 3 / (4 df - 1). A slope is per SD of its predictor."""
    freedom = max(min(fit.plain.residual_freedom, len(fit.plain.starts) - 1), 1)
    return estimate * fit.layout.step / residual_sd * (1 - 3 / (4 * freedom - 1))
