"""t-SNE and Ward's clusters, and their agreement with the groups. On one table of a dataset, its subtypes too."""

from typing import Any

from morphograph.io.archives import load_archive
from morphograph.io.tables import labelled, write_table
from morphograph.plan.running import running
from morphograph.stats.cohort import load_features, make_cohort
from morphograph.stats.embedding import cluster, interleaved_matrix
from morphograph.stats.subtypes import find_subtypes
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    design, features, distances = load_design(snakemake.input.design), None, None
    if parts := snakemake.input.get("distances"):
        distances = interleaved_matrix([load_archive(path, "distances")[1]["distances"] for path in parts])
    else:
        features = load_features(snakemake.input.features, design, job.params.exclude)
    found = cluster(make_cohort(design, features), job.params.settings, job.params.seed, snakemake.threads, distances)
    write_table(labelled(found.scores, **job.keys), snakemake.output.clustering)
    write_table(labelled(found.embedding, **job.keys), snakemake.output.embedding)
    if features is not None and (permutations := job.params.subtype_permutations):
        subtypes = find_subtypes(features, design, job.params.settings.clusters, permutations, job.params.seed)
        summary = labelled(subtypes.subtype_summary, feature_set=job.keys["feature_set"])
        for name, table in subtypes._replace(subtype_summary=summary)._asdict().items():
            write_table(table, job.claim(job.folder / f"{name}.tsv"))
