"""Which subjects are kept, their folds and outlier scores, their design, and their regional volumes."""

from typing import Any

from morphograph.brain.cohort import stacked_values, with_outlier_scores
from morphograph.brain.regions import Regions
from morphograph.io.tables import labelled, read_table, write_table
from morphograph.plan.running import running
from morphograph.study.quality import load_all_records, save_quality

snakemake: Any

with running(snakemake) as job:
    records = with_outlier_scores(load_all_records(snakemake.input.records), snakemake.input.profiles)
    outputs = snakemake.output
    design = save_quality(
        records, job.params.study, outputs.table, outputs.design, outputs.by_subject, must_be_testable=True
    )
    regions = Regions(read_table(snakemake.input.coverage))
    volumes = regions.volumes(stacked_values(snakemake.input.volumes, design.samples))
    write_table(labelled(volumes, sample=design.samples, group=design.groups), outputs.volumes)
