from typing import Any

from morphograph.features import measure
from morphograph.graph.store import load_levels
from morphograph.io.archives import save_records
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    feature_set, scale = snakemake.wildcards.feature_set, snakemake.params.bending_scale
    measured = {
        level: {name: measure(graphs.pop(name), feature_set, bending_scale=scale) for name in list(graphs)}
        for level, graphs in load_levels(snakemake.input.graphs).items()
    }
    save_records(snakemake.output.features, measured)
