"""Shape graphs at lower resolutions, after Beaudett and Srivastava."""

import math
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from typing import Any

from morphograph.config.schema import resolve
from morphograph.errors import check_limit
from morphograph.graph.shape import ShapeGraph
from morphograph.reduction.trim import trim

MAX_EDGES = 15_000
# method -> module with `step(graph, n_nodes, n_edges, settings)`, which lowers the resolution once
METHODS = {
    "hierarchical": "hierarchical",
    "prune": "leaves",
    "kmeans": "kmeans",
    "annealed": "annealed",
    "medial_axis": "medial_axis",
}


def reduce_graph(
    graph: ShapeGraph, resolutions: Iterable[float] | None = None, **settings: Any
) -> dict[str, ShapeGraph]:
    """The levels `full`, `trimmed` and one per resolution, such as "0.8". Keywords are the settings under `reduce`."""
    given = settings | {"resolutions": None if resolutions is None else list(resolutions)}
    return reduce_levels(graph, resolve(given, "reduce"))


def reduce_levels(graph: ShapeGraph, settings: dict[str, Any]) -> dict[str, ShapeGraph]:
    if settings["method"] != "prune":
        check_limit(
            graph.n_edges, MAX_EDGES, "edges to reduce", "Set `prune_spurs`, or `method: prune` under `reduce`."
        )
    step = import_module(f"{__name__}.{METHODS[settings['method']]}").step
    # A mask's area describes the full graph alone; carried along, it would hide what a level has lost.
    info = {key: value for key, value in graph.info.items() if key not in ("area", "area_fraction")}
    trimmed = current = trim(replace(graph, info=info), settings)
    levels = {"full": graph, "trimmed": trimmed}
    for resolution in sorted(settings["resolutions"], reverse=True):
        n_nodes, n_edges = (math.ceil(resolution * count - 1e-9) for count in (trimmed.n_nodes, trimmed.n_edges))
        if current.n_nodes > max(n_nodes, 2):
            current = step(current, max(n_nodes, 2), n_edges, settings)
        levels[f"{resolution:g}"] = current
    return levels
