"""The first finding, which says what was measured, and the section on quality control."""

import json
from pathlib import Path

from morphograph.config.catalogue import EXACT_NODES
from morphograph.errors import counted, listing
from morphograph.report import study
from morphograph.report.page import Page, data_address
from morphograph.report.results import Results
from morphograph.report.style import UNLABELLED

MAX_OVERLAYS, OVERLAY_MEGABYTES = 300, 6
# A sample is named where this percentage of its length was dropped, and listed where it changed by that one.
LOST_PERCENT, CHANGED_PERCENT = 20, 1


def add(page: Page, results: Results) -> None:
    """Add the section."""
    page.findings.append(_cohort_sentence(results))
    page.section("Quality control")
    study.notices(page, results)
    if "graphs" in results.files:
        _graphs(page, results)
    if "overlays" in results.files:
        _overlays(page, results)


def _cohort_sentence(results: Results) -> str:
    design = results.design
    sentence = counted(len(design), f"{results.dim}D graph" if results.dim else "sample")
    if design.subject_column:
        sentence += f" from {counted(len(set(design.subjects)), 'subject')}"
    if results.groups:
        sizes = (f"{group or UNLABELLED} ({design.groups.count(group):,})" for group in results.ordered(design.groups))
        sentence += f" in {counted(len(results.groups), 'group')}: {listing(sizes, 8)}"
    if not design.has_contrast:
        return f"{sentence}."
    return f"{sentence}. {study.subject_sentence(results)} {study.design_sentence(design)}".rstrip()


def _graphs(page: Page, results: Results) -> None:
    kept = results.kept
    if estimated := (kept["estimated"] != "").sum():
        page.notices.append(
            f"{estimated:,} graphs have over {EXACT_NODES:,} nodes, so the features named under 'estimated' in "
            "qc.tsv are estimates."
        )
    total = kept["length_kept"] + kept["length_lost"]
    kept = kept.assign(added=100 * kept["length_added"] / total, lost=100 * kept["length_lost"] / total)
    if shortened := kept.loc[kept["lost"] > LOST_PERCENT, "sample"].tolist():
        page.notices.append(
            f"Over a fifth of the length was lost with the smaller pieces in {counted(len(shortened), 'sample')}: "
            f"{listing(shortened, 5)}. See `components`."
        )
    columns = {
        "n_nodes": "Nodes",
        "n_edges": "Edges",
        "n_components": "Pieces read",
        "length_kept": f"Length ({results.unit})",
        "added": "% added by bridges",
        "lost": "% lost with pieces",
    }
    by_group = kept.groupby("group")
    medians = by_group[list(columns)].median().assign(n=by_group.size()).loc[results.ordered(kept["group"])]
    page.table(
        medians.rename(index={"": UNLABELLED}).reset_index(),
        {"group": "Group", "n": "Samples", **columns},
        "Medians by group; qc.tsv has every sample.",
    )
    change = kept["added"] + kept["lost"]
    if len(changed := change[change >= CHANGED_PERCENT].nlargest(10)):
        caption = "The samples that joining or dropping pieces changed most."
        page.table(kept.loc[changed.index], {"sample": "Sample", **columns}, caption)


def _overlays(page: Page, results: Results) -> None:
    kept, pictures = results.kept, json.loads(Path(results.files["overlays"]).read_bytes())
    changed = (kept["length_added"] + kept["length_lost"]) / (kept["length_kept"] + kept["length_lost"])
    worst_first = kept.assign(changed=changed, fit=kept["mask_cover"] - changed).sort_values("fit", kind="stable")
    images, size = [], 0
    for row in worst_first.head(MAX_OVERLAYS).itertuples():
        path = results.folder / pictures[row.sample]
        size += path.stat().st_size
        if size > OVERLAY_MEGABYTES * 1e6:
            break
        title = f"{row.sample}: covers {row.mask_cover:.0%} of the mask; {row.changed:.0%} bridged or lost"
        images.append({"source": data_address(path, "image/png"), "title": title})
    rest = (
        "All are also" if len(images) == len(kept) else f"The worst {len(images)} of {len(kept):,} are shown; all are"
    )
    page.add(
        "images",
        images=images,
        wide=kept["n_edges"].median() > 100,
        caption=f"Each graph (blue, nodes in orange) on its mask (grey), worst fit first. {rest} in overlays/.",
    )
