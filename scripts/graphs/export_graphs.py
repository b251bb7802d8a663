"""One level's graphs as GraphML, and its trees as SWC too."""

from typing import Any

from morphograph.graph.export import write_graphml, write_swc
from morphograph.graph.store import load_levels
from morphograph.io.files import file_name, write_text
from morphograph.plan.running import running
from morphograph.study.design import load_design

snakemake: Any

with running(snakemake) as job:
    level, kept = snakemake.wildcards.level, load_design(snakemake.input.design).samples
    folder = job.folder / "graphs" / level
    for batch in snakemake.input.graphs:
        for name, graph in job.each(load_levels(batch).get(level, {}), kept):
            write_graphml(graph, job.claim(folder / f"{file_name(name)}.graphml"))
            if graph.cycles == 0:
                write_swc(graph, job.claim(folder / f"{file_name(name)}.swc"))
    write_text(snakemake.output.done, f"{len(kept)} graphs\n")
