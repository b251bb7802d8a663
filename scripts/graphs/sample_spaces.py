from typing import Any

import numpy as np

from morphograph.config.catalogue import MAX_EMBEDDED
from morphograph.errors import check_limit
from morphograph.features.clouds import metric_space
from morphograph.graph.store import load_level
from morphograph.io.archives import save_archive
from morphograph.io.tables import read_table
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    samples = sorted(read_table(snakemake.input.design)["sample"])
    check_limit(len(samples), MAX_EMBEDDED, "samples for gromov_wasserstein", "Compare it on a subset.")
    graphs = load_level(snakemake.input.graphs, snakemake.wildcards.level, set(samples))
    points, metric = snakemake.params.settings["points"], snakemake.params.settings["metric"]
    spaces = np.array([metric_space(graphs[sample], points, metric).astype(np.float32) for sample in samples])
    save_archive(snakemake.output.spaces, "metric spaces", {"samples": samples}, {"spaces": spaces})
