"""Figures and the page of a dataset of graphs or features."""

from typing import Any

from morphograph.plan.running import running
from morphograph.report.graphs.page import cohort_page
from morphograph.report.writing import write_report

snakemake: Any

with running(snakemake) as job:
    write_report(job, snakemake.output, cohort_page)
