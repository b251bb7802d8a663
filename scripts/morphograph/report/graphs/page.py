"""The page of a dataset of graphs, or of another tool's features."""

from morphograph.report.graphs import (
    classification,
    clustering,
    distances,
    effects,
    features,
    quality,
    reduction,
    shapes,
)
from morphograph.report.graphs.methods import methods_paragraph
from morphograph.report.page import Page
from morphograph.report.results import Results

# In the page's order. Each adds nothing where its analysis was not run.
SECTIONS = (quality, shapes, features, effects, distances, clustering, classification, reduction)


def cohort_page(page: Page, results: Results) -> None:
    """Fill the page."""
    for section in SECTIONS:
        section.add(page, results)
    page.section("Methods")
    page.text(methods_paragraph(results))
