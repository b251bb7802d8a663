"""Parcel-wise tests of one measure, as a table and as maps."""

from pathlib import Path
from typing import Any

from morphograph.brain.cohort import save_block_values, stacked_values
from morphograph.brain.parcellation import Parcellation
from morphograph.brain.testing import MAPS, compare_parcels, map_name
from morphograph.io.tables import read_table, write_table
from morphograph.plan.running import running
from morphograph.stats.blocks import block_means
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    design = load_design(snakemake.input.design)
    means = block_means(design, stacked_values(snakemake.input.measured, design.samples))
    tests = compare_parcels(
        means, design, read_table(snakemake.input.parcels), job.params.permutations, job.params.seed
    )
    write_table(tests, snakemake.output.table)
    save_block_values(means, design, snakemake.output.measured)
    parcels = Parcellation(snakemake.input.labels)
    for index, (contrast, rows) in enumerate(tests.groupby("contrast", sort=False)):
        for name, shown in MAPS.items():
            path = Path(snakemake.output[name])
            if index:  # the first contrast's maps have the plain names
                path = job.claim(path.with_name(map_name(snakemake.wildcards.measure, str(contrast), name)))
            parcels.paint(rows[shown.column].to_numpy(float), path, shown.background)
