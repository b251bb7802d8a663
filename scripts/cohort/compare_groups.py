"""The effect on every feature, and the morphological distance between groups."""

from typing import Any

from morphograph.io.tables import labelled, read_table, write_table
from morphograph.plan.running import running
from morphograph.stats.cohort import load_features
from morphograph.stats.compare import compare
from morphograph.stats.searches import save_searches
from morphograph.stats.threats import find_threats
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    design = load_design(snakemake.input.design)
    features = load_features(snakemake.input.features, design, job.params.exclude)
    found = compare(
        features, design, job.params.settings, job.params.primary, job.params.seed, snakemake.wildcards.feature_set
    )
    write_table(labelled(found.distances, **job.keys), snakemake.output.distances)
    threats = find_threats(read_table(snakemake.input.qc), features, design, found.differences, job.keys["feature_set"])
    differences = found.differences.merge(threats.findings[["contrast", "feature", "threat"]], how="left")
    write_table(labelled(differences, **job.keys), snakemake.output.differences)
    write_table(labelled(threats.cohort, **job.keys), snakemake.output.threats)
    save_searches(snakemake.output.searches, found.searches)
    write_table(found.correlations, snakemake.output.correlations)
