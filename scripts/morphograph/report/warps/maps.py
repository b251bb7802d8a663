"""The section on where the effects are: the viewer, the maps, and the clusters with their peaks."""

from morphograph.config.parcel_measures import CHECK_MEASURES, VOLUME
from morphograph.report.page import Page
from morphograph.report.warps.findings import place_link
from morphograph.report.warps.slices import effect_slices
from morphograph.report.warps.tests import MEASURES, BrainTests, measure_title
from morphograph.report.warps.viewer import viewer_data

# Later contrasts are in the viewer, the tables and the map files.
MAX_DRAWN = 3
PEAKS = {
    "region": "Peak in",
    "comparison": "Comparison",
    "cluster": "Cluster",
    "volume": "Cluster size (mm³)",
    **{axis: axis for axis in "xyz"},
    "percent": "Change (%)",
    "percent_low": "95% from",
    "percent_high": "to",
    "p_tfce": "TFCE p",
    "p_study": "Corrected p",
}
PARCELS = {"region": "Parcel in", "comparison": "Comparison", "title": "Measure", **{axis: axis for axis in "xyz"}}
PARCELS |= {"estimate": "Estimate", "q": "q", "p_study": "Corrected p", "supported_by": "Supported by"}
LEADING = 5


def add(page: Page, tests: BrainTests) -> None:
    """Add the section."""
    page.section("Maps")
    data = viewer_data(tests)
    if data["views"]:
        ground = "the template" if tests.settings.template else "the regions' outlines (set `template` to see anatomy)"
        caption = (
            f"Over {ground}. Click a slice or move a slider. The subject's left is on the left, and up is superior"
        )
        page.interactive(
            "brain", data, f"{caption} or, in the axial plane, anterior. Larger values take the end colours."
        )
    titles = {name: own.title for name, own in tests.comparisons.items()}
    _peaks(page, tests, titles)
    if not tests.tested:
        return
    page.fold("Slices, and the other measures")
    found = [own for own in tests.tested if (tests.parcels(VOLUME, own.name)["p_study"] < tests.alpha).any()]
    for index, comparison in enumerate(found[:MAX_DRAWN]):
        page.figure(
            f"map_{VOLUME}_{index + 1}" if index else f"map_{VOLUME}",
            effect_slices(tests, tests.parcels(VOLUME, comparison.name), "percent", "Change in volume (%)"),
            f"{tests.view_name(VOLUME, comparison.name)}, where the corrected p is below {tests.alpha}; z in mm. Blue "
            "is a loss and red a gain; larger changes take the end colours.",
        )
    _measures(page, tests, titles)


def _peaks(page: Page, tests: BrainTests, titles: dict[str, str]) -> None:
    clusters = tests.results.table("clusters")
    peaks = clusters[(clusters["parcel_voxels"] == tests.size) & (clusters["measure"] == VOLUME)]
    if len(peaks):
        page.table(
            "peaks",
            peaks.assign(comparison=peaks["contrast"].map(titles)),
            PEAKS,
            "Clusters of changed volume by TFCE, and their peaks in mm (clusters.tsv). A peak's change is an "
            "overestimate, since it was chosen for being large.",
            lambda row: place_link(tests, VOLUME, row),
        )


def _measures(page: Page, tests: BrainTests, titles: dict[str, str]) -> None:
    page.text(
        "A higher spread means more uneven deformation within a parcel. A lower degree means that a parcel is less "
        "like the rest of the subject's brain, whether it is too small or too large. One large lesion lowers degree "
        "everywhere, so trust a degree finding where a local measure supports it: volume, spread or reference degree."
    )
    findings, top = (
        table.assign(comparison=table["contrast"].map(titles), title=table["measure"].map(measure_title))
        for table in map(tests.results.table, ("findings", "top_parcels"))
    )
    columns = {"comparison": "Comparison", "title": "Measure", "parcel_voxels": "Parcel size", "tested": "Tested"}
    columns |= {"found_study": "Whole study", "found_tfce": "TFCE", "found_fwe": "Max-t", "found": f"q < {tests.alpha}"}
    page.table(
        "findings",
        findings,
        columns | {f"supported_by_{name}": f"Also in {name}" for name in CHECK_MEASURES},
        "Parcels found under each correction (findings.tsv). Only the first corrects across measures and "
        "scales; like TFCE it counts parcels that are part of a cluster.",
    )
    top = top[(top["parcel_voxels"] == tests.size) & top["measure"].isin(MEASURES) & (top["p_study"] < tests.alpha)]
    if len(top):
        caption = "The clearest parcels of each measure (top_parcels.tsv)."
        leading = top.groupby(["contrast", "measure"]).head(LEADING)
        page.table("top_parcels", leading, PARCELS, caption, lambda row: place_link(tests, row.measure, row))
