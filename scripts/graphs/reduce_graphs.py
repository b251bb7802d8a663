from typing import Any

import pandas as pd

from morphograph.errors import reading
from morphograph.graph.store import load_levels, save_levels
from morphograph.io.tables import write_table
from morphograph.plan.jobs import logged
from morphograph.reduction import reduce_levels
from morphograph.reduction.fidelity import level_records

snakemake: Any

with logged(snakemake.log[0]):
    reduced: dict[str, Any] = {}
    rows = []
    for name, graph in load_levels(snakemake.input.graphs).get("full", {}).items():
        with reading(f"sample {name}", "graph"):
            levels = reduce_levels(graph, snakemake.params.settings)
        rows += [{"sample": name, **record} for record in level_records(levels)]
        for level in list(levels)[1:]:
            reduced.setdefault(level, {})[name] = levels[level]
    save_levels(snakemake.output.graphs, reduced)
    write_table(pd.DataFrame(rows or {"sample": []}), snakemake.output.sizes)
