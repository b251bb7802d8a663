"""The page of a warp dataset. Maps show the first parcel size; tables and agreement cover all."""

from morphograph.report import classification, terms
from morphograph.report.page import Page
from morphograph.report.results import Results
from morphograph.report.warps import findings, maps, quality, regions, robustness, runtime
from morphograph.report.warps.methods import methods_paragraph
from morphograph.report.warps.tests import BrainTests


def warp_page(page: Page, results: Results) -> None:
    """Fill the page."""
    tests = BrainTests(results)
    for section in (findings, maps, regions, quality):
        section.add(page, tests)
    classification.add(page, results)
    robustness.add(page, results)
    page.section("Methods")
    page.text(methods_paragraph(tests))
    page.fold("Terms and run time")
    page.add("terms", terms=terms.SHARED | terms.OF_WARPS)
    runtime.add(page, results)
