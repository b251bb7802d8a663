"""The effect on every feature, and the morphological distance between groups."""

from typing import Any

from morphograph.io.tables import labelled, write_table
from morphograph.plan.running import running
from morphograph.stats.cohort import load_features
from morphograph.stats.compare import compare
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    design = load_design(snakemake.input.design)
    features = load_features(snakemake.input.features, design, job.params.exclude)
    found = compare(
        features, design, job.params.settings, job.params.primary, job.params.seed, snakemake.wildcards.feature_set
    )
    write_table(labelled(found.distances, **job.keys), snakemake.output.distances)
    write_table(labelled(found.differences, **job.keys), snakemake.output.differences)
    write_table(found.correlations, snakemake.output.correlations)
