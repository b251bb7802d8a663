"""Check the labels, and cut them into parcels on the warps' grid."""

from typing import Any

from morphograph.brain.anatomy import read_anatomy
from morphograph.brain.parcellation import save_volume
from morphograph.brain.parcels import common_grid, parcellate_file
from morphograph.io.tables import write_table
from morphograph.plan.running import running

snakemake: Any

with running(snakemake) as job:
    grid = common_grid(job.params.warps)
    anatomy = read_anatomy(job.params.template, job.params.warps, grid, job.params.jacobians)
    cut = parcellate_file(job.params.atlas, grid, int(snakemake.wildcards.voxels), anatomy)
    save_volume(anatomy.picture(grid), grid, snakemake.output.anatomy)
    save_volume(cut.parcels, grid, snakemake.output.labels)
    save_volume(cut.regions, grid, snakemake.output.regions)
    write_table(cut.table, snakemake.output.table)
    write_table(cut.coverage, snakemake.output.coverage)
