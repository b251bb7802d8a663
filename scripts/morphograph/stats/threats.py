"""Findings that may come from how samples were acquired, or from a column of the sheet that the model lacks.

All is judged on the means of subjects, as the effects are.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.config.definitions import OTHER, describe, family_of
from morphograph.errors import counted, listing
from morphograph.stats.adjustment import Baseline, Explained, Gaps, Regression, association
from morphograph.stats.blocks import Layout, block_means, layout_of
from morphograph.stats.corrections import benjamini_hochberg
from morphograph.stats.linear import with_intercept
from morphograph.stats.suspects import Suspect, find_suspects, is_measurement, name_in_sheet, rows_of
from morphograph.study.contrasts import ELSEWHERE, Contrast, contrasts_of, difference
from morphograph.study.design import Design
from morphograph.study.flags import MIN_RADIUS, figure

FINDING_COLUMNS = ["contrast", "feature", "column", "adjusted", "threat"]
COHORT_COLUMNS = ["column", "goes_with", "explained", "n_features", "families", "n_findings", "threat"]
# The rate at which an unrelated column is taken to go with some contrast, or to touch some feature.
FALSE_ALARMS = 0.01
# A column goes with a contrast if it explains this share of its term, and cannot be told from it at that.
GOES_WITH, INSEPARABLE = 0.1, 0.9
# A column may touch a feature, go with a contrast, or both. Adjusting for it must then move the estimate by this share
# of itself, and by so many standard errors.
MOVED_IF_EITHER, MOVED_IF_BOTH = 0.2, 0.1
MOVED_ERRORS = 0.5
# This share of the features' variation between subjects is worth a word even where no finding suffers.
MUCH_VARIATION = 0.05
SIGNIFICANT = 0.05
NAMED = 3
REMEDY = "To check, see 'Adjusting for a column' in docs/checks.md."


class Threats(NamedTuple):
    """`findings` has a row for each contrast and feature at risk, and `cohort` one for each column worth a word."""

    findings: pd.DataFrame
    cohort: pd.DataFrame


class _Judged(NamedTuple):
    """A suspect with a row for each block, what it explains of each feature, and the features that it is shown to."""

    suspect: Suspect
    columns: Array
    explained: Explained
    touches: Array


class _Link(NamedTuple):
    """How a suspect stands to one contrast."""

    goes_with: bool
    is_inseparable: bool


def find_threats(
    qc: pd.DataFrame, features: pd.DataFrame, design: Design, effects: pd.DataFrame, feature_set: str | None = None
) -> Threats:
    """`features` has the design's samples as its rows, in order, and `effects` is the table of its `feature_tests`.

    An estimate is at risk if a column touches the feature or goes with the contrast, and adjusting for it moves the
    estimate, unless that only strengthens a finding. So is any finding whose contrast cannot be told from a column.
    """
    values = features.to_numpy(float, na_value=np.nan)
    values = np.where(np.isfinite(values), values, np.nan)
    suspects = _outside_model(qc, design, values) if design.blocks and len(effects) else []
    if not suspects:
        return Threats(pd.DataFrame(columns=FINDING_COLUMNS), pd.DataFrame(columns=COHORT_COLUMNS))
    names = [str(name) for name in features.columns]
    families = np.array([family_of(name, feature_set) for name in names])
    contrasts, means = contrasts_of(design), block_means(design, values)
    judged = list(_judge(suspects, means, design, contrasts[-1]))
    found: list[tuple[Any, ...]] = []
    partners: dict[str, list[str]] = {suspect.column: [] for suspect in suspects}
    by_contrast = dict(iter(effects.groupby("contrast")))
    for contrast in contrasts:
        estimates = _Estimates(design, contrast, means, by_contrast[contrast.name].set_index("feature").loc[names])
        for own in judged:
            link = estimates.link(own, FALSE_ALARMS / len(contrasts))
            if link.goes_with:
                partners[own.suspect.column].append(contrast.name)
            found += estimates.at_risk(own, link, _within_reach(own.suspect, families))
    at_risk = pd.DataFrame(found, columns=[*FINDING_COLUMNS, "weight", "is_finding"])
    threatened = at_risk[at_risk["is_finding"].astype(bool)].merge(effects[["contrast", "feature", "p"]])
    threatened = threatened.sort_values("p", kind="stable").drop_duplicates(["column", "feature"])
    titles: dict[str, list[str]] = {suspect.column: [] for suspect in suspects}
    for row in threatened.itertuples():
        titles[row.column].append(describe(row.feature, feature_set).title)
    rows = [
        _cohort_row(own, partners[own.suspect.column], families, titles[own.suspect.column], design) for own in judged
    ]
    cohort = pd.DataFrame(filter(None, rows), columns=COHORT_COLUMNS)
    gravest = at_risk.sort_values("weight", ascending=False, kind="stable").drop_duplicates(["contrast", "feature"])
    return Threats(
        gravest.sort_index()[FINDING_COLUMNS].reset_index(drop=True),
        cohort.sort_values(["n_findings", "explained"], ascending=False, kind="stable", ignore_index=True),
    )


def _outside_model(qc: pd.DataFrame, design: Design, values: Array) -> list[Suspect]:
    modelled = {variable.name for variable in (design.predictor, design.interaction, *design.covariates) if variable}
    return [
        suspect
        for suspect in find_suspects(rows_of(qc, design), design)
        if name_in_sheet(suspect.column) not in modelled and not is_measurement(suspect, values)
    ]


def _within_reach(suspect: Suspect, families: Array) -> Array:
    """The features that a suspect may threaten without being shown to touch them."""
    return np.isin(families, ["calibre", OTHER]) | (suspect.column != MIN_RADIUS)


def _whole_model(design: Design, contrast: Contrast) -> Layout:
    """With every group in it, as when a covariate is added: all groups tell what a column does."""
    stands_alone = len(contrast.blocks) < len(design.blocks)
    return layout_of(
        design, difference(design, contrast.group_a, contrast.group_b, False) if stands_alone else contrast
    )


def _judge(suspects: list[Suspect], means: Array, design: Design, fullest: Contrast) -> Iterator[_Judged]:
    """A column that changes within subjects is judged there, where their own levels do not hide what it does."""
    layout = _whole_model(design, fullest)
    model, n_subjects = np.column_stack([layout.term, layout.nuisance]), layout.subjects.max() + 1

    def within_subjects(values: Array) -> Array:
        return values - pd.DataFrame(values).groupby(layout.subjects).transform("mean").to_numpy()

    between = within = Baseline(means, model, n_subjects / len(means))
    if has_repeats := len(means) > n_subjects:
        within = Baseline(within_subjects(means), within_subjects(model), (len(means) - n_subjects + 1) / len(means))
    for suspect in suspects:
        columns = block_means(design, suspect.model_columns())
        explained = between.explained_by(columns)
        if has_repeats and 2 * within_subjects(columns).var(axis=0).sum() > columns.var(axis=0).sum():
            centred = within.explained_by(within_subjects(columns))
            explained = centred._replace(share=explained.share)
        yield _Judged(suspect, columns, explained, benjamini_hochberg(explained.p) <= FALSE_ALARMS)


class _Estimates:
    """One contrast, with its effects in the order of the features."""

    def __init__(self, design: Design, contrast: Contrast, means: Array, effects: pd.DataFrame) -> None:
        self.design, self.contrast, self.means, self.names = design, contrast, means, effects.index
        self.layout = layout_of(design, contrast)
        self.estimates, t, p, q = (effects[name].to_numpy(float) for name in ("estimate", "t", "p", "q"))
        self.errors = np.abs(self.estimates / np.where(t != 0, t, np.nan))
        self.is_claimed, self.is_finding = p < SIGNIFICANT, q < SIGNIFICANT

    def link(self, judged: _Judged, level: float) -> _Link:
        """Whether the suspect goes with the term in the two groups, and whether even all groups cannot part them."""
        sides = self.layout.take(self.layout.sides != ELSEWHERE)
        if not len(sides.blocks):
            return _Link(False, False)
        share, p = association(sides.term, sides.nuisance, judged.columns[sides.blocks], len(set(sides.subjects)))
        if not (share >= GOES_WITH and p <= level):
            return _Link(False, False)
        whole = _whole_model(self.design, self.contrast)
        return _Link(True, association(whole.term, whole.nuisance, judged.columns, len(whole.term))[0] >= INSEPARABLE)

    def at_risk(self, judged: _Judged, link: _Link, within_reach: Array) -> Iterator[tuple[Any, ...]]:
        """The rows of `findings`, each with a weight and whether it is a finding."""
        exposed = self.is_claimed & within_reach & link.goes_with
        chosen = np.flatnonzero(exposed | (judged.touches & (not link.is_inseparable)))
        if not len(chosen):
            return
        estimates = self.estimates[chosen]
        adjusted = estimates - self._shifts(judged.explained, chosen)
        share = np.where(judged.touches[chosen] & link.goes_with, MOVED_IF_BOTH, MOVED_IF_EITHER)
        least = np.maximum(share * np.abs(estimates), MOVED_ERRORS * self.errors[chosen])
        is_moved = np.abs(adjusted - estimates) >= least
        is_reinforced = self.is_claimed[chosen] & ((adjusted - estimates) * estimates > 0)
        for index in np.flatnonzero((is_moved & ~is_reinforced) | link.is_inseparable):
            feature, after = chosen[index], np.nan if link.is_inseparable else adjusted[index]
            weight = np.inf if link.is_inseparable else judged.explained.partial[feature]
            sentence = self._sentence(judged.suspect.title, link, estimates[index], after)
            keys = self.contrast.name, self.names[feature], judged.suspect.column
            yield *keys, after, sentence, weight, self.is_finding[feature]

    def _shifts(self, explained: Explained, chosen: Array) -> Array:
        """How much of each estimate is the suspect's: the same contrast, taken of what it adds to the feature."""
        blocks, nuisance = self.layout.blocks, with_intercept(self.layout.nuisance)
        means = self.means[np.ix_(blocks, chosen)]
        added = np.where(np.isfinite(means), explained.columns[blocks] @ explained.coefficients[:, chosen], 0)
        length = np.linalg.norm(centred := self.layout.term - self.layout.term.mean())
        if not length:
            return np.full(len(chosen), np.nan)
        return Regression(np.column_stack([centred / length, nuisance]), Gaps.of(means)).fit(added)[0][0] / length

    def _sentence(self, title: str, link: _Link, estimate: float, adjusted: float) -> str:
        if link.is_inseparable:
            return f"This cannot be told from an effect of {title}, which goes with {_effect(self.design)}."
        cause = f", which goes with {_effect(self.design)}" if link.goes_with else ""
        return f"Adjusted for {title}{cause}, the estimate goes from {figure(estimate)} to {figure(adjusted)}."


def _effect(design: Design) -> str:
    return f"'{design.predictor.name}'" if design.predictor else "the groups"


def _cohort_row(
    judged: _Judged, partners: list[str], families: Array, at_risk: list[str], design: Design
) -> tuple[Any, ...] | None:
    """`at_risk` has the titles of the features in which the suspect threatens a finding, the clearest first."""
    shares = judged.explained.share[np.isfinite(judged.explained.share)]
    explained = max(float(shares.mean()), 0) if len(shares) else np.nan
    touched = [family for family, _ in Counter(sorted(families[judged.touches].tolist())).most_common()]
    if not (partners or at_risk or (touched and explained >= MUCH_VARIATION)):
        return None
    clauses, n_touched = [], int(judged.touches.sum())
    if partners:
        which = f" ({listing(partners, NAMED)})" if len(design.pairs) > 1 or design.interaction else ""
        clauses.append(f"goes with {_effect(design)}{which}")
    if touched:
        named = [family for family in touched if family != OTHER]
        where = f", most in {', '.join(named[:NAMED])}" if named else ""
        # A small share of all variation can be much of a few features'.
        clauses.append(
            f"explains {explained:.0%} of the variation between subjects{where}"
            if explained >= MUCH_VARIATION
            else f"is linked to {counted(n_touched, 'feature')}"
        )
    title = judged.suspect.title
    sentence = f"{title[0].upper()}{title[1:]} {' and '.join(clauses)}. {_consequence(at_risk)}"
    return judged.suspect.column, "; ".join(partners), explained, n_touched, " ".join(touched), len(at_risk), sentence


def _consequence(at_risk: list[str]) -> str:
    if not at_risk:
        return "No finding was shown to depend on it."
    features, named = counted(len(at_risk), "feature"), listing((f"'{title}'" for title in at_risk), NAMED)
    return f"It could account for the effect in {features} with q < {SIGNIFICANT}: {named}. {REMEDY}"
