from typing import Any

from morphograph.brain.measures import measure_parcels, pool_without
from morphograph.brain.profiles import each_subject, load_values, save_values
from morphograph.io.tables import read_table
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    subject_of = read_table(snakemake.input.design).set_index("sample")["subject"]
    pool = load_values(snakemake.input.pool)
    measured = {
        sample: measure_parcels(
            profiles, snakemake.params.recipe, snakemake.threads, pool_without(pool, subject_of[sample])
        )
        for sample, profiles in each_subject([snakemake.input.profiles], set(subject_of.index))
    }
    save_values(snakemake.output.measured, measured)
