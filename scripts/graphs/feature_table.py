"""The features of all kept samples at one level, and their means by subject."""

from typing import Any

from morphograph.features.sholl_curves import curve_summaries, load_curves
from morphograph.features.table import gather_features
from morphograph.plan.running import running
from morphograph.stats.cohort import save_features
from morphograph.study.design import load_design
from morphograph.study.whole_cells import load_whole_cells

snakemake: Any

with running(snakemake):
    design = load_design(snakemake.input.design)
    level, cells = snakemake.wildcards.level, load_whole_cells(snakemake.input.get("whole_cells"))
    features = gather_features(snakemake.input.features, level, design.samples, cells.without_axon, cells.left_out)
    if curves := snakemake.input.get("curves"):
        features = features.join(curve_summaries(load_curves(curves)))
    save_features(features, design, snakemake.output.table, snakemake.output.subjects)
