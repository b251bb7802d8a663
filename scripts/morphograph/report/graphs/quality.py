"""The section on quality control."""

from morphograph.config.catalogue import EXACT_NODES
from morphograph.errors import counted, listing
from morphograph.report import study
from morphograph.report.page import Page, to_sample
from morphograph.report.results import Results
from morphograph.report.style import UNLABELLED

# A sample is named where this percentage of its length was dropped, and listed where it changed by that one.
LOST_PERCENT, CHANGED_PERCENT = 20, 1
LISTED = 10


def add(page: Page, results: Results) -> None:
    """Add the section."""
    qc, kept = results.table("qc"), results.kept
    flagged = kept[kept["flags"] != ""]
    page.section(
        "Quality control",
        f"Of {counted(len(qc), 'sample')}, {len(qc) - len(kept):,} excluded, "
        f"and {len(flagged):,} flagged and kept (qc.tsv).",
    )
    page.fold("Flags, threats and cleaning")
    study.notices(page, results)
    if len(flagged):
        columns = {"sample": "Sample", "group": "Group", "flag_details": "Flagged for"}
        page.table("flags", flagged, columns, "Flagged samples. They count in every analysis.", to_sample)
    if len(threats := results.table("threats", "full")):
        caption = "What goes with the groups, or explains much of the variation (threats.tsv)."
        page.table("threats", threats, {"feature_set": "Features", "threat": "Threat"}, caption)
    if "graphs" in results.files:
        _graphs(page, results)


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
    if results.is_image:
        columns["mask_cover"] = "Share of the mask covered"
    by_group = kept.groupby("group")
    medians = by_group[list(columns)].median().assign(n=by_group.size()).loc[results.ordered(kept["group"])]
    page.table(
        "qc_medians",
        medians.rename(index={"": UNLABELLED}).reset_index(),
        {"group": "Group", "n": "Samples", **columns},
        "Medians by group; qc.tsv has every sample.",
    )
    change = kept["added"] + kept["lost"] + (100 * (1 - kept["mask_cover"]) if results.is_image else 0)
    if len(changed := change[change >= CHANGED_PERCENT].nlargest(LISTED)):
        caption = "The samples whose graphs differ most from what their files hold."
        page.table("qc_changed", kept.loc[changed.index], {"sample": "Sample", **columns}, caption, to_sample)
