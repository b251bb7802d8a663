"""Every level of a batch of graphs, with its size and fidelity."""

from typing import Any

import pandas as pd

from morphograph.features import level_without_axon
from morphograph.features.axon import has_axon_and_more, without_axon
from morphograph.graph.store import load_levels, save_levels
from morphograph.io.tables import write_table
from morphograph.plan.running import running
from morphograph.reduction import reduce_levels
from morphograph.reduction.fidelity import level_records
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    reduced: dict[str, Any] = {}
    rows = []
    kept = load_design(snakemake.input.design).samples
    for name, graph in job.each(load_levels(snakemake.input.graphs).get("full", {}), kept):
        levels = reduce_levels(graph, job.params.settings)
        rows += [{"sample": name, **record} for record in level_records(levels)]
        for level in list(levels)[1:]:
            reduced.setdefault(level, {})[name] = levels[level]
        if job.params.also_without_axon and has_axon_and_more(graph):
            for level, cut in list(reduce_levels(without_axon(graph), job.params.settings).items())[1:]:
                reduced.setdefault(level_without_axon(level), {})[name] = cut
    save_levels(snakemake.output.graphs, reduced)
    write_table(pd.DataFrame(rows or {"sample": []}), snakemake.output.sizes)
