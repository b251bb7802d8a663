"""Evenly spread points on every graph, in its own frame, for the neural classifiers."""

from typing import Any

import numpy as np

from morphograph.features.axon import load_comparable
from morphograph.features.frames import framed_cloud
from morphograph.io.archives import save_archive
from morphograph.plan.running import running
from morphograph.study.design import load_design
from morphograph.study.whole_cells import load_whole_cells

snakemake: Any

with running(snakemake) as job:
    samples = load_design(snakemake.input.design).samples
    cells = load_whole_cells(snakemake.input.get("whole_cells"))
    graphs = load_comparable(snakemake.input.graphs, snakemake.wildcards.level, set(samples), cells.without_axon)
    clouds = np.array([framed_cloud(graph, job.params.points) for _, graph in job.each(graphs)], np.float32)
    save_archive(snakemake.output.clouds, "point clouds", {"samples": samples}, {"clouds": clouds})
