"""Distances between evenly spread points on every graph, for Gromov-Wasserstein."""

from typing import Any

import numpy as np

from morphograph.config.catalogue import MAX_EMBEDDED
from morphograph.errors import check_limit
from morphograph.features.axon import load_comparable
from morphograph.features.clouds import metric_space
from morphograph.io.archives import save_archive
from morphograph.plan.running import running
from morphograph.study.design import load_design
from morphograph.study.whole_cells import load_whole_cells

snakemake: Any

with running(snakemake) as job:
    samples, settings = load_design(snakemake.input.design).samples, job.params.settings
    check_limit(len(samples), MAX_EMBEDDED, "samples for gromov_wasserstein", "Compare it on a subset.")
    cells = load_whole_cells(snakemake.input.get("whole_cells"))
    graphs = load_comparable(snakemake.input.graphs, snakemake.wildcards.level, set(samples), cells.without_axon)
    spaces = [metric_space(graph, settings.points, settings.metric).astype(np.float32) for _, graph in job.each(graphs)]
    save_archive(snakemake.output.spaces, "metric spaces", {"samples": samples}, {"spaces": np.array(spaces)})
