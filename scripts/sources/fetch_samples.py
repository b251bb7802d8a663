"""Download or synthesise the samples of a dataset that has a `source`."""

from typing import Any

from morphograph.io.files import write_text
from morphograph.plan.running import running
from morphograph.sources.fetch import fetch_source

snakemake: Any

with running(snakemake) as job:
    told = job.params
    count = fetch_source(told.source, told.kind, told.network_type, told.seed, job.folder / "source", job)
    write_text(snakemake.output.done, f"{count} samples\n")
