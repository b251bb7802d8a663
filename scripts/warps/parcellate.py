from typing import Any

from morphograph.brain.parcellation import save_volume
from morphograph.brain.parcels import common_grid, parcellate_file
from morphograph.io.tables import write_table
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    settings = snakemake.params.settings
    grid = common_grid([member["path"] for member in snakemake.params.warps])
    size = int(snakemake.wildcards.voxels)
    parcels, table = parcellate_file(settings["labels"], settings["label_table"], settings["compartments"], grid, size)
    save_volume(parcels, grid, snakemake.output.labels)
    write_table(table, snakemake.output.table)
