from typing import Any

from morphograph.cohort.data import load_cohort
from morphograph.cohort.distances import compare
from morphograph.io.tables import labelled, write_table
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    cohort = load_cohort(snakemake.input.design, snakemake.input.features)
    found = compare(cohort, seed=snakemake.params.seed, **snakemake.params.settings)
    keys = {"level": snakemake.wildcards.level, "feature_set": snakemake.wildcards.feature_set}
    write_table(labelled(found.distances, **keys), snakemake.output.distances)
    write_table(labelled(found.differences, **keys), snakemake.output.differences)
    write_table(found.correlations, snakemake.output.correlations)
