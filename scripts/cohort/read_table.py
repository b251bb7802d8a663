"""Another tool's features, their means by subject, and their design."""

from typing import Any

from morphograph.plan.running import running
from morphograph.stats.cohort import save_features
from morphograph.stats.given import given_features
from morphograph.study.quality import save_quality

snakemake: Any

with running(snakemake) as job:
    features, records, study = given_features(job.params.study, job.params.features)
    design = save_quality(records, study, snakemake.output.table, snakemake.output.design, snakemake.output.by_subject)
    save_features(features, design, snakemake.output.features, snakemake.output.subjects)
