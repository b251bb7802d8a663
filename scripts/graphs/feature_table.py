from typing import Any

from morphograph.features.table import feature_table
from morphograph.io.tables import read_table, write_table
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    design = read_table(snakemake.input.design)
    write_table(feature_table(snakemake.input.features, snakemake.wildcards.level, design), snakemake.output.table)
