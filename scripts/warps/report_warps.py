from pathlib import Path
from typing import Any

from morphograph.plan.jobs import library_versions, logged
from morphograph.report.page import Page
from morphograph.report.warps.warp_page import warp_page

snakemake: Any

with logged(snakemake.log[0]):
    versions = library_versions(Path(snakemake.log[0]).parent)
    page = Page(snakemake.wildcards.dataset, snakemake.output.figures)
    warp_page(
        page,
        dict(snakemake.input.items()),
        snakemake.params.settings,
        versions,
        snakemake.params.seed,
        snakemake.params.stage_logs,
    )
    page.write(snakemake.output.page, snakemake.output.summary)
