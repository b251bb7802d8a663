"""The sections on how far the analyses agree, and on communities of parcels."""

from morphograph.io.tables import read_table, stack
from morphograph.report.page import Page
from morphograph.report.results import Results
from morphograph.report.warps import figures


def add(page: Page, results: Results) -> None:
    """Add the sections."""
    agreement = results.table("agreement")
    page.section("Robustness")
    page.figure(
        "agreement_effects",
        figures.agreement_map(agreement, "spearman", "Spearman correlation of g"),
        "Agreement of the first contrast's maps between measures, and any thresholds, parcel sizes and datasets "
        "(agreement.tsv).",
    )
    if agreement["dice"].notna().any():
        page.figure(
            "agreement_findings",
            figures.agreement_map(agreement, "dice", "Dice overlap"),
            "Overlap of the findings; grey where neither analysis has any.",
        )
    if results.files["communities"]:
        page.section("Communities")
        page.table(
            stack(map(read_table, results.files["communities"])),
            {"map": "Label map", "count": "Communities"},
            "From each group's mean profiles, numbered from the most shrunken to the most expanded.",
        )
