"""Shape graphs at lower resolutions, after Beaudett and Srivastava. `catalogue.REDUCTION_METHODS` lists the methods."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from morphograph.config.catalogue import REDUCTION_METHODS, load
from morphograph.config.schema import checked
from morphograph.config.settings import Reduce
from morphograph.errors import StrPath, check_limit
from morphograph.graph.arguments import as_graph
from morphograph.graph.shape import ShapeGraph
from morphograph.reduction.trim import trim

MIN_NODES = 2
# A mask's area describes the full graph alone; carried along, it would hide what a level has lost.
_FACTS_OF_THE_FULL_GRAPH = ("area", "area_fraction")


def reduce_graph(
    graph: ShapeGraph | StrPath, resolutions: Iterable[float] | float | None = None, **settings: Any
) -> dict[str, ShapeGraph]:
    """Reduce a graph to lower resolutions, each made from the one above it.

    Parameters
    ----------
    graph
        A connected graph, as `read_graph` returns it, or a file to read with the default settings.
    resolutions
        The share of the trimmed graph's nodes that each level may keep, between 0 and 1. By default 0.8, 0.6 and 0.4.
    **settings
        The other settings under `reduce` in a config: `method`, `edge_distance`, `theta_tag`, `theta_til`, `phi_til`
        and `allow_cycles`. config/README.md explains them.

    Returns
    -------
    dict of str to ShapeGraph
        The levels from fine to coarse: "full" (the graph itself), "trimmed" (without its short and its similar
        terminal branches), and one for each resolution, such as "0.8".

    Raises
    ------
    InputError
        If a setting is unknown or out of range, the graph has more edges than the method takes, or the method is
        "medial_axis" and the graph is 3D.

    Examples
    --------
    >>> import morphograph as mg
    >>> cell = mg.read_graph(mg.synthetic_cohort("swc")["path"][0])
    >>> levels = mg.reduce_graph(cell, [0.5], method="prune")
    >>> list(levels), levels["0.5"].n_nodes <= (levels["trimmed"].n_nodes + 1) / 2
    (['full', 'trimmed', '0.5'], True)
    """
    listed = list(resolutions) if isinstance(resolutions, Iterator) else resolutions
    chosen = checked(Reduce, resolutions=listed, **settings)
    return reduce_levels(as_graph(graph, for_many="Call it once for each."), chosen)


def reduce_levels(graph: ShapeGraph, settings: Reduce) -> dict[str, ShapeGraph]:
    """The levels that `reduce_graph` describes, from settings that are already checked."""
    method = REDUCTION_METHODS[settings.method]
    if method.max_edges is not None:
        remedy = "Set `prune_spurs`, or `method: prune` under `reduce`."
        check_limit(graph.n_edges, method.max_edges, "edges to reduce", remedy)
    step = load(method.target)
    info = {key: value for key, value in graph.info.items() if key not in _FACTS_OF_THE_FULL_GRAPH}
    trimmed = trim(replace(graph, info=info), settings)
    levels = {"full": graph, "trimmed": trimmed}
    current = trimmed
    for resolution in sorted(settings.resolutions, reverse=True):
        n_nodes = max(_share_of(trimmed.n_nodes, resolution), MIN_NODES)
        if current.n_nodes > n_nodes:
            current = step(current, n_nodes, _share_of(trimmed.n_edges, resolution), settings)
        levels[f"{resolution:g}"] = current
    return levels


def _share_of(count: int, share: float) -> int:
    """Rounded up, except where the product is whole but for floating-point error."""
    return math.ceil(share * count - 1e-9)
