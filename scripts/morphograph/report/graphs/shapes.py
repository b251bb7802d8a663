"""The section that shows the graphs themselves."""

import pandas as pd

from morphograph.graph.shape import ShapeGraph
from morphograph.graph.store import load_level
from morphograph.report.graphs import drawings
from morphograph.report.page import Page
from morphograph.report.results import Results

MAX_GROUPS, GALLERY_SAMPLES, ROSE_SAMPLES = 30, 5, 40


def spread_by_length(rows: pd.DataFrame, count: int) -> list[str]:
    """Samples spread evenly over the range of total length."""
    names = rows.sort_values("length_kept", kind="stable")["sample"].tolist()
    count = min(count, len(names))
    return [names[int((k + 0.5) * len(names) / count)] for k in range(count)]


def add(page: Page, results: Results) -> None:
    """Add the section."""
    if "graphs" not in results.files:
        return
    kept = results.kept
    rows = {group: kept[kept["group"] == group] for group in results.ordered(kept["group"])[:MAX_GROUPS]}
    shown = {group: spread_by_length(own, GALLERY_SAMPLES) for group, own in rows.items()}
    averaged = {group: spread_by_length(own, ROSE_SAMPLES) for group, own in rows.items()}
    needed = {name for group in rows for name in shown[group] + averaged[group]}
    graphs = load_level(results.files["graphs"]["full"], "full", needed)

    def graphs_of(picks: dict[str, list[str]]) -> dict[str, dict[str, ShapeGraph]]:
        return {group: {name: graphs[name] for name in names} for group, names in picks.items()}

    page.section("Shapes")
    view = " Each is seen in the plane where it extends most." if results.dim == 3 else ""
    page.figure(
        "gallery",
        drawings.gallery(graphs_of(shown), results.unit, results.is_image),
        f"Samples of each group, from short to long in total length. Each row has one scale.{view}",
    )
    page.figure(
        "direction_roses",
        drawings.roses(graphs_of(averaged)),
        "Share of length by direction, each graph turned so that its mean direction is horizontal; mean of up to "
        f"{ROSE_SAMPLES} graphs a group. The dotted circle is no preference.",
    )
