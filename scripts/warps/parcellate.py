"""Cut the labels into parcels, on the warps' grid."""

from typing import Any

from morphograph.brain.parcellation import save_volume
from morphograph.brain.parcels import common_grid, parcellate_file
from morphograph.io.tables import write_table
from morphograph.plan.running import running

snakemake: Any

with running(snakemake) as job:
    grid = common_grid(job.params.warps)
    parcels, table = parcellate_file(job.params.atlas, grid, int(snakemake.wildcards.voxels))
    save_volume(parcels, grid, snakemake.output.labels)
    write_table(table, snakemake.output.table)
