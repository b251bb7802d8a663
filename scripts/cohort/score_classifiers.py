from typing import Any

from morphograph.io.tables import read_table, stack, write_table
from morphograph.learning.scores import score
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    scores = score(stack(read_table(path) for path in snakemake.input.held_out))
    for name, table in scores._asdict().items():
        write_table(table, snakemake.output[name])
