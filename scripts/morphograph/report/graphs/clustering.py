"""The finding and the section on the embedding and its clusters."""

import numpy as np
import pandas as pd

from morphograph.report.graphs import charts
from morphograph.report.page import Page
from morphograph.report.results import Results
from morphograph.report.style import MARKERS, UNLABELLED, look

MAX_DOTS = 3000
WEAK_SILHOUETTE = 0.25
COLUMNS = {
    "feature_set": "Features",
    "method": "Ward on",
    "clusters": "Clusters",
    "ari": "Median ARI",
    "ari_min": "Least",
    "ari_max": "Most",
    "silhouette": "Silhouette",
}


def add(page: Page, results: Results) -> None:
    """Add the finding and the section."""
    scores, embedding = results.table("clustering", "full"), results.table("embedding", "full")
    if scores.empty:
        return
    tsne = scores[scores["method"] == "tsne"].set_index("feature_set")
    page.findings.append(_finding(tsne))
    page.section("Clustering")
    if (embedded := tsne["n_embedded"].iloc[0]) < len(results.kept):
        page.text(
            f"So that time grows in step with the cohort, a random {embedded:,} samples were embedded and "
            "clustered. Every other sample takes the place and cluster of its nearest among them."
        )
    if not results.groups:
        embedding = embedding.assign(group="cluster " + embedding["cluster"].astype(str))
    groups = results.ordered(embedding["group"])
    looks = {group: look(index, group) for index, group in enumerate(groups)}
    styles = {group: {"colour": colour, "shape": MARKERS[marker]} for group, (colour, marker) in looks.items()}
    tables = {
        name if np.isnan(ari) else f"{name} (ARI {ari:z.2f})": embedding[embedding["feature_set"] == name]
        for name, ari in tsne["ari"].items()
    }
    page.save("embedding", charts.embeddings(tables, groups))
    page.add(
        "scatter",
        panels=[_panel(title, table, styles) for title, table in tables.items()],
        legend=[{"name": group or UNLABELLED, **style} for group, style in styles.items()],
        caption="t-SNE; the axes have no units. Hover over a point for its sample. Saved as figures/embedding.svg.",
    )
    page.table(
        scores, COLUMNS, "Ward's clusters of the t-SNE embedding, and directly of the features (clustering.tsv)."
    )


def _finding(tsne: pd.DataFrame) -> str:
    first = tsne.iloc[0]
    if np.isnan(first.ari):
        weak = ", which is no clear structure" if first.silhouette < WEAK_SILHOUETTE else ""
        return (
            f"Clustering on '{first.name}' gives {first.clusters} clusters with a silhouette of "
            f"{first.silhouette:.2f}{weak}."
        )
    indices = ", ".join(
        f"{row.ari:z.2f} on '{name}' ({row.ari_min:z.2f} to {row.ari_max:z.2f} over starts)"
        for name, row in tsne.iterrows()
    )
    return (
        f"Clusters found without the labels match the groups with an ARI of {indices}; 0 is chance, 1 a perfect match."
    )


def _panel(title: str, table: pd.DataFrame, styles: dict[str, dict[str, str]]) -> dict[str, object]:
    """The dots of one embedding, centred in a square of side 100 with y pointing down."""
    table = table.sample(min(len(table), MAX_DOTS), random_state=0)  # shuffled, so that no group hides the others
    xy = table[["x", "y"]].to_numpy() * [1, -1]
    centre, side = (xy.min(axis=0) + xy.max(axis=0)) / 2, max(np.ptp(xy, axis=0).max(), 1e-9)
    xy = np.round(50 + 100 * (xy - centre) / side, 1)
    dots = [
        {"x": x, "y": y, "name": f"{sample} ({group or UNLABELLED})", **styles[group]}
        for (x, y), sample, group in zip(xy.tolist(), table["sample"], table["group"], strict=True)
    ]
    return {"title": title, "dots": dots, "size": round(float(np.clip(18 / np.sqrt(len(table)), 0.5, 1.6)), 2)}
