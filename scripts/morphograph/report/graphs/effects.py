"""The findings and the section on the effect in each feature."""

from typing import Any

import pandas as pd

from morphograph.errors import counted, listing
from morphograph.report import study
from morphograph.report.graphs import effect_charts
from morphograph.report.page import Page, cell_text
from morphograph.report.results import ALPHA, Results
from morphograph.study.contrasts import MIN_SUBJECTS

# With more contrasts than this, one finding speaks for all.
MAX_SPELT_OUT, TABLE_ROWS, PANELS = 6, 20, 8
NAMED_FEATURES = 3
COLUMNS = {
    "feature": "Feature",
    "contrast": "Contrast",
    "estimate": "Estimate",
    "ci_low": "95% from",
    "ci_high": "to",
    "hedges_g": "g",
    "n_a": "n A",
    "n_b": "n B",
    "p": "p",
    "q": "q",
    "p_fwe": "Family-wise p",
}


def strongest_first(differences: pd.DataFrame) -> pd.DataFrame:
    """The tested rows without near-copies: primary features first, and then by q and p."""
    tested = differences[differences["q"].notna() & (differences["same_as"] == "")]
    return tested.sort_values(["primary", "q", "p"], ascending=[False, True, True], kind="stable")


def leading_set(differences: pd.DataFrame) -> str:
    """The feature set that the findings rest on: the one with most primary features, or else with most features.

    It is chosen before any result is looked at, so that it is no search.
    """
    sizes = differences.groupby("feature_set", sort=False)["primary"].agg(["sum", "size"])
    return str(sizes.sort_values(["sum", "size"], ascending=False, kind="stable").index[0])


def add(page: Page, results: Results) -> None:
    """Add the findings and the section."""
    differences = results.table("differences", "full")
    if differences.empty:
        return
    name = leading_set(differences)
    own = differences[differences["feature_set"] == name]
    tested = strongest_first(own)
    page.findings += _findings(own, tested, name, results)
    if tested.empty:
        return
    page.section("Effects")
    family = "primary features, or among the others," if tested["primary"].any() else f"'{name}' features,"
    page.text(
        f"An estimate is group B minus group A, or a slope, in the feature's unit; g is the same in SDs between "
        f"{results.independent}, and n counts those. q is the false discovery rate among the {family} within the "
        f"contrast and over all contrasts. Of the {own['feature'].nunique()} features, {tested['feature'].nunique()} "
        "count as tests; the rest are near-copies of those, constant, or defined in too few. The interval and p are "
        "each feature's own, and not corrected."
    )
    shown = list(tested["feature"].unique()[:PANELS])
    page.figure(
        "subject_means",
        effect_charts.subject_means(results.features[name], shown, results),
        f"The features with the clearest effect. Each dot is the mean of one of the {results.independent} in one "
        "condition, and lines join a subject's conditions. The values are not adjusted for covariates.",
    )
    page.figure(
        "effects",
        effect_charts.forest(tested.head(TABLE_ROWS)),
        f"The clearest estimates and their 95% intervals, divided by the SD between {results.independent} as this "
        f"cohort gives it; filled where q < {ALPHA}.",
    )
    columns = COLUMNS | ({"note": "Note"} if tested.head(TABLE_ROWS)["note"].any() else {})
    if results.design.predictor:
        columns = {key: "n" if key == "n_a" else heading for key, heading in columns.items() if key != "n_b"}
    page.table(tested.head(TABLE_ROWS), columns, "The same in the features' units (differences.tsv has all).")


def _findings(own: pd.DataFrame, tested: pd.DataFrame, feature_set: str, results: Results) -> list[str]:
    if tested.empty:
        return [
            f"No feature could be tested: that needs {MIN_SUBJECTS} {results.independent} on each side, who differ."
        ]
    cautions = study.confounders(results.design)
    primary, others = tested[tested["primary"] == 1], tested[tested["primary"] == 0]
    families = (
        [(primary, "primary"), (others, f"other '{feature_set}'")] if len(primary) else [(others, f"'{feature_set}'")]
    )
    findings: list[str] = []
    for rows, kind in families:
        contrasts = list(own["contrast"].unique())
        if len(contrasts) <= MAX_SPELT_OUT and not findings:
            for contrast in contrasts:
                sentence = _of_contrast(rows[rows["contrast"] == contrast], kind, results)
                findings.append(f"{_title(contrast, results)}: {sentence}{cautions.get(contrast, '')}")
        elif len(rows):
            findings.append(_of_all(rows, kind, results) + (next(iter(cautions.values()), "") if not findings else ""))
    return findings


def _title(contrast: str, results: Results) -> str:
    predictor = results.design.predictor
    if predictor and contrast == predictor.name:
        return f"Slope on {contrast}"
    return f"Interaction {contrast}" if results.design.interaction and ") x (" in contrast else contrast


def _of_contrast(rows: pd.DataFrame, kind: str, results: Results) -> str:
    if rows.empty:
        return f"not tested, since that needs {MIN_SUBJECTS} {results.independent} on each side and two in each cell."
    found, features = rows[rows["q"] < ALPHA], counted(len(rows), f"tested {kind} feature")
    if found.empty:
        # A primary feature was chosen beforehand, so its estimate is the answer even without a finding.
        planned = rows[rows["primary"] == 1].head(NAMED_FEATURES).itertuples()
        estimates = "".join(f" For {_in_numbers(row, results)}." for row in planned)
        return f"no effect was shown in {features} (q < {ALPHA}), which does not show that there is none.{estimates}"
    best, *rest = found.head(NAMED_FEATURES).itertuples()
    also = f" Next: {listing(row.feature for row in rest)}." if rest else ""
    return f"an effect in {len(found)} of {features} (q < {ALPHA}). The clearest is {_in_numbers(best, results)}.{also}"


def _of_all(rows: pd.DataFrame, kind: str, results: Results) -> str:
    found, features = rows[rows["q"] < ALPHA], counted(rows["feature"].nunique(), f"tested {kind} feature")
    contrasts = counted(rows["contrast"].nunique(), "contrast")
    if found.empty:
        return f"No effect was shown in {features} over {contrasts} (q < {ALPHA})."
    best = next(found.itertuples())
    return (
        f"An effect in {found['feature'].nunique()} of {features}, in {found['contrast'].nunique()} of {contrasts} "
        f"(q < {ALPHA}). The clearest is, for {best.contrast}, {_in_numbers(best, results)}."
    )


def _in_numbers(row: Any, results: Results) -> str:
    counts = f"{row.n_a:.0f}" if pd.isna(row.n_b) else f"{row.n_b:.0f} against {row.n_a:.0f}"
    sign = "+" if row.estimate > 0 else ""
    return (
        f"{row.feature}: {sign}{cell_text(row.estimate)} (95% interval {cell_text(row.ci_low)} to "
        f"{cell_text(row.ci_high)}; q = {row.q:.2g}; {counts} {results.independent})"
    )
