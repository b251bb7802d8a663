"""The section on the effect in each feature."""

from typing import Any

import pandas as pd

from morphograph.errors import counted, listing
from morphograph.report.browsing import Browser
from morphograph.report.effect_charts import Panel, estimate_caption, forest, subject_plots
from morphograph.report.graphs.cohort import CohortView
from morphograph.report.page import Page, to_feature
from morphograph.report.results import ALPHA

FOREST_ROWS, OF_EACH_FAMILY = 30, 3
COLUMNS = {
    "title": "Feature",
    "comparison": "Comparison",
    "estimate": "Estimate",
    "ci_low": "95% from",
    "ci_high": "to",
    "unit": "Unit",
    "subjects": "Subjects",
    "hedges_g": "g",
    "p": "p",
    "q": "q",
    "p_study": "Corrected p",
}


def add(page: Page, cohort: CohortView, browser: Browser) -> None:
    """Add the section. Without tests it shows the features as they are."""
    if not cohort.set_of:
        return
    if cohort.tested.empty:
        page.section("Features")
        browser.add_explorer(pd.DataFrame(), {}, {})
        return
    tested, results = cohort.tested, cohort.results
    by_study, by_q = (set(tested.loc[tested[name] < ALPHA, "feature"]) for name in ("p_study", "q"))
    show, more = "shows" if len(by_study) == 1 else "show", " more" if by_study else ""
    page.section(
        "Effects",
        f"Of {counted(tested['feature'].nunique(), 'feature')}, {len(by_study):,} {show} an effect after correction "
        f"for the whole study, and {len(by_q - by_study):,}{more} at a false discovery rate of {ALPHA} within their "
        "set (differences.tsv).",
    )
    shown = cohort.leading if len(cohort.leading) else cohort.distinct(tested, 3)
    panels = [
        Panel(
            cohort.definition(row.feature).title,
            cohort.unit(row.feature),
            cohort.values[row.feature].to_numpy(),
            row,
            cohort.comparisons[row.contrast],
        )
        for row in shown.itertuples()
    ]
    which = "The effects named above" if len(cohort.leading) else "The features nearest to a finding; none is one"
    dots = (
        f"Faint dots are {results.noun}, and bold ones the means of {results.independent}. "
        if cohort.design.subject_column
        else ""
    )
    page.figure("subject_means", subject_plots(panels, cohort.design), f"{which}. {dots}{estimate_caption(panels)}")
    first = shown.iloc[0]
    browser.add_explorer(
        cohort.effects, cohort.comparisons, {"feature": first["feature"], "contrast": first["contrast"]}
    )
    page.fold("Forest plot by family, and all tests")
    _forest(page, cohort, first["contrast"])
    _table(page, cohort)


def _forest(page: Page, cohort: CohortView, contrast: str) -> None:
    rows = cohort.tested[cohort.tested["contrast"] == contrast]
    rows = rows.groupby("family").head(max(OF_EACH_FAMILY, FOREST_ROWS // rows["family"].nunique()))
    per_unit = rows["hedges_g"] / rows["estimate"].where(rows["estimate"] != 0)
    lines = rows.assign(
        heading=rows["family"].str.capitalize(),
        label=[_forest_label(cohort, row, rows) for row in rows.itertuples()],
        size=rows["hedges_g"],
        low=rows["ci_low"] * per_unit,
        high=rows["ci_high"] * per_unit,
        is_found=rows["p_study"] < ALPHA,
    )
    page.figure(
        "effects",
        forest(lines, f"Effect in SDs between {cohort.results.independent} (g), {cohort.comparisons[contrast].title}"),
        f"The clearest features of each family, with 95% intervals; filled where the corrected p is below {ALPHA}.",
    )
    page.add(
        "terms", terms={family.capitalize(): cohort.family_definition(family) for family in rows["family"].unique()}
    )


def _forest_label(cohort: CohortView, row: Any, rows: pd.DataFrame) -> str:
    """With its subjects, if the feature is defined in fewer than others are."""
    is_partial = row.n_a < rows["n_a"].max() or row.n_b < rows["n_b"].max()
    subjects = cohort.comparisons[row.contrast].subjects(row, "only")
    return cohort.definition(row.feature).title + (f" ({subjects})" if is_partial else "")


def _table(page: Page, cohort: CohortView) -> None:
    tested = cohort.tested
    table = tested.assign(
        subjects=[cohort.comparisons[row.contrast].subjects(row, "").strip() for row in tested.itertuples()],
        title=tested["feature"].map({name: cohort.definition(name).title for name in cohort.set_of}),
        unit=tested["feature"].map({name: cohort.unit(name) for name in cohort.set_of}),
        comparison=tested["contrast"].map({name: own.title for name, own in cohort.comparisons.items()}),
    )
    page.table(
        "differences",
        table,
        COLUMNS,
        "Every test at the full level but those of near-copies, the clearest first. The interval and p are "
        "each feature's own.",
        to_feature,
    )
    if len(missing := cohort.values.isna().sum().loc[lambda counts: counts > 0]):
        counts = listing((f"{feature} ({count:,})" for feature, count in missing.items()), 6)
        page.text(
            f"Undefined in some samples: {counts}. Tests and distances use the defined values; clustering fills in "
            "the cohort's median, and classifiers the training fold's."
        )
