from typing import Any

from morphograph.brain.parcellation import Parcellation
from morphograph.brain.profiles import save_values
from morphograph.brain.subjects import profile_batch
from morphograph.io.archives import save_records
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    parcels = Parcellation(snakemake.input.labels)
    profiles, records = profile_batch(snakemake.params.members, parcels, snakemake.params.settings)
    save_values(snakemake.output.profiles, profiles)
    save_records(snakemake.output.records, records)
