"""The page of a warp dataset. Maps show the first parcel size; tables and agreement cover all."""

from morphograph.report.page import Page
from morphograph.report.results import Results
from morphograph.report.warps import effects, findings, places, quality, robustness, runtime
from morphograph.report.warps.methods import methods_paragraph

# In the page's order.
SECTIONS = (findings, quality, effects, places, robustness, runtime)


def warp_page(page: Page, results: Results) -> None:
    """Fill the page."""
    for section in SECTIONS:
        section.add(page, results)
    page.section("Methods")
    page.text(methods_paragraph(results))
