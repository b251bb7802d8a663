"""The section that shows the samples themselves."""

from collections import defaultdict

import pandas as pd

from morphograph.graph.shape import ShapeGraph
from morphograph.graph.store import load_level
from morphograph.report import classification
from morphograph.report.browsing import Browser
from morphograph.report.graphs import drawings
from morphograph.report.graphs.cohort import CohortView
from morphograph.report.graphs.sketches import sketches
from morphograph.report.page import Page
from morphograph.report.results import Results

MAX_GROUPS, GALLERY_SAMPLES, ROSE_SAMPLES = 30, 5, 40
ByGroup = dict[str, dict[str, ShapeGraph]]


def spread_by_length(rows: pd.DataFrame, count: int) -> list[str]:
    """Samples spread evenly over the range of total length."""
    names = rows.sort_values("length_kept", kind="stable")["sample"].tolist()
    count = min(count, len(names))
    return [names[int((k + 0.5) * len(names) / count)] for k in range(count)]


def add(page: Page, cohort: CohortView, browser: Browser) -> None:
    """Add the section."""
    results = cohort.results
    page.section("Samples")
    if "graphs" not in results.files:
        browser.add_finder(_notes(cohort), None, "")
        return
    view = (
        " A 3D sample is seen in the plane where it extends most." if results.dim == 3 and not results.is_image else ""
    )
    masks = " Masks are grey, as far as the page has room; overlays/ has all." if results.is_image else ""
    shown, averaged = (_of_each_group(results, count) for count in (GALLERY_SAMPLES, ROSE_SAMPLES))
    needed = set(browser.samples).union(*shown.values(), *averaged.values())
    graphs = load_level(results.files["graphs"]["full"], "full", needed)
    shapes = sketches(results, graphs, browser.samples, browser.by_priority)
    browser.add_finder(_notes(cohort), shapes, f"Drag to zoom, and double-click to return.{view}{masks}")
    if len(results.kept) > 1:
        page.fold("Gallery and directions")
        _gallery(page, results, _graphs_of(shown, graphs), _graphs_of(averaged, graphs), view)


def _notes(cohort: CohortView) -> dict[str, list[str]]:
    notes: dict[str, list[str]] = defaultdict(list)
    for row in cohort.results.kept.itertuples():
        notes[row.sample] += [f"Flagged: {row.flag_details}."] if row.flags else []
        notes[row.sample] += [f"An exact copy of {row.duplicate_of}."] if row.duplicate_of else []
    subtypes = cohort.subtype_table("subtypes")
    for row in subtypes.itertuples() if len(subtypes) and subtypes["subtype"].max() > 1 else ():
        notes[row.sample].append(f"Subtype {row.subtype}.")
    for sample, sentences in classification.held_out_notes(cohort.results).items():
        notes[sample] += sentences
    return notes


def _of_each_group(results: Results, count: int) -> dict[str, list[str]]:
    kept = results.kept
    groups = results.ordered(kept["group"])[:MAX_GROUPS]
    return {group: spread_by_length(kept[kept["group"] == group], count) for group in groups}


def _graphs_of(picks: dict[str, list[str]], graphs: dict[str, ShapeGraph]) -> ByGroup:
    return {group: {name: graphs[name] for name in names} for group, names in picks.items()}


def _gallery(page: Page, results: Results, shown: ByGroup, averaged: ByGroup, view: str) -> None:
    axons = " Any axon is grey." if results.settings.kind == "swc" else ""
    page.figure(
        "gallery",
        drawings.gallery(shown, results.unit, results.is_image),
        f"Samples of each group, from short to long in all that was traced, at one scale.{axons}{view}",
    )
    page.figure(
        "direction_roses",
        drawings.roses(averaged),
        "Share of length by direction, each graph turned so that its mean direction is horizontal; mean of up to "
        f"{ROSE_SAMPLES} graphs a group. The dotted circle is no preference.",
    )
