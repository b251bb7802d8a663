"""The page of a graph dataset: its samples here, and its analyses in `analyses`."""

from pathlib import Path
from typing import Any

import pandas as pd

from morphograph.config.catalogue import EXACT_NODES
from morphograph.config.schema import Settings
from morphograph.errors import listing
from morphograph.graph.shape import ShapeGraph
from morphograph.graph.store import load_level
from morphograph.report.graphs import analyses, charts, shapes
from morphograph.report.graphs.overlays import overlay_path
from morphograph.report.graphs.results import Results
from morphograph.report.methods import graph_methods
from morphograph.report.page import Page, data_address
from morphograph.report.style import UNLABELLED, ordered_groups

MAX_GALLERY_GROUPS, ROSE_SAMPLES, OVERLAY_MEGABYTES = 30, 40, 6


def graph_page(page: Page, files: dict[str, Any], settings: Settings, versions: dict[str, str], seed: int) -> None:
    results = Results(files, settings)
    _quality(page, results)
    if "overlays" in files:
        _overlays(page, results)
    _shapes(page, results)
    analyses.features(page, results)
    analyses.group_distances(page, results)
    analyses.clustering(page, results)
    analyses.classification(page, results)
    if "reduction" in files:
        _reduction(page, results)
    page.section("Methods")
    page.text(graph_methods(results, versions, seed))


def _quality(page: Page, results: Results) -> None:
    kept, subject = results.kept, results.settings["subject"]
    sizes = kept["group"].value_counts().reindex(ordered_groups(kept["group"]))
    groups = f" in {len(results.groups)} groups" if len(results.groups) > 1 else ""
    named = (
        f": {listing((f'{group or UNLABELLED} ({n:,})' for group, n in sizes.items()), 8)}" if results.groups else ""
    )
    subjects = f" from {kept[subject].nunique():,} subjects ('{subject}')" if subject else ""
    count = f"{len(kept):,} {results.dim}D graphs" if len(kept) > 1 else f"One {results.dim}D graph"
    page.findings.append(f"{count}{subjects} measured{groups}{named}.")
    page.section("Quality control")
    page.exclusions(results.table("qc"))
    if copies := (kept["duplicate_of"] != "").sum():
        page.notices.append(
            f"{copies:,} graphs are exact copies of another (duplicate_of in qc.tsv). Unless a subject keeps them "
            "together, they can stand on both sides of a split and flatter the results."
        )
    if estimated := (kept["estimated"] != "").sum():
        page.notices.append(
            f"{estimated:,} graphs have over {EXACT_NODES:,} nodes, so the features named under 'estimated' in "
            "qc.tsv are estimates."
        )
    total = kept["length_kept"] + kept["length_lost"]
    kept = kept.assign(added=100 * kept["length_added"] / total, lost=100 * kept["length_lost"] / total)
    if halved := kept.loc[kept["lost"] > 20, "sample"].tolist():
        page.notices.append(
            f"{len(halved):,} samples lost over a fifth of their length with their smaller pieces: "
            f"{listing(halved, 5)}. See `components`."
        )
    columns = {
        "n_nodes": "Nodes",
        "n_edges": "Edges",
        "n_components": "Pieces read",
        "length_kept": f"Length ({results.unit})",
    }
    columns |= {"added": "% added by bridges", "lost": "% lost with pieces"}
    medians = (
        kept.groupby("group")[list(columns)].median().assign(n=sizes).loc[sizes.index].rename(index={"": UNLABELLED})
    )
    page.table(
        medians.reset_index(),
        {"group": "Group", "n": "Samples", **columns},
        "Medians by group; qc.tsv has every sample.",
    )
    changed = kept.assign(change=kept["added"] + kept["lost"]).query("change >= 1").nlargest(10, "change")
    if len(changed):
        page.table(
            changed, {"sample": "Sample", **columns}, "The samples that joining or dropping pieces changed most."
        )


def _overlays(page: Page, results: Results) -> None:
    kept = results.kept
    changed = (kept["length_added"] + kept["length_lost"]) / (kept["length_kept"] + kept["length_lost"])
    images: list[dict[str, str]] = []
    size = 0
    for row in (
        kept.assign(changed=changed, fit=kept["mask_cover"] - changed).sort_values("fit", kind="stable").itertuples()
    ):
        path = overlay_path(results.files["overlays"], row.sample)
        if (size := size + Path(path).stat().st_size) > OVERLAY_MEGABYTES * 1e6 or len(images) == 300:
            break
        title = f"{row.sample}: covers {row.mask_cover:.0%} of the mask; {row.changed:.0%} bridged or lost"
        images.append({"source": data_address(path, "image/png"), "title": title})
    shown = (
        "All are also" if len(images) == len(kept) else f"The worst {len(images)} of {len(kept):,} are shown; all are"
    )
    page.add(
        "images",
        images=images,
        wide=kept["n_edges"].median() > 100,
        caption=f"Each graph (blue, nodes in orange) on its mask (grey), worst fit first. {shown} in overlays/.",
    )


def _evenly(rows: pd.DataFrame, count: int) -> list[str]:
    """Samples spread over the range of total length."""
    names = rows.sort_values("length_kept", kind="stable")["sample"].tolist()
    count = min(count, len(names))
    return [names[int((k + 0.5) * len(names) / count)] for k in range(count)]


def _shapes(page: Page, results: Results) -> None:
    kept = results.kept
    groups = ordered_groups(kept["group"])[:MAX_GALLERY_GROUPS]
    rows = {group: kept[kept["group"] == group] for group in groups}
    shown, averaged = ({group: _evenly(own, count) for group, own in rows.items()} for count in (5, ROSE_SAMPLES))
    graphs = load_level(
        results.files["graphs"],
        "full",
        {name for picks in (shown, averaged) for names in picks.values() for name in names},
    )

    def picked(picks: dict[str, list[str]]) -> dict[str, dict[str, ShapeGraph]]:
        return {group: {name: graphs[name] for name in names} for group, names in picks.items()}

    page.section("Shapes")
    view = " Each is seen in the plane where it extends most." if results.dim == 3 else ""
    gallery = shapes.gallery(picked(shown), results.unit, results.is_image)
    page.figure(
        "gallery", gallery, f"Samples of each group, from short to long in total length. Each row has one scale.{view}"
    )
    page.figure(
        "direction_roses",
        shapes.roses(picked(averaged)),
        "Share of length by direction, each graph turned so that its mean direction is horizontal; mean of up to "
        f"{ROSE_SAMPLES} graphs a group. The dotted circle is no preference.",
    )


def _reduction(page: Page, results: Results) -> None:
    table, levels = results.table("reduction"), results.levels
    table = table[table["sample"].isin(results.kept["sample"])]
    names = [_evenly(results.kept[results.kept["group"] == group], 1)[0] for group in results.groups[:6]]
    names = names if len(names) > 2 else list(dict.fromkeys(names + _evenly(results.kept, 2)))
    loaded = {
        level: load_level(results.files["graphs" if level == "full" else "reduced"], level, set(names))
        for level in levels
    }
    means = table.groupby("level", sort=False).mean(numeric_only=True)
    page.findings.append(
        f"At level {levels[-1]}, graphs keep {means['n_nodes'].iloc[-1] / means['n_nodes'].iloc[0]:.0%} of their nodes "
        f"with a mean fidelity of {means['fidelity'].iloc[-1]:.2f} (1 is the original)."
    )
    page.section("Reduction")
    strips = shapes.strips(
        {name: {level: loaded[level][name] for level in levels} for name in names}, results.unit, results.is_image
    )
    page.figure("reduction_strips", strips, "Sample graphs at every level. All reduced graphs are in graphs/.")
    page.figure(
        "fidelity", charts.fidelity_by_size(table), "How much of each graph's course survives, against its size."
    )
    columns = {
        "level": "Level",
        "n_nodes": "Nodes",
        "n_edges": "Edges",
        "cycles": "Cycles",
        "length": f"Length ({results.unit})",
    }
    page.table(
        means.reset_index(),
        columns | {"fidelity": "Fidelity at 0.05 Rg", "fidelity_strict": "at 0.02 Rg"},
        "Means over samples (reduction.tsv).",
    )
    if len(scores := results.table("classification")):
        page.figure(
            "accuracy_by_level",
            charts.accuracy_by_level(scores, levels),
            "Held-out accuracy with its 95% interval. All levels share their splits.",
        )
        page.table(_with_grid(scores, results.table("svm_grid")), _LEVEL_COLUMNS, _LEVEL_CAPTION)


_LEVEL_COLUMNS = {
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
_LEVEL_CAPTION = (
    "Accuracy by level. Any grid columns summarise the paper's 4,500 SVM settings, all scored on the same folds: "
    "on pure noise with 45 samples their maximum averages 0.69, so quote the first column."
)


def _with_grid(scores: pd.DataFrame, grid: pd.DataFrame) -> pd.DataFrame:
    if grid.empty:
        return scores
    keys = ["feature_set", "level"]
    return scores.merge(grid.groupby(keys)["accuracy"].agg(["mean", "max", "std"]).reset_index(), on=keys, how="left")
