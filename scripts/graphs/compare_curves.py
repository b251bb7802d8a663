"""Sholl curves by subject, the effect at each radius, and the test of each whole curve."""

from typing import Any

from morphograph.features.sholl_curves import load_curves
from morphograph.io.tables import write_table
from morphograph.plan.running import running
from morphograph.stats.curves import curve_effects, curve_subject_means
from morphograph.stats.searches import save_searches
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    design = load_design(snakemake.input.design)
    curves = {
        name: own.loc[list(design.samples)] for name, own in load_curves(snakemake.input.curves).by_neurite().items()
    }
    found = curve_effects(curves, design, job.params.permutations, job.params.seed)
    write_table(found.tests, snakemake.output.sholl_tests)
    save_searches(snakemake.output.searches, found.searches)
    write_table(found.differences, snakemake.output.sholl_differences)
    write_table(curve_subject_means(curves, design), snakemake.output.sholl_subjects)
