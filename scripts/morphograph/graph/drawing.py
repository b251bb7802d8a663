"""How graphs look, in the report and on a user's own axes alike. Nothing here touches Matplotlib's settings."""

from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.graph.shape import ShapeGraph


class Neurite(NamedTuple):
    """How a neurite type is drawn."""

    name: str
    colour: str


NEURITES = (
    Neurite("untyped", "#33404d"),
    Neurite("axon", "#d55e00"),
    Neurite("dendrite", "#0072b2"),
    Neurite("apical", "#009e73"),
)
_SWC_CODES, AXON_PLACE = (2, 3, 4), 1


def neurite_of_steps(graph: ShapeGraph) -> Array:
    """Each step's place in NEURITES."""
    types = np.zeros(len(graph.step_starts), int) if graph.step_types is None else graph.step_types
    return np.select([types == code for code in _SWC_CODES], [1, 2, 3], 0)


def in_plane(graph: ShapeGraph, view: ShapeGraph) -> Array:
    """The points in 2D. A stack is seen along z, like its overlay, and other 3D where `view` extends most."""
    return graph.points[:, :2] if graph.dim == 2 or "pixel" in view.info else graph.points @ view.principal.axes[:, :2]


def broken_line(graph: ShapeGraph, points: Array, steps: Array | None = None) -> Array:
    """The steps under a mask, or all, as one line broken by NaN. `points` stand for the graph's own."""
    starts = graph.step_starts if steps is None else graph.step_starts[steps]
    drawn = np.union1d(starts, starts + 1)
    gaps = np.flatnonzero(~np.isin(drawn[:-1], starts)) + 1
    return np.insert(points[drawn], gaps, np.nan, axis=0)


def line_width(n_points: int) -> float:
    """Thinner where there is much to draw."""
    return 0.5 if n_points > 2000 else 0.9
