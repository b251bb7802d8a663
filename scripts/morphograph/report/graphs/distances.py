"""The section on the morphological distance between groups."""

from typing import Any

import pandas as pd

from morphograph.config.definitions import describe
from morphograph.io.tables import read_table
from morphograph.report.graphs import charts
from morphograph.report.graphs.cohort import CohortView
from morphograph.report.page import Page
from morphograph.report.results import ALPHA, Results
from morphograph.report.style import heat_map

MAX_FEATURES, MAX_PAIRS = 40, 28
COLUMNS = {
    "feature_set": "Features",
    "group_a": "Group A",
    "group_b": "Group B",
    "md": "MD",
    "null_mean": "By chance",
    "md_relative": "Relative",
    "p": "Holm p",
    "p_smallest": "Smallest p possible",
}


def add(page: Page, cohort: CohortView) -> None:
    """Add the section."""
    results = cohort.results
    distances = results.table("distances", "full")
    if distances.empty:
        return
    sets = list(distances["feature_set"].unique())
    name = max(sets, key=lambda own: results.features[own].shape[1])
    findings = [_finding(distances[distances["feature_set"] == own], own, results) for own in sets]
    level = "At the full level: " if len(results.levels) > 1 else ""
    page.section("Group distances", level + " ".join(dict.fromkeys(findings)))
    page.fold()
    adjusted = " The features are first adjusted for the covariates." if results.design.covariates else ""
    page.text(
        "MD is the length of the vector of Wasserstein distances between two groups, one for each feature, with "
        "correlated features weighed down. Two samples of one population also have an MD above zero, the more so the "
        f"smaller they are, so read it beside its mean under relabelling. Its p is for one feature set alone.{adjusted}"
    )
    figure = charts.distance_map(distances[distances["feature_set"] == name], results.groups)
    page.figure("distances", figure, f"Morphological distance beyond chance, on '{name}'; * marks Holm p < {ALPHA}.")
    columns = ({"level": "Level"} if len(results.levels) > 1 else {}) | COLUMNS
    page.table("distances", results.table("distances"), columns, "Every pair that was compared (distances.tsv).")
    _by_feature(page, results, sets[0])


def _finding(pairs: pd.DataFrame, feature_set: str, results: Results) -> str:
    pairs = pairs.assign(excess=pairs["md"] - pairs["null_mean"]).sort_values("excess", ascending=False)
    testable, far = pairs[pairs["p_smallest"] < ALPHA], next(pairs.itertuples())
    if testable.empty:
        return (
            f"The test of overall shape (MD) cannot reach p < {ALPHA} on this design: its {results.independent} allow "
            f"so few relabellings that the smallest possible p is {pairs['p_smallest'].min():.2g}."
        )
    if len(pairs) == 1:
        return f"On '{feature_set}', {_figures(far)}."
    untestable = len(pairs) - len(testable)
    beyond = f" ({untestable} more cannot reach it with so few {results.independent})" if untestable else ""
    return (
        f"On '{feature_set}', {(testable['p'] < ALPHA).sum()} of {len(testable)} pairs have Holm p < {ALPHA}{beyond}; "
        f"farthest apart beyond chance are {far.group_a} and {far.group_b} ({_figures(far)})."
    )


def _figures(pair: Any) -> str:
    return f"MD {pair.md:.2f} against {pair.null_mean:.2f} by chance, p = {pair.p:.2g}"


def _by_feature(page: Page, results: Results, feature_set: str) -> None:
    correlations = read_table(results.files["correlations"][feature_set]).set_index("feature")
    which = f" (the first {MAX_FEATURES})" if len(correlations) > MAX_FEATURES else ""
    correlations = correlations.iloc[:MAX_FEATURES, :MAX_FEATURES]
    differences = results.table("differences", "full")
    titles = {feature: describe(feature, feature_set).title for feature in correlations.index}
    shown = differences[(differences["feature_set"] == feature_set) & differences["feature"].isin(titles.keys())]
    if len(results.design.pairs) <= MAX_PAIRS and shown["wasserstein"].notna().any():
        caption = f"Wasserstein distance of each '{feature_set}' feature, scaled to [0, 1], for each pair of groups."
        page.figure("wasserstein", charts.wasserstein_map(shown, titles), caption)
    names = list(titles.values())
    figure = heat_map(correlations.to_numpy(), names, names, "Spearman correlation", (-1, 1))
    page.figure("correlations", figure, f"Correlation between the '{feature_set}' features{which}.")
