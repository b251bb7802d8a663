from typing import Any

from morphograph.brain.measures import measure_parcels
from morphograph.brain.profiles import load_values, save_values
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    measured = {
        sample: measure_parcels(profiles, snakemake.params.recipe, snakemake.threads)
        for sample, profiles in load_values(snakemake.input.profiles).items()
    }
    save_values(snakemake.output.measured, measured)
