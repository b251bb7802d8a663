"""A row for each branch of a batch of graphs."""

from typing import Any

import pandas as pd

from morphograph.features.branches import branch_table
from morphograph.graph.store import load_levels
from morphograph.io.tables import stack, write_table
from morphograph.plan.running import running
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    graphs, kept = load_levels(snakemake.input.graphs).get("full", {}), load_design(snakemake.input.design).samples
    tables = [
        pd.DataFrame({"sample": name, **branch_table(graph, job.params.bending_scale)})
        for name, graph in job.each(graphs, kept)
    ]
    write_table(stack([pd.DataFrame(columns=["sample"]), *tables]), snakemake.output.table)
