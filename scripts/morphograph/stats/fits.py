"""One contrast, estimated in every column. Columns that are defined in the same blocks share a model."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from morphograph.arrays import Array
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
    """The model of some columns. `relabellings` counts the distinct ones, and is 0 if the subjects are too few."""

    columns: Array
    layout: Layout
    model: LinearModel
    relabelling: Relabelling
    relabellings: float
    scales: Array | None

    def values(self, means: Array, columns: Array) -> Array:
        """The block means that the model sees, without a copy where that is all of them."""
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


def fit_contrast(layout: Layout, means: Array, usable: Array, units: Array, counted: Array) -> Fitted:
    """`means` has a row for each block of the design. Columns that are not `usable` stay NaN.

    `units` are variances, one for each column, in which the columns' errors can be compared and so moderated. NaN
    keeps a column out of that. Only the `counted` columns have a say in what is shared between columns.
    """
    count = means.shape[1]
    fitted = Fitted(
        {name: np.full(count, np.nan) for name in NUMBERS}, np.full(count, TOO_FEW, object), np.full(count, np.nan), []
    )
    prior = None
    for defined, columns in _patterns(np.isfinite(means)[layout.blocks], usable, counted):
        own = layout.take(defined)
        has_both_sides = _describe(fitted, own, means, columns)
        model = LinearModel(own.term, own.nuisance, own.subjects, own.strata()) if has_both_sides else None
        if model is None or not model.is_estimable:
            continue
        fit, estimates = _fit(model, own, means, columns, columns[counted[columns]])
        fitted.numbers["estimate"][columns] = estimates.estimate
        if not _can_be_tested(own, model):
            continue
        is_small = fit.relabellings < MIN_RELABELLINGS
        if is_small and not fitted.fits:  # the prior is that of the first pattern, which most columns have
            prior = _prior(fit, means, estimates, np.where(counted, units, np.nan)[columns])
        _test(fitted, fit, estimates, prior if is_small else None, units[columns])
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
            fitted.numbers[f"mean_{suffix}"][columns] = means[blocks].mean(axis=0, dtype=float)[columns]
        has_both &= len(blocks) > 0
    return has_both


def _fit(model: LinearModel, layout: Layout, means: Array, columns: Array, counted: Array) -> tuple[Fit, Estimates]:
    relabelling = Relabelling(layout.subjects, layout.sides, layout.levels)
    relabellings = relabelling.distinct(layout.term) if relabelling.subjects >= MIN_RELABELLED_SUBJECTS else 0
    fit = Fit(columns, layout, model, relabelling, relabellings, None)
    parts = np.array_split(columns, len(columns) // COLUMN_BLOCK + 1)
    estimates = [model.fit(fit.values(means, part).astype(float)) for part in parts]
    if relabelling.is_between_subjects:
        spread = fit.values(means, counted[:: len(counted) // SCALE_COLUMNS + 1]).astype(float)
        fit.scales = riskier_scales(model, model.residuals(spread), layout.sides)
    return fit, Estimates(*map(np.concatenate, zip(*estimates, strict=True)))


def _can_be_tested(layout: Layout, model: LinearModel) -> bool:
    sides = (SIDE_A,) if layout.is_slope else (SIDE_A, SIDE_B)
    return all(layout.count_subjects(side) >= MIN_SUBJECTS for side in sides) and model.has_error_estimate


def _design_variance(model: LinearModel) -> float:
    """The estimate's variance if every block had variance 1."""
    return float(model.weights @ model.weights)


def _prior(fit: Fit, means: Array, estimates: Estimates, units: Array) -> Prior | None:
    relative = estimates.variance / _design_variance(fit.model) / units
    known = relative > 0
    model = fit.model
    scores = model.by_subject(model.adjusted[:, None] * model.residuals(fit.values(means, fit.columns[known])))
    return fit_prior(relative[known], model.design_freedom(fit.scales), scores)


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
    freedom = max(min(fit.model.residual_freedom, len(fit.model.starts) - 1), 1)
    return estimate * fit.layout.step / residual_sd * (1 - 3 / (4 * freedom - 1))
