from pathlib import Path
from typing import Any

from morphograph.graph.export import write_graphml, write_swc
from morphograph.graph.store import load_levels
from morphograph.io.files import file_name
from morphograph.plan.jobs import logged

snakemake: Any

with logged(snakemake.log[0]):
    folder = Path(snakemake.output.folder)
    for batch in snakemake.input.graphs:
        for name, graph in load_levels(batch).get(snakemake.wildcards.level, {}).items():
            write_graphml(graph, folder / f"{file_name(name)}.graphml")
            if graph.cycles == 0:
                write_swc(graph, folder / f"{file_name(name)}.swc")
