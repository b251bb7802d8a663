"""Each subject against the controls: a z map of its parcels, and its deviant regions."""

from typing import Any

import numpy as np

from morphograph.brain.cohort import stacked_values
from morphograph.brain.individuals import deviant_regions
from morphograph.brain.parcellation import Parcellation
from morphograph.brain.regions import Regions
from morphograph.io.tables import read_table, write_table
from morphograph.plan.running import running
from morphograph.plan.steps.warps import z_map
from morphograph.stats.cohort import load_features
from morphograph.stats.deviations import deviations
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    design, parcels = load_design(snakemake.input.design), Parcellation(snakemake.input.labels)
    regions = Regions(read_table(snakemake.input.coverage), job.params.regions)
    volumes = regions.log_volumes(load_features(snakemake.input.volumes, design))
    write_table(deviant_regions(volumes, regions.table, design, job.params.alpha), snakemake.output.deviations)
    for deviation in deviations(stacked_values(snakemake.input.measured, design.samples), design):
        path = job.folder / z_map(design.samples[deviation.row])
        parcels.paint(np.round(deviation.z, 2), job.claim(path))
