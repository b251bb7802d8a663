"""One feature set for a batch of graphs."""

from typing import Any

from morphograph.features import measure
from morphograph.graph.store import load_levels
from morphograph.io.archives import save_records
from morphograph.plan.running import running
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    feature_set, kept = snakemake.wildcards.feature_set, load_design(snakemake.input.design).samples
    measured = {
        # Each graph is let go once measured, and with it all that it has cached.
        level: {
            name: measure(graphs.pop(name), feature_set, bending_scale=job.params.bending_scale)
            for name, _ in job.each(graphs, kept)
        }
        for level, graphs in load_levels(snakemake.input.graphs).items()
    }
    save_records(snakemake.output.features, measured)
