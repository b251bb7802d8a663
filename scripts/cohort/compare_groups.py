from typing import Any

from morphograph.io.tables import labelled, write_table
from morphograph.plan.jobs import logged
from morphograph.stats.cohort import load_cohort
from morphograph.stats.distances import compare

snakemake: Any

with logged(snakemake.log[0]):
    cohort = load_cohort(snakemake.input.design, snakemake.input.features)
    found = compare(cohort, seed=snakemake.params.seed, **snakemake.params.settings)
    keys = {"level": snakemake.wildcards.level, "feature_set": snakemake.wildcards.feature_set}
    write_table(labelled(found.distances, **keys), snakemake.output.distances)
    write_table(labelled(found.differences, **keys), snakemake.output.differences)
    write_table(found.correlations, snakemake.output.correlations)
