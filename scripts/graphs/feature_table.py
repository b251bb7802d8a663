"""The features of all kept samples at one level, and their means by subject."""

from typing import Any

from morphograph.features.table import gather_features
from morphograph.plan.running import running
from morphograph.stats.cohort import save_features
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake):
    design = load_design(snakemake.input.design)
    features = gather_features(snakemake.input.features, snakemake.wildcards.level, design.samples)
    save_features(features, design, snakemake.output.table, snakemake.output.subjects)
