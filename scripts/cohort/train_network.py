"""One split of a neural classifier."""

from typing import Any

from morphograph.io.archives import load_archive
from morphograph.io.tables import labelled, write_table
from morphograph.learning.neural.split import run_split
from morphograph.plan.running import running
from morphograph.stats.cohort import cohort_to_classify
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    header, arrays = load_archive(snakemake.input.clouds, "point clouds")
    clouds = dict(zip(header["samples"], arrays["clouds"], strict=True))
    cohort, keys = cohort_to_classify(load_design(snakemake.input.design)), dict(job.keys)
    split = int(keys.pop("part"))
    held_out, unlabelled = run_split(cohort, clouds, keys["model"], split, job.params.settings, job.params.seed)
    write_table(labelled(held_out, **keys), snakemake.output.held_out)
    write_table(labelled(unlabelled, **keys), snakemake.output.unlabelled)
