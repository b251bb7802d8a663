"""One feature set for the pixels of a batch of masks."""

from functools import lru_cache
from typing import Any

from morphograph.config.catalogue import FEATURE_SETS, load
from morphograph.graph.store import load_levels
from morphograph.io.archives import save_records
from morphograph.plan.running import running
from morphograph.readers.batch import row_of
from morphograph.readers.mask import pixels_by_sample
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    reading, kept = job.params.reading, load_design(snakemake.input.design).samples
    members = {member.sample: member for member in job.params.members}
    compute = load(FEATURE_SETS[snakemake.wildcards.feature_set].target)
    pixels_of = lru_cache(1)(lambda row: pixels_by_sample(row, members[row].path, members[row].own(reading)))
    graphs = load_levels(snakemake.input.graphs).get("full", {})
    measured = {name: compute(pixels_of(row_of(name, reading))[name]) for name, _ in job.each(graphs, kept)}
    save_records(snakemake.output.features, {"full": measured})
