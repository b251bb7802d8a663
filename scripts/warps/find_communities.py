"""Label maps of parcels with similar profiles, from each group's mean."""

from typing import Any

import pandas as pd

from morphograph.brain.cohort import mean_quantiles
from morphograph.brain.communities import communities
from morphograph.brain.parcellation import Parcellation
from morphograph.io.files import file_name
from morphograph.io.tables import write_table
from morphograph.plan.running import running
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    parcels, settings, maps = Parcellation(snakemake.input.labels), job.params.settings, []
    for group, quantiles in mean_quantiles(snakemake.input.profiles, load_design(snakemake.input.design)):
        for method in settings.methods:
            name = f"parcels/{snakemake.wildcards.voxels}/communities/{method}_{file_name(group)}.nii.gz"
            numbers = communities(quantiles, method, settings, job.params.seed)
            parcels.paint(numbers, job.claim(job.folder / name))
            maps.append({"map": name, "count": numbers.max()})
    write_table(pd.DataFrame(maps), snakemake.output.index)
