from typing import Any

from morphograph.io.archives import load_archive
from morphograph.io.tables import labelled, write_table
from morphograph.plan.jobs import logged
from morphograph.stats.cohort import load_cohort
from morphograph.stats.embedding import cluster, interleaved_matrix

snakemake: Any

with logged(snakemake.log[0]):
    cohort = load_cohort(snakemake.input.design, snakemake.input.get("features"))
    parts = [load_archive(path, "distances")[1]["distances"] for path in snakemake.input.get("distances", [])]
    distances = interleaved_matrix(parts) if parts else None
    found = cluster(
        cohort, seed=snakemake.params.seed, threads=snakemake.threads, distances=distances, **snakemake.params.settings
    )
    keys = {"level": snakemake.wildcards.level, "feature_set": snakemake.wildcards.feature_set}
    write_table(labelled(found.scores, **keys), snakemake.output.clustering)
    write_table(labelled(found.embedding, **keys), snakemake.output.embedding)
