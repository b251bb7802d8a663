"""Figures and the page of a warp dataset."""

from typing import Any

from morphograph.plan.running import running
from morphograph.report.warps.page import warp_page
from morphograph.report.writing import write_report

snakemake: Any

with running(snakemake) as job:
    write_report(job, snakemake.output, warp_page)
