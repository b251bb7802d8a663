"""The section on Sholl curves."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from morphograph.report.graphs.cohort import CohortView
from morphograph.report.page import Page
from morphograph.report.results import ALPHA
from morphograph.report.style import look, panels, short
from morphograph.report.wording import interval, p_text, with_unit
from morphograph.stats.verdict import CURVES
from morphograph.study.whole_cells import load_whole_cells

MAX_FAINT_CURVES = 60
# The plot ends where every group's mean has fallen below this share of the highest.
TAIL = 0.01
TITLES = {
    "all": "All branches",
    "axon": "Axon",
    "dendrite": "Dendrites",
    "basal": "Basal dendrites",
    "apical": "Apical dendrite",
}
COLUMNS = {"title": "Curve", "comparison": "Comparison", "radius": "Clearest radius", "estimate": "Crossings"}
COLUMNS |= {
    "ci_low": "95% from",
    "ci_high": "to",
    "subjects": "Subjects",
    "p": "p of the curve",
    "p_study": "Corrected p",
}


def add(page: Page, cohort: CohortView) -> None:
    """Add the section."""
    results = cohort.results
    curves = _curves(cohort)
    if curves.empty:
        return
    tests = _tests(cohort)
    page.section("Sholl curves", _result(cohort, tests))
    faint = f"; faint lines are single {results.independent}" if curves["subject"].nunique() <= MAX_FAINT_CURVES else ""
    found = tests[tests["p_study"] < ALPHA] if len(tests) else tests
    marks = " Black marks are the radii at which a curve differs." if len(found) else ""
    page.figure(
        "sholl", _figure(cohort, curves, found), f"Mean crossings of spheres about the root{faint} (sholl.tsv).{marks}"
    )
    if len(tests):
        page.fold("The test of each curve")
        page.table(
            "sholl_tests", tests, COLUMNS, "The estimate is that at the clearest radius, and so on the high side."
        )


def _curves(cohort: CohortView) -> pd.DataFrame:
    """By subject and group. Under a predictor, the groups are its lower and upper half."""
    results, design = cohort.results, cohort.design
    table = results.table("sholl")
    if table.empty:
        return table
    groups = pd.Series(design.groups, design.samples)
    if design.predictor:
        values, name = pd.Series(design.predictor.values, design.samples, float).dropna(), design.predictor.name
        cut = values.median() if values.median() < values.max() else values.min()
        groups = (values > cut).map({False: f"{name} at most {cut:.3g}", True: f"{name} over {cut:.3g}"})
    subjects = pd.Series(design.subjects, design.samples)
    table = table.assign(group=table["sample"].map(groups), subject=table["sample"].map(subjects))
    curves = table.groupby(["neurite", "group", "subject", "radius"], sort=False, as_index=False)["crossings"].mean()
    totals = curves.groupby("neurite", sort=False)["crossings"].sum()
    return curves[curves["neurite"].isin(totals.drop_duplicates().index)]


def _titles(cohort: CohortView) -> dict[str, str]:
    is_cut = load_whole_cells(cohort.results.files["whole_cells"]).without_axon
    return TITLES | ({"all": "All but the axon"} if is_cut else {})


def _tests(cohort: CohortView) -> pd.DataFrame:
    tests, corrected = cohort.results.table("sholl_tests"), cohort.results.table("verdict")
    if tests.empty or corrected.empty:
        return pd.DataFrame()
    corrected = corrected[corrected["analysis"] == CURVES].rename(columns={"feature": "neurite"})
    tests = tests.merge(corrected[["neurite", "contrast", "p_study"]]).sort_values(["p_study", "p"], kind="stable")
    comparison = [cohort.comparisons[name].title for name in tests["contrast"]]
    subjects = [cohort.comparisons[row.contrast].subjects(row, "").strip() for row in tests.itertuples()]
    return tests.assign(subjects=subjects, title=tests["neurite"].map(_titles(cohort)), comparison=comparison)


def _result(cohort: CohortView, tests: pd.DataFrame) -> str:
    if tests.empty:
        return ""
    best: Any = next(tests.itertuples())
    subjects = cohort.comparisons[best.contrast].subjects(best, cohort.results.independent)
    if best.p_study >= ALPHA:
        return (
            f"No curve was shown to differ after correction for the whole study. The nearest is {best.title.lower()}, "
            f"{best.comparison} ({subjects}; {p_text(best.p_study)}; for that curve alone {p_text(best.p)})."
        )
    words = cohort.comparisons[best.contrast].says(
        "the number of crossings", with_unit(abs(best.estimate), ""), "higher" if best.estimate > 0 else "lower"
    )
    return (
        f"{(tests['p_study'] < ALPHA).sum()} of {len(tests)} tests of whole curves show an effect. The clearest is "
        f"{best.title.lower()}, at {with_unit(best.radius, cohort.results.unit)}: {words} "
        f"({interval(best.ci_low, best.ci_high)}; {subjects}; {p_text(best.p_study)})."
    )


def _figure(cohort: CohortView, curves: pd.DataFrame, found: pd.DataFrame) -> Figure:
    results, neurites = cohort.results, list(curves["neurite"].unique())
    groups = results.ordered(curves["group"])
    figure, axes = panels(len(neurites), 3, 3.2 if len(neurites) > 1 else 6, 3)
    lines = {}
    for own, neurite in zip(axes, neurites, strict=True):
        wide = curves[curves["neurite"] == neurite].pivot(
            index=["group", "subject"], columns="radius", values="crossings"
        )
        means = wide.groupby("group").mean()
        last = means.columns[means.max() > TAIL * means.max(axis=None)].max()
        for index, group in enumerate(groups):
            if group in means.index:
                colour, marker = look(index, group)
                dots = {"marker": marker, "ms": 3, "markevery": 0.15} if len(groups) > 7 else {}
                (lines[group],) = own.plot(means.loc[group], color=colour, lw=1.2 if dots else 2, **dots)
                if curves["subject"].nunique() <= MAX_FAINT_CURVES:
                    faint = [np.column_stack([wide.columns, row]) for row in wide.loc[group].to_numpy()]
                    own.add_collection(LineCollection(faint, colors=colour, linewidths=0.6, alpha=0.3))
        if len(found):
            at_radii = results.table("sholl_differences").merge(found[["neurite", "contrast"]])
            radii = at_radii.loc[(at_radii["neurite"] == neurite) & (at_radii["p_fwe"] < ALPHA), "radius"].unique()
            own.plot(radii, [0.98] * len(radii), "s", color="black", ms=2.5, transform=own.get_xaxis_transform())
        own.set(
            title=f"{_titles(cohort)[neurite]} (n = {len(wide.index.unique('subject')):,})",
            xlabel=f"Radius ({results.unit})",
            ylabel="Crossings",
            ylim=(0, 1.08 * own.get_ylim()[1]),
        )
        own.set_xlim(0, 1.05 * last if last > 0 else None)
    if len(lines) > 1:
        figure.set_figheight(figure.get_figheight() + 0.2 * (len(lines) // 5 + 1))
        figure.legend(lines.values(), [short(name, 20) for name in lines], loc="outside lower center", ncols=5)
    return figure
