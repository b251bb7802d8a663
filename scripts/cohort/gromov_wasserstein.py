"""A share of the pairwise Gromov-Wasserstein distances."""

from typing import Any

from morphograph.io.archives import load_archive, save_archive
from morphograph.plan.running import running
from morphograph.stats.gromov import distance_part

snakemake: Any

with running(snakemake) as job:
    spaces, told = load_archive(snakemake.input.spaces, "metric spaces")[1]["spaces"], job.params
    distances = distance_part(spaces, int(snakemake.wildcards.part), told.parts, told.settings.starts, told.seed)
    save_archive(snakemake.output.distances, "distances", {}, {"distances": distances})
