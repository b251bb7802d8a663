"""The section on the labels and on the subjects' registrations."""

from morphograph.errors import counted, listing
from morphograph.report import study
from morphograph.report.page import Page
from morphograph.report.warps import figures
from morphograph.report.warps.slices import labels_over_anatomy
from morphograph.report.warps.tests import BrainTests


def add(page: Page, tests: BrainTests) -> None:
    """Add the section."""
    results, coverage = tests.results, tests.results.table("coverage")
    kept, left_out, voxels = results.kept, coverage["voxels_left_out"].sum(), coverage["voxels"].sum()
    result = (
        f"{counted(left_out, 'voxel')} of {voxels:,} ({left_out / voxels:.1%}) lie in scraps too small for a parcel. "
        "They count in regional volumes only."
    )
    if unparcelled := coverage.loc[coverage["voxels_left_out"] == coverage["voxels"], "region"].tolist():
        result += f" Without any parcel: {listing(unparcelled, 4)}."
    page.section("Quality control", result)
    ground = "the template" if tests.settings.template else "how far five subjects deform (set `template` for anatomy)"
    page.figure("labels", labels_over_anatomy(tests), f"The regions' outlines over {ground}. They should follow it.")
    page.fold("Registrations and exclusions")
    study.notices(page, results)
    if len(threats := results.table("threats")):
        caption = "Columns of the sheet that could account for an effect on regional volumes (threats.tsv)."
        page.table("threats", threats, {"threat": "Threat"}, caption)
    page.figure(
        "subjects",
        figures.subjects(kept, results.ordered(kept["group"])),
        "Each subject's distance from the cohort, and its folded voxels, which are left out of profiles (qc.tsv).",
    )
