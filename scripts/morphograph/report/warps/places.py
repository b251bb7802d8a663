"""The section on where the findings are."""

from morphograph.report.page import Page
from morphograph.report.results import Results
from morphograph.report.warps.findings import shown_rows

LEADING = 5
ANALYSIS = {"contrast": "Contrast", "measure": "Measure"}
PARCEL_COLUMNS = {
    "parcel": "Parcel",
    "region": "Region",
    **{axis: axis for axis in "xyz"},
    "estimate": "Estimate",
    "ci_low": "95% from",
    "ci_high": "to",
    "hedges_g": "g",
    "q": "q",
    "p_fwe": "Family-wise p",
    "supported_by": "Supported by",
}
COUNTS = {"compartment": "Compartment", "parcels": "Parcels", "higher": "Higher", "lower": "Lower", "mean_g": "Mean g"}


def add(page: Page, results: Results) -> None:
    """Add the section, if anything was found."""
    top, regions, compartments = (shown_rows(results, name) for name in ("top_parcels", "regions", "compartments"))
    regions = regions[regions["found"] > 0]
    if regions.empty:
        return
    page.section("Parcels and regions")
    keys = list(ANALYSIS)
    page.table(
        top[top["q"] < results.settings.warps.alpha].groupby(keys).head(LEADING).astype({"parcel": str}),
        ANALYSIS | PARCEL_COLUMNS,
        "The strongest findings of each measure, with positions in mm (top_parcels.tsv).",
    )
    page.table(
        regions.sort_values([*keys, "found"], ascending=[True, True, False]).groupby(keys).head(LEADING),
        ANALYSIS | {"region": "Region"} | COUNTS,
        "The regions with most findings (regions.tsv).",
    )
    page.table(
        compartments[compartments["found"] > 0], ANALYSIS | COUNTS, "Compartments with findings (compartments.tsv)."
    )
