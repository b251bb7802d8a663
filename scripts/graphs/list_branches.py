from typing import Any

import pandas as pd

from morphograph.features.branches import branch_table
from morphograph.graph.store import load_levels
from morphograph.io.tables import stack, write_table
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    graphs = load_levels(snakemake.input.graphs).get("full", {})
    scale = snakemake.params.bending_scale
    tables = [
        pd.DataFrame({"sample": name, **branch_table(graph.noting(bending_scale=scale))})
        for name, graph in graphs.items()
    ]
    write_table(stack([pd.DataFrame(columns=["sample"]), *tables]), snakemake.output.table)
