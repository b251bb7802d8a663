from typing import Any

from morphograph.config.schema import resolve
from morphograph.graph.store import save_levels
from morphograph.io.archives import save_records
from morphograph.plan.jobs import logged
from morphograph.readers.batch import read_batch

snakemake: Any

with logged(snakemake.log[0]):
    graphs, records = read_batch(snakemake.params.members, resolve({}) | snakemake.params.settings)
    save_levels(snakemake.output.graphs, {"full": graphs})
    save_records(snakemake.output.records, records)
