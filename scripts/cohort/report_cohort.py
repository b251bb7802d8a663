"""Figures and the page of a dataset of graphs or features."""

from typing import Any

from morphograph.plan.running import running
from morphograph.report.graphs.page import cohort_page
from morphograph.report.page import Page
from morphograph.report.results import Results

snakemake: Any

with running(snakemake) as job:
    told = job.params
    page = Page(told.title, lambda name: job.claim(job.folder / "figures" / name))
    cohort_page(page, Results(job.folder, told.files, told.settings, told.seed, job.receipts(told.jobs)))
    page.write(snakemake.output.page, snakemake.output.summary)
    job.copy_into(snakemake.output.figures, page.saved)
