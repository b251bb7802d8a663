"""One tidy table from the parts that jobs wrote."""

from typing import Any

from morphograph.io.tables import read_table, stack, write_table
from morphograph.plan.running import running

snakemake: Any

with running(snakemake):
    table = stack(read_table(path) for path in snakemake.input.parts)
    # Tables of samples come in batches, and their order must not show it.
    if table.columns[0] == "sample":
        table = table.sort_values("sample", kind="stable")
    write_table(table, snakemake.output.table)
