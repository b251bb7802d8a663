"""Held-out predictions and importances of one model on one feature table, and what its families give."""

from typing import Any

from morphograph.io.tables import labelled, write_table
from morphograph.learning.classify import classify
from morphograph.learning.families import family_table, no_families
from morphograph.learning.novelty import note_unlike
from morphograph.plan.running import running
from morphograph.stats.cohort import cohort_to_classify, covariate_table, load_features
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    told, keys = job.params, job.keys
    design, path = load_design(snakemake.input.design), snakemake.input.get("features")
    features = load_features(path, design, told.exclude) if path else covariate_table(design)
    cohort = cohort_to_classify(design, features, keys["feature_set"])
    found = classify(cohort, keys["model"], told.settings, told.seed, snakemake.threads)
    for name, table in found._asdict().items():
        write_table(labelled(table, **keys), snakemake.output[name])
    if path and keys["level"] == "full":
        note_unlike(found.unlabelled, keys["feature_set"])
    families = family_table(cohort, told.settings.splits, told.seed) if told.with_families else no_families()
    write_table(labelled(families, level=keys["level"], feature_set=keys["feature_set"]), snakemake.output.families)
