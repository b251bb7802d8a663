"""A batch of warps to log-Jacobian profiles of each parcel."""

from typing import Any

from morphograph.brain.parcellation import Parcellation
from morphograph.brain.profiles import save_values
from morphograph.brain.subjects import profile_batch
from morphograph.io.archives import save_records
from morphograph.plan.running import running

snakemake: Any

with running(snakemake) as job:
    members = (member for _, member in job.each({member.sample: member for member in job.params.members}))
    profiles, records = profile_batch(members, Parcellation(snakemake.input.labels), job.params.settings)
    save_values(snakemake.output.profiles, profiles)
    save_records(snakemake.output.records, records)
