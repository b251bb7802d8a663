"""Some splits of a neural classifier."""

from typing import Any

from morphograph.io.archives import load_archive
from morphograph.io.tables import labelled, stack, write_table
from morphograph.learning.neural.split import run_split
from morphograph.plan.running import running
from morphograph.stats.cohort import cohort_to_classify
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    header, arrays = load_archive(snakemake.input.clouds, "point clouds")
    clouds = dict(zip(header["samples"], arrays["clouds"], strict=True))
    cohort, keys = cohort_to_classify(load_design(snakemake.input.design)), dict(job.keys)
    del keys["part"]
    fits = [run_split(cohort, clouds, keys["model"], k, job.params.settings, job.params.seed) for k in job.params.fits]
    held_out, unlabelled = zip(*fits, strict=True)
    write_table(labelled(stack(held_out), **keys), snakemake.output.held_out)
    write_table(labelled(stack(unlabelled), **keys), snakemake.output.unlabelled)
