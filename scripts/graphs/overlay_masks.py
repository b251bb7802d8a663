from pathlib import Path
from typing import Any

from morphograph.config.schema import resolve
from morphograph.graph.store import load_levels
from morphograph.plan.jobs import logged
from morphograph.readers.mask import load_mask
from morphograph.report.graphs.overlays import draw_overlays

snakemake: Any

with logged(snakemake.log[0]):
    settings = resolve({}) | snakemake.params.settings
    paths = {member["sample"]: member["path"] for member in snakemake.params.members}
    Path(snakemake.output.folder).mkdir()
    for batch in snakemake.input.graphs:
        by_file: dict[str, Any] = {}
        for name, graph in load_levels(batch).get("full", {}).items():
            source = name.rpartition("#")[0] if settings["objects"] == "each" else name
            by_file.setdefault(paths[source], {})[name] = graph
        for path, graphs in by_file.items():
            draw_overlays(
                *load_mask(path, settings), graphs, snakemake.output.folder, crop=settings["objects"] == "each"
            )
