"""A batch of files to graphs in normal form."""

from typing import Any

from morphograph.graph.store import save_levels
from morphograph.io.archives import save_records
from morphograph.plan.running import running
from morphograph.readers.batch import read_batch

snakemake: Any

with running(snakemake) as job:
    # Tiles of one extract follow each other, so that it is parsed once.
    members = {member.sample: member for member in sorted(job.params.members, key=lambda member: member.path)}
    graphs, records = read_batch((member for _, member in job.each(members)), job.params.kind, job.params.reading)
    save_levels(snakemake.output.graphs, {"full": graphs})
    save_records(snakemake.output.records, records)
