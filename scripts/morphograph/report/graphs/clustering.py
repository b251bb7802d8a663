"""The section on the embedding and its clusters."""

from typing import Any

import numpy as np
import pandas as pd

from morphograph.report.browsing import Browser
from morphograph.report.graphs import charts
from morphograph.report.graphs.cohort import CohortView
from morphograph.report.packing import packed
from morphograph.report.page import Page
from morphograph.report.style import look

COLUMNS = {
    "feature_set": "Features",
    "method": "Ward on",
    "clusters": "Clusters",
    "ari": "Median ARI",
    "ari_min": "Least",
    "ari_max": "Most",
    "silhouette": "Silhouette",
}
MAX_COLOURS = 35


def add(page: Page, cohort: CohortView, browser: Browser) -> None:
    """Add the section."""
    results = cohort.results
    scores, embedding = results.table("clustering", "full"), results.table("embedding", "full")
    if scores.empty:
        return
    tsne = scores[scores["method"] == "tsne"].set_index("feature_set")
    page.section("Embedding", _result(tsne))
    page.fold("The embedding")
    if (embedded := tsne["n_embedded"].iloc[0]) < len(results.kept):
        page.text(
            f"So that time grows in step with the cohort, a random {embedded:,} samples were embedded and "
            "clustered. Every other sample takes the place and cluster of its nearest among them."
        )
    tables = {name: embedding[embedding["feature_set"] == name] for name in tsne.index}
    page.save("embedding", charts.embeddings(tables, results.ordered(embedding["group"])))
    shown = {name: table.set_index("sample").reindex(browser.samples) for name, table in tables.items()}
    sets = [{"name": name, "x": packed(table["x"]), "y": packed(table["y"])} for name, table in shown.items()]
    caption = "t-SNE; the axes have no units. Click a dot to see its sample."
    page.interactive("embedding", {"sets": sets, "colourings": _colourings(cohort, browser.samples)}, caption)
    caption = "Ward's clusters of the t-SNE embedding, and directly of the features (clustering.tsv)."
    page.table("clustering", scores, COLUMNS, caption)


def _result(tsne: pd.DataFrame) -> str:
    if np.isnan(tsne["ari"].iloc[0]):
        return ""
    indices = ", ".join(f"{row.ari:z.2f} on '{name}'" for name, row in tsne.iterrows())
    return (
        f"Clusters found without the labels match the groups with an ARI of {indices}; 0 is chance, 1 a perfect match."
    )


def _colourings(cohort: CohortView, samples: list[str]) -> list[dict[str, Any]]:
    """Besides the groups, whatever else may explain an island."""
    design, subtypes = cohort.design, cohort.subtype_table("subtypes")
    labels = {"flag": cohort.results.kept.set_index("sample")["flags"].replace("", "none")}
    if design.subject_column:
        labels["subject"] = pd.Series(design.subjects, design.samples)
    if len(subtypes):
        labels["subtype"] = "subtype " + subtypes.set_index("sample")["subtype"].astype(str)
    colourings = []
    for name, own in labels.items():
        kind_of, kinds = pd.factorize(own.loc[samples], sort=True)
        looks = [look(index, "" if kind == "none" else kind) for index, kind in enumerate(kinds)]
        styles = [
            {"name": kind, "colour": colour, "marker": marker}
            for kind, (colour, marker) in zip(kinds, looks, strict=True)
        ]
        if 1 < len(kinds) <= MAX_COLOURS:
            colourings.append({"name": name, "kinds": styles, "kindOf": kind_of.tolist()})
    return colourings
