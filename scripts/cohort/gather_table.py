"""One tidy table from the parts that jobs wrote."""

from typing import Any

from morphograph.errors import ProblemsError
from morphograph.io.tables import read_table, stack, write_table
from morphograph.plan.running import running
from morphograph.study.feature_table import primary_problems

snakemake: Any

with running(snakemake) as job:
    table = stack(read_table(path) for path in snakemake.input.parts)
    # Which features there are depends on the data, and only here are all feature sets seen together.
    if job.params.primary and (problems := list(primary_problems(job.params.primary, table["feature"].unique()))):
        raise ProblemsError(problems)
    # Tables of samples come in batches, and their order must not show it.
    if table.columns[0] == "sample":
        table = table.sort_values("sample", kind="stable")
    write_table(table, snakemake.output.table)
