"""The first screen of a cohort: the design, the verdict and the leading effects."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from morphograph.errors import counted, listing
from morphograph.report import classification, study
from morphograph.report.graphs.cohort import CohortView
from morphograph.report.page import Finding, Page, to_feature
from morphograph.report.results import ALPHA, UNNAMED_UNIT
from morphograph.report.style import UNLABELLED
from morphograph.report.wording import (
    MAX_SPELT_OUT,
    Comparison,
    among_named,
    in_words,
    interval,
    lower_first,
    one_against_other,
    p_digits,
    p_text,
    sentence_case,
    verdict,
    with_unit,
)
from morphograph.stats.fits import MODERATED
from morphograph.stats.verdict import CURVES, DISTANCE, FEATURES, SUBTYPES
from morphograph.study.contrasts import MIN_SUBJECTS

MUCH_EXPLAINED = 0.1
CROPPED = "Each image has a frame of its own size, so this depends on how they were cropped."
_SEARCHED = {CURVES: "Sholl curves", DISTANCE: "group distances", SUBTYPES: "subtype shares"}


def add(page: Page, cohort: CohortView) -> None:
    """Fill the first screen."""
    page.design, page.verdict = _design(cohort), _verdict(cohort)
    if cohort.tested.empty:
        return
    cautions = study.confounders(cohort.design)
    for row in cohort.leading.itertuples():
        threats = [cautions.pop(row.contrast, ""), row.threat, CROPPED if row.feature in cohort.of_the_crop else ""]
        page.findings.append(
            Finding(_sentence(cohort, row) + _elsewhere(cohort, row), list(filter(None, threats)), to_feature(row))
        )
    page.findings += map(Finding, [*_beyond_features(cohort), *_further_named(cohort)])
    if not page.findings:
        row = next(cohort.tested.itertuples())
        nearest = _uncorrected(cohort, row) if _excludes_zero(row) else _unshown(cohort, row)
        page.findings.append(Finding(f"Nearest to a finding: {nearest}", link=to_feature(row)))
    page.notices[:0] = [*cautions.values(), *_moderation(cohort), *_threats(cohort)]


def _design(cohort: CohortView) -> str:
    results, design = cohort.results, cohort.design
    sentence = counted(len(design), results.noun[:-1])
    if design.subject_column:
        sentence += f" from {len(set(design.subjects)):,} {results.independent}"
    if results.groups and not design.predictor:
        sizes = (f"{group or UNLABELLED} ({design.groups.count(group):,})" for group in results.ordered(design.groups))
        sentence += f" in {counted(len(results.groups), 'group')}: {listing(sizes, 8)}"
    sentences = [f"{sentence}."]
    if design.has_contrast:
        sentences += [study.subject_sentence(results), study.design_sentence(design)]
    if results.unit == UNNAMED_UNIT:
        sentences.append("The files name no unit of length; `unit` gives it.")
    return " ".join(filter(None, sentences))


def _verdict(cohort: CohortView) -> str:
    results = cohort.results
    if not results.has("verdict") and results.settings.analysing.classify.train_on:
        return classification.transfer_verdict(results)
    if not results.has("verdict"):
        why = (
            "`analyses` leaves out `compare`"
            if cohort.design.has_contrast
            else "that needs two groups or a `predictor`"
        )
        return f"{counted(len(cohort.set_of), 'feature')} measured. Nothing was compared: {why}."
    if cohort.tested.empty:
        return (
            f"Nothing could be tested: that needs {MIN_SUBJECTS} {results.independent} on each side, and values or "
            "paired differences that are not all the same."
        )
    tests = results.table("verdict")
    features = counted(cohort.tested["feature"].nunique(), "distinct feature")
    levels = f" at {len(results.levels)} levels" if len(results.levels) > 1 else ""
    searched = [features + levels, *(words for name, words in _SEARCHED.items() if (tests["analysis"] == name).any())]
    answer = verdict(tests.groupby("contrast")["p_study"].min(), cohort.comparisons, in_words(searched), ALPHA)
    return answer + among_named(cohort.tested, ALPHA)


def _figures(cohort: CohortView, row: Any, comparison: Comparison) -> str:
    """The estimate with its interval, its subjects and its p."""
    name = "slope" if comparison.predictor and not comparison.modifier else "difference"
    name = f"adjusted {name}" if cohort.design.covariates else name
    size = with_unit(row.estimate, cohort.unit(row.feature))
    if name.endswith("slope"):
        size += f" for each unit of {comparison.predictor}"
    subjects = comparison.subjects(row, cohort.results.independent)
    return f"{name} {size}, {interval(row.ci_low, row.ci_high)}; {subjects}; {_corrected_p(row)}"


def _corrected_p(row: Any) -> str:
    among = f" for the whole study, {p_digits(row.p_fwe)} among those named" if row.primary else ""
    return p_text(row.p_study) + among


def _means(cohort: CohortView, row: Any, comparison: Comparison) -> str:
    if comparison.predictor or comparison.modifier:
        return ""
    return f": {one_against_other(row.mean_b, row.mean_a, cohort.unit(row.feature))}"


def _sentence(cohort: CohortView, row: Any) -> str:
    if not row.primary:
        claim = _claim(cohort, row)
        if len(cohort.named):
            return f"Not named in advance: {claim}"
        # A group's name keeps its case.
        comparison = cohort.comparisons[row.contrast]
        return sentence_case(claim) if comparison.predictor or comparison.modifier else claim
    if row.p_study < ALPHA:
        return f"Named in advance: {_claim(cohort, row)}"
    if row.p_fwe < ALPHA:
        return (
            f"Counting only what was named in advance: {_claim(cohort, row)} "
            "It did not survive correction for the whole study."
        )
    if _excludes_zero(row):
        return f"Named in advance: {_uncorrected(cohort, row)}"
    return f"Named in advance: no effect was shown in {_unshown(cohort, row)}"


def _claim(cohort: CohortView, row: Any) -> str:
    comparison, definition, noun = cohort.comparisons[row.contrast], cohort.definition(row.feature), cohort.results.noun
    more = definition.higher if row.estimate > 0 else definition.lower
    if comparison.modifier:
        claim = comparison.says(lower_first(definition.title), "", "higher" if row.estimate > 0 else "lower")
    elif comparison.predictor:
        claim = f"{noun} with higher {comparison.predictor} have {more}"
    else:
        b, a = comparison.groups
        claim = f"{b} {noun} have {more} than {a} {noun}"
    return f"{claim}{_means(cohort, row, comparison)} ({_figures(cohort, row, comparison)})."


def _elsewhere(cohort: CohortView, row: Any) -> str:
    """The feature's other findings, which get no sentence of their own, with a space before them."""
    tests = cohort.tested[(cohort.tested["feature"] == row.feature) & (cohort.tested["contrast"] != row.contrast)]
    tests = tests[cohort.asks_the_same(tests, row.contrast)]
    own = tests[tests.index.isin(cohort.found.index)]
    if own.empty:
        return f" This is its clearest of {len(tests) + 1:,} comparisons." if row.primary and len(tests) else ""
    if len(own) >= MAX_SPELT_OUT:
        return f" It also differs in {len(own):,} other comparisons."
    unit = cohort.unit(row.feature)
    others = [
        f"{cohort.comparisons[other.contrast].title} ({with_unit(other.estimate, unit)}; "
        f"{p_text(other.p_study) if other.p_study < ALPHA else _corrected_p(other)})"
        for other in own.itertuples()
    ]
    return f" It also differs for {in_words(others)}."


def _excludes_zero(row: Any) -> bool:
    return bool(row.ci_low > 0 or row.ci_high < 0)


def _unshown(cohort: CohortView, row: Any, remark: str = "") -> str:
    comparison, title = cohort.comparisons[row.contrast], lower_first(cohort.definition(row.feature).title)
    return (
        f"{title}, {comparison.title}{remark}{_means(cohort, row, comparison)} ({_figures(cohort, row, comparison)})."
    )


def _uncorrected(cohort: CohortView, row: Any) -> str:
    change = "an increase" if row.estimate > 0 else "a decrease"
    change = "a difference" if cohort.comparisons[row.contrast].modifier else change
    return f"{change} was seen in {_unshown(cohort, row, ', but did not survive correction')}"


def _further_named(cohort: CohortView) -> list[str]:
    """The outcomes that the first screen has no room for, as when a whole family was named."""
    rest = set(cohort.named["feature"]) - set(cohort.leading["feature"])
    text = (
        f"Also named in advance: {counted(len(rest), 'more feature')}, with an effect in "
        f"{len(rest & set(cohort.found['feature'])) or 'none'}. The table under Effects has each."
    )
    return [text] * bool(rest)


def _beyond_features(cohort: CohortView) -> Iterator[str]:
    """What the verdict rests on, in the comparisons where no feature of the whole graphs shows it."""
    tests = cohort.results.table("verdict").sort_values("p_study", kind="stable").drop_duplicates("contrast")
    tests = tests[tests["p_study"] < ALPHA].head(MAX_SPELT_OUT)
    by_features = cohort.found.loc[cohort.found["p_study"] < ALPHA, "contrast"]
    for test in tests[~tests["contrast"].isin(by_features)].itertuples():
        what = {
            FEATURES: f"{lower_first(cohort.definition(str(test.feature)).title)} at the reduced level {test.level}",
            CURVES: f"the Sholl curve ({test.feature})",
            DISTANCE: "the distributions of all features together (MD), which may differ in spread alone",
            SUBTYPES: f"the share of {str(test.feature).replace('_', ' ')}",
        }
        yield (
            f"For {cohort.comparisons[test.contrast].title}, no single feature shows it: the effect is in "
            f"{what[test.analysis]} ({p_text(test.p_study)})."
        )


def _moderation(cohort: CohortView) -> list[str]:
    is_moderated = cohort.tested["note"].str.contains(MODERATED).any()
    text = (
        f"With so few {cohort.results.independent}, each interval and p borrows from how much the other features vary "
        "(moderated variances). A plain t-test of one feature will differ."
    )
    return [text] * bool(is_moderated)


def _threats(cohort: CohortView) -> list[str]:
    """The gravest column that goes with the groups or explains much."""
    threats: pd.DataFrame = cohort.results.table("threats", "full")
    threats = threats[(threats["goes_with"] != "") | (threats["explained"] >= MUCH_EXPLAINED)]
    return threats.sort_values("n_findings", ascending=False, kind="stable")["threat"].head(1).tolist()
