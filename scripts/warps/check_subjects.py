"""Which subjects are kept, their folds and outlier scores, and their design."""

from typing import Any

from morphograph.brain.cohort import with_outlier_scores
from morphograph.plan.running import running
from morphograph.study.quality import load_all_records, save_quality

snakemake: Any

with running(snakemake) as job:
    records = with_outlier_scores(load_all_records(snakemake.input.records), snakemake.input.profiles)
    save_quality(records, job.params.study, snakemake.output.table, snakemake.output.design, must_be_testable=True)
