from typing import Any

from morphograph.io.tables import labelled, write_table
from morphograph.learning.classify import classify
from morphograph.learning.scores import KEYS
from morphograph.plan.jobs import logged
from morphograph.stats.cohort import load_cohort

snakemake: Any

with logged(snakemake.log[0]):
    cohort = load_cohort(snakemake.input.design, snakemake.input.features)
    found = classify(
        cohort, snakemake.wildcards.model, snakemake.params.settings, snakemake.params.seed, snakemake.threads
    )
    keys = {key: snakemake.wildcards[key] for key in KEYS}
    for name, table in found._asdict().items():
        write_table(labelled(table, **keys), snakemake.output[name])
