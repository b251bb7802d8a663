"""The section on the subjects' registrations."""

from morphograph.errors import listing
from morphograph.report import study
from morphograph.report.page import Page
from morphograph.report.results import Results
from morphograph.report.warps import figures


def add(page: Page, results: Results) -> None:
    """Add the section."""
    kept = results.kept
    page.section("Quality control")
    study.notices(page, results)
    if outliers := kept.loc[kept["outlier"] == 1, "sample"].tolist():
        page.notices.append(f"Far from the other subjects, and kept: {listing(outliers)}. Check their registration.")
    page.figure(
        "subjects",
        figures.subjects(kept, results.ordered(kept["group"])),
        "Each subject's distance from the cohort, and its folded voxels, which are left out of profiles (qc.tsv).",
    )
