from typing import Any

from morphograph.brain.profiles import control_pool, save_values
from morphograph.io.tables import read_table
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    design, reference = read_table(snakemake.input.design), snakemake.params.groups[0]
    save_values(snakemake.output.pool, control_pool(snakemake.input.profiles, design, reference, snakemake.params.seed))
