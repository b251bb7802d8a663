"""The section on the reduced graphs."""

import pandas as pd

from morphograph.config.catalogue import COVARIATES
from morphograph.graph.store import load_level
from morphograph.report.graphs import charts, drawings
from morphograph.report.graphs.shapes import spread_by_length
from morphograph.report.page import Page
from morphograph.report.results import Results

MAX_STRIPS = 6
ACCURACY_COLUMNS = {
    "feature_set": "Features",
    "model": "Model",
    "level": "Level",
    "accuracy": "Accuracy",
    "accuracy_low": "95% from",
    "accuracy_high": "to",
    "mean": "Grid average (optimistic)",
    "max": "Grid max (optimistic)",
    "std": "Grid SD",
}
GRID_CAPTION = (
    " The grid columns summarise the paper's 4,500 SVM settings, all scored on the same folds: on pure noise with 45 "
    "samples their maximum averages 0.69, so quote the first column."
)


def add(page: Page, results: Results) -> None:
    """Add the section."""
    if not results.has("reduction"):
        return
    table, levels = results.table("reduction"), results.levels
    means = table.groupby("level", sort=False).mean(numeric_only=True)
    page.section(
        "Reduction",
        f"At level {levels[-1]}, graphs keep {means['n_nodes'].iloc[-1] / means['n_nodes'].iloc[0]:.0%} of their nodes "
        f"with a mean fidelity of {means['fidelity'].iloc[-1]:.2f} (1 is the original).",
    )
    page.fold()
    _strips(page, results)
    page.figure(
        "fidelity", charts.fidelity_by_size(table), "How much of each graph's course survives, against its size."
    )
    columns = {"level": "Level", "n_nodes": "Nodes", "n_edges": "Edges", "cycles": "Cycles"}
    columns |= {
        "length": f"Length ({results.unit})",
        "fidelity": "Fidelity at 0.05 Rg",
        "fidelity_strict": "at 0.02 Rg",
    }
    page.table("reduction", means.reset_index(), columns, "Means over samples (reduction.tsv).")
    if len(scores := results.table("classification")):
        scores = scores[scores["feature_set"] != COVARIATES]
        caption = "Held-out accuracy with its 95% interval. All levels share their splits."
        page.figure("accuracy_by_level", charts.accuracy_by_level(scores, levels), caption)
        page.table(
            "accuracy_by_level",
            _with_grid(scores, results.table("svm_grid")),
            ACCURACY_COLUMNS,
            "Accuracy by level." + GRID_CAPTION * results.has("svm_grid"),
        )


def _strips(page: Page, results: Results) -> None:
    """A sample of middling length from each group, and two more where the groups are few."""
    kept, stores = results.kept, results.files["graphs"]
    names = [spread_by_length(kept[kept["group"] == group], 1)[0] for group in results.groups[:MAX_STRIPS]]
    if len(names) <= 2:
        names = list(dict.fromkeys(names + spread_by_length(kept, 2)))
    loaded = {
        level: load_level(stores["full" if level == "full" else "reduced"], level, set(names))
        for level in results.levels
    }
    samples = {name: {level: graphs[name] for level, graphs in loaded.items()} for name in names}
    figure = drawings.strips(samples, results.unit, results.is_image)
    page.figure("reduction_strips", figure, "Sample graphs at every level. All reduced graphs are in graphs/.")


def _with_grid(scores: pd.DataFrame, grid: pd.DataFrame) -> pd.DataFrame:
    if grid.empty:
        return scores
    keys = ["feature_set", "level"]
    return scores.merge(grid.groupby(keys)["accuracy"].agg(["mean", "max", "std"]).reset_index(), on=keys, how="left")
