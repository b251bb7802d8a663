"""Held-out predictions and importances of one model on one feature table."""

from typing import Any

from morphograph.io.tables import labelled, write_table
from morphograph.learning.classify import classify
from morphograph.plan.running import running
from morphograph.stats.cohort import cohort_to_classify, covariate_table, load_features
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    design, path = load_design(snakemake.input.design), snakemake.input.get("features")
    features = load_features(path, design, job.params.exclude) if path else covariate_table(design)
    cohort = cohort_to_classify(design, features)
    found = classify(cohort, snakemake.wildcards.model, job.params.settings, job.params.seed, snakemake.threads)
    for name, table in found._asdict().items():
        write_table(labelled(table, **job.keys), snakemake.output[name])
