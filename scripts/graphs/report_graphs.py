from pathlib import Path
from typing import Any

from morphograph.plan.jobs import library_versions, logged
from morphograph.report.graphs.graph_page import graph_page
from morphograph.report.page import Page

snakemake: Any

with logged(snakemake.log[0]):
    versions = library_versions(Path(snakemake.log[0]).parent)
    page = Page(snakemake.wildcards.dataset, snakemake.output.figures)
    graph_page(page, dict(snakemake.input.items()), snakemake.params.settings, versions, snakemake.params.seed)
    page.write(snakemake.output.page, snakemake.output.summary)
