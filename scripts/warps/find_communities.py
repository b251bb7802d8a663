from pathlib import Path
from typing import Any

from morphograph.brain.communities import communities
from morphograph.brain.parcellation import Parcellation
from morphograph.brain.profiles import mean_quantiles
from morphograph.io.files import file_name
from morphograph.io.tables import read_table
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    parcels, settings = Parcellation(snakemake.input.labels), snakemake.params.settings
    for group, rows in read_table(snakemake.input.design).groupby("group"):
        quantiles = mean_quantiles(snakemake.input.profiles, set(rows["sample"]))
        for method in settings["methods"]:
            path = Path(snakemake.output.folder, f"{method}_{file_name(str(group))}.nii.gz")
            parcels.paint(communities(quantiles, method, settings, snakemake.params.seed), path)
