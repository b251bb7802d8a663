from typing import Any

from morphograph.io.archives import load_archive
from morphograph.io.tables import labelled, write_table
from morphograph.learning.neural.split import run_split
from morphograph.learning.scores import KEYS
from morphograph.plan.jobs import logged
from morphograph.stats.cohort import load_cohort

snakemake: Any

with logged(snakemake.log[0]):
    header, arrays = load_archive(snakemake.input.clouds, "point clouds")
    clouds = dict(zip(header["samples"], arrays["clouds"], strict=True))
    cohort, job, params = load_cohort(snakemake.input.design), snakemake.wildcards, snakemake.params
    held_out, unlabelled = run_split(cohort, clouds, job.model, int(job.part), params.settings, params.seed)
    keys = {key: snakemake.wildcards[key] for key in KEYS}
    write_table(labelled(held_out, **keys), snakemake.output.held_out)
    write_table(labelled(unlabelled, **keys), snakemake.output.unlabelled)
