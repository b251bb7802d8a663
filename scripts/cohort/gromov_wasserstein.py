from typing import Any

from morphograph.io.archives import load_archive, save_archive
from morphograph.plan.jobs import logged
from morphograph.stats.gromov import distance_part

snakemake: Any

with logged(snakemake.log[0]):
    spaces = load_archive(snakemake.input.spaces, "metric spaces")[1]["spaces"]
    params = snakemake.params
    distances = distance_part(
        spaces, int(snakemake.wildcards.part), params.parts, params.settings["starts"], params.seed
    )
    save_archive(snakemake.output.distances, "distances", {}, {"distances": distances})
