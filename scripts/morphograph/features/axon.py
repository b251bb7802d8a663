"""Cells as they would be if their axons had not been traced."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from morphograph.arrays import norms
from morphograph.config.neurites import APICAL, AXON, BASAL
from morphograph.features import level_without_axon
from morphograph.graph.join import connect
from morphograph.graph.normal import normal_form, root_pin, to_segments
from morphograph.graph.shape import ShapeGraph
from morphograph.graph.store import load_level

# In a cell with no dendrite, less than this share of the length in other types is a stray point and no neurite.
_STRAY_SHARE = 0.01


def axon_share(graph: ShapeGraph) -> float | None:
    """The axon's share of the length; None if no part is typed as axon or dendrite."""
    types = graph.step_types
    if types is None or not np.isin(types, (AXON, BASAL, APICAL)).any():
        return None
    share = float(graph.step_lengths[types == AXON].sum() / graph.length)
    return 1.0 if 1 - share < _STRAY_SHARE and not np.isin(types, (BASAL, APICAL)).any() else share


def without_axon(graph: ShapeGraph) -> ShapeGraph:
    """The rest of the cell in normal form, so that a dendrite has no fork where the axon left it.

    A root that only the axon reached moves to the nearest point that is left.
    """
    whole = to_segments(graph)
    assert whole.types is not None
    keep = whole.types != AXON
    links, root = whole.links[keep], whole.root
    if root >= 0 and root not in links:
        root = int(links.flat[norms(whole.vertices[links.ravel()] - whole.vertices[root]).argmin()])
    end_radii = None if whole.end_radii is None else whole.end_radii[keep]
    rest = replace(whole, links=links, types=whole.types[keep], end_radii=end_radii, root=root)
    return connect(normal_form(rest, root_pin(rest)), join=True)


def has_axon_and_more(graph: ShapeGraph) -> bool:
    """Whether `without_axon` takes something away and leaves something."""
    return 0 < (axon_share(graph) or 0) < 1


def without_axons(graphs: Mapping[str, ShapeGraph]) -> dict[str, ShapeGraph]:
    """Those of the graphs that have an axon and more, without it."""
    return {name: without_axon(graph) for name, graph in graphs.items() if has_axon_and_more(graph)}


def load_comparable(paths: list[str], level: str, names: set[str], cut_axons: bool) -> dict[str, ShapeGraph]:
    """The named graphs of one level, by name. Reduced levels hold a second graph, cut before it was reduced."""
    graphs = load_level(paths, level, names)
    if cut_axons:
        graphs |= without_axons(graphs) if level == "full" else load_level(paths, level_without_axon(level), names)
    return graphs
