"""Accuracy at each of the reduction paper's 4,500 SVM settings."""

from typing import Any

from morphograph.io.tables import labelled, write_table
from morphograph.learning.grid import paper_grid
from morphograph.plan.running import running
from morphograph.stats.cohort import cohort_to_classify, load_features
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    design = load_design(snakemake.input.design)
    cohort = cohort_to_classify(design, load_features(snakemake.input.features, design, job.params.exclude))
    write_table(labelled(paper_grid(cohort, job.params.seed, snakemake.threads), **job.keys), snakemake.output.svm_grid)
