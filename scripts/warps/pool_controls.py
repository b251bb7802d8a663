"""The fixed pool of control parcels that reference degree compares with."""

from typing import Any

from morphograph.brain.cohort import control_pool
from morphograph.brain.profiles import save_values
from morphograph.plan.running import running
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    design = load_design(snakemake.input.design)
    save_values(snakemake.output.pool, control_pool(snakemake.input.profiles, design, job.params.seed))
