"""A batch of warps to log-Jacobian profiles of each parcel, and the volume of each region."""

from typing import Any

from morphograph.brain.parcellation import Parcellation
from morphograph.brain.profiles import save_values
from morphograph.brain.subjects import profile_batch
from morphograph.io.archives import save_records
from morphograph.plan.running import running

snakemake: Any

with running(snakemake) as job:
    members = (member for _, member in job.each({member.sample: member for member in job.params.members}))
    parcels, regions = Parcellation(snakemake.input.labels), Parcellation(snakemake.input.regions)
    found = profile_batch(members, parcels, regions, job.params.settings)
    save_values(snakemake.output.profiles, found.profiles)
    save_values(snakemake.output.volumes, found.volumes)
    save_records(snakemake.output.records, found.records)
