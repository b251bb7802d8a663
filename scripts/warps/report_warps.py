"""Figures and the page of a warp dataset."""

from typing import Any

from morphograph.plan.running import running
from morphograph.report.page import Page
from morphograph.report.results import Results
from morphograph.report.warps.page import warp_page

snakemake: Any

with running(snakemake) as job:
    told = job.params
    page = Page(told.title, lambda name: job.claim(job.folder / "figures" / name))
    warp_page(page, Results(job.folder, told.files, told.settings, told.seed, job.receipts(told.jobs)))
    page.write(snakemake.output.page, snakemake.output.summary)
    job.copy_into(snakemake.output.figures, page.saved)
