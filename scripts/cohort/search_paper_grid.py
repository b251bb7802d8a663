from typing import Any

from morphograph.io.tables import labelled, write_table
from morphograph.learning.classify import paper_grid
from morphograph.plan.jobs import logged
from morphograph.stats.cohort import load_cohort

snakemake: Any

with logged(snakemake.log[0]):
    cohort = load_cohort(snakemake.input.design, snakemake.input.features)
    grid = paper_grid(cohort, snakemake.params.seed, snakemake.threads)
    write_table(
        labelled(grid, level=snakemake.wildcards.level, feature_set=snakemake.wildcards.feature_set),
        snakemake.output.svm_grid,
    )
