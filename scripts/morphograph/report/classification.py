"""The findings and the section on classifiers."""

from typing import Any

import pandas as pd

from morphograph.config.catalogue import COVARIATES
from morphograph.errors import listing
from morphograph.report.graphs import charts
from morphograph.report.page import Page
from morphograph.report.results import Results

COLUMNS = {
    "name": "Classifier",
    "accuracy": "Accuracy",
    "accuracy_sd": "SD",
    "balanced_accuracy": "Balanced",
    "auc": "AUC",
    "protocol": "Protocol",
    "splits": "Splits",
}


def add(page: Page, results: Results) -> None:
    """Add the findings and the section."""
    if not results.has("classification"):
        return
    scores = results.table("classification").sort_values("accuracy", ascending=False, kind="stable")
    scores = scores.assign(name=[_name(row, results) for row in scores.itertuples()])
    on_shape, on_covariates = scores[scores["feature_set"] != COVARIATES], scores[scores["feature_set"] == COVARIATES]
    if on_shape.empty:
        page.findings.append(
            "No classifier was tested: that needs two groups with at least two subjects each, and features that vary."
        )
        return
    best = next(on_shape.itertuples())
    page.findings.append(_finding(best, len(on_shape), results))
    for baseline in on_covariates.itertuples():
        page.findings[-1] += (
            f" The covariates alone ({listing(covariate.name for covariate in results.design.covariates)}) give a "
            f"balanced accuracy of {baseline.balanced_accuracy:.2f}{_auc(baseline)}; the features are not adjusted for "
            "them."
        )
    page.section("Classification")
    mixed = " The SVM is cross-validated and so trains on more samples than the others."
    page.figure(
        "ranking",
        charts.ranking(scores),
        "Held-out accuracy, and its difference from the best on the same samples, with 95% intervals over "
        f"{results.independent}.{mixed if scores['protocol'].nunique() > 1 else ''}",
    )
    page.table(scores.dropna(axis=1, how="all"), COLUMNS, "All classifiers (classification.tsv).")
    _details(page, results, best)


def _name(row: Any, results: Results) -> str:
    if row.feature_set == COVARIATES:
        return "covariates alone"
    return f"{row.feature_set} + {row.model}" + (f" at {row.level}" if len(results.levels) > 1 else "")


def _auc(row: Any) -> str:
    return "" if pd.isna(row.auc) else f", AUC {row.auc:.2f}"


def _finding(best: Any, count: int, results: Results) -> str:
    who = f"The best of {count} classifiers, {best.name}," if count > 1 else f"The classifier {best.name}"
    verdict = (
        "tells the groups apart better than chance"
        if best.balanced_low > best.chance
        else "was not shown to beat chance"
    )
    interval = (
        "" if pd.isna(best.accuracy_low) else f"95% interval {best.accuracy_low:.2f} to {best.accuracy_high:.2f}; "
    )
    optimism = " Being the best of several, this figure is slightly optimistic." if count > 2 else ""
    return (
        f"{who} {verdict} on held-out {results.independent}: accuracy {best.accuracy:.2f} ({interval}always naming the "
        f"largest group gives {best.majority:.2f}), balanced accuracy {best.balanced_accuracy:.2f} (chance is "
        f"{best.chance:.2f}){_auc(best)}.{optimism}"
    )


def _details(page: Page, results: Results, best: Any) -> None:
    """The best classifier's errors, importances and predictions."""

    def of_best(name: str) -> pd.DataFrame:
        table = results.table(name, best.level)
        return (
            table[(table["feature_set"] == best.feature_set) & (table["model"] == best.model)] if len(table) else table
        )

    per_class = of_best("per_class")
    if untested := sorted(set(results.groups) - set(per_class["group"])):
        page.notices.append(f"Not tested by the classifiers, for want of a second subject: {listing(untested)}.")
    confusion = of_best("confusion")
    figure = charts.confusion_map(confusion, results.ordered([*confusion["group"], *confusion["predicted"]]))
    page.figure("confusion", figure, f"Held-out predictions of {best.name}, over all splits.")
    columns = {"group": "Group", "recall": "Recall", "precision": "Precision", "f1": "F1"}
    page.table(per_class, columns, f"{best.name}, by group (per_class.tsv).")
    if len(importances := of_best("importances")):
        caption = (
            f"What {best.name} relies on; bars show the SD over splits. Correlated features stand in for each other, "
            "so each loses little when permuted."
        )
        page.figure("importances", charts.importances(importances), caption)
    if len(predicted := of_best("predictions")):
        page.findings.append(f"{len(predicted):,} unlabelled samples were given a predicted group (predictions.tsv).")
        page.table(
            predicted.assign(chance=predicted.filter(regex="^p_").max(axis=1)),
            {"sample": "Sample", "predicted": "Predicted group", "chance": "Probability"},
            f"Unlabelled samples, by {best.name}. Only the model auto calibrates its probabilities.",
        )
