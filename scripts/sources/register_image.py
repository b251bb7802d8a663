"""Affine and SyN registration of one brain image to the template."""

from typing import Any

from morphograph.brain.registration import register
from morphograph.plan.running import running

snakemake: Any

with running(snakemake) as job:
    job.working_on(snakemake.wildcards.key)
    register(job.params.image, job.params.template, snakemake.output.warp, snakemake.output.affine, job.params.seed)
