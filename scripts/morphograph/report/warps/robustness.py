"""The sections on how far the analyses agree, and on communities of parcels."""

import pandas as pd

from morphograph.io.tables import read_table, stack
from morphograph.report.page import Page
from morphograph.report.results import Results
from morphograph.report.warps import figures


def add(page: Page, results: Results) -> None:
    """Add the sections."""
    agreement = results.table("agreement")
    if agreement["spearman"].notna().any():
        _agreement(page, agreement)
    if results.files["communities"]:
        page.section("Communities")
        page.table(
            "communities",
            stack(map(read_table, results.files["communities"])),
            {"map": "Label map", "count": "Communities"},
            "From each group's mean profiles, numbered from the most shrunken to the most expanded.",
        )


def _agreement(page: Page, agreement: pd.DataFrame) -> None:
    page.section("Robustness")
    page.fold("Agreement between the analyses")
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
