"""The page of a dataset of graphs, or of another tool's features."""

from morphograph.report import classification, terms
from morphograph.report.browsing import Browser
from morphograph.report.graphs import (
    clustering,
    distances,
    effects,
    findings,
    quality,
    reduction,
    shapes,
    sholl,
    subtypes,
)
from morphograph.report.graphs.cohort import CohortView
from morphograph.report.graphs.methods import methods_paragraph
from morphograph.report.page import Page
from morphograph.report.results import Results


def cohort_page(page: Page, results: Results) -> None:
    """Fill the page: the answer, what it rests on, and then the papers' analyses. One that was not run adds nothing."""
    cohort = CohortView(results)
    notable = [*subtypes.typical_samples(cohort), *results.kept.loc[results.kept["flags"] != "", "sample"]]
    browser = Browser(page, results.design, cohort.values, list(map(cohort.described, cohort.set_of)), notable)
    findings.add(page, cohort)
    effects.add(page, cohort, browser)
    sholl.add(page, cohort)
    subtypes.add(page, cohort)
    shapes.add(page, cohort, browser)
    quality.add(page, results)
    distances.add(page, cohort)
    clustering.add(page, cohort, browser)
    classification.add(page, results)
    reduction.add(page, results)
    page.section("Methods")
    page.text(methods_paragraph(cohort))
    page.fold("Terms")
    page.add("terms", terms=terms.SHARED | terms.OF_GRAPHS)
