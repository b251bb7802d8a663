from typing import Any

import numpy as np

from morphograph.features.clouds import cloud
from morphograph.graph.store import load_level
from morphograph.io.archives import save_archive
from morphograph.io.tables import read_table
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    samples = sorted(read_table(snakemake.input.design)["sample"])
    graphs = load_level(snakemake.input.graphs, snakemake.wildcards.level, set(samples))
    clouds = np.array([cloud(graphs[sample], snakemake.params.points) for sample in samples], np.float32)
    save_archive(snakemake.output.clouds, "point clouds", {"samples": samples}, {"clouds": clouds})
