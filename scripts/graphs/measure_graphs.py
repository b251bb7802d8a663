"""One feature set for a batch of graphs."""

from typing import Any

from morphograph.features import level_without_axon, measure
from morphograph.features.axon import without_axons
from morphograph.graph.store import load_levels
from morphograph.io.archives import save_records
from morphograph.plan.running import running
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    feature_set, kept = snakemake.wildcards.feature_set, load_design(snakemake.input.design).samples
    levels = load_levels(snakemake.input.graphs)
    if job.params.also_without_axon:
        levels[level_without_axon("full")] = without_axons(levels.get("full", {}))
    measured = {
        # Each graph is let go once measured, and with it all that it has cached.
        level: {
            name: measure(graphs.pop(name), feature_set, bending_scale=job.params.bending_scale)
            for name, _ in job.each(graphs, kept)
        }
        for level, graphs in levels.items()
    }
    save_records(snakemake.output.features, measured)
