"""One graph on a user's axes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D

from morphograph.arrays import Array
from morphograph.config.definitions import unit_text
from morphograph.errors import InputError, suggest
from morphograph.graph.drawing import NEURITES, broken_line, in_plane, line_width, neurite_of_steps
from morphograph.graph.shape import ShapeGraph
from morphograph.io.arguments import wrong_type

WIDEST = "widest"
PLANES = ("xy", "xz", "yz", WIDEST)


def plot(graph: ShapeGraph, ax: Any, plane: str, legend: bool, **style: Any) -> Axes:
    """What `ShapeGraph.plot` describes."""
    _check_plane(graph, plane)
    style = {"linewidth": line_width(len(graph.points))} | _checked_style(style)
    ax = _axes(ax)
    points, names = _seen(graph, "xyz" if ax.name == "3d" else plane)
    if "color" in style or "label" in style:
        ax.plot(*broken_line(graph, points).T, **style)
    else:
        _draw_neurites(graph, points, ax, legend, style)
    if graph.root >= 0:
        end = np.flatnonzero(graph.edges.ravel() == graph.root)[0]
        root = points[graph.offsets[end // 2 + end % 2] - end % 2]
        ax.plot(*root[:, None], "o", color=style.get("color", "black"), markersize=4, alpha=style.get("alpha"))
    unit = f" ({unit_text('total_length', graph.info['unit'], graph.dim)})" if graph.info.get("unit") else ""
    ax.set(**{f"{axis}label": name + unit for axis, name in zip("xyz", names, strict=False)})
    if ax.name == "3d":  # a cube, since a box as flat as the cell has no room for the ticks
        ax.set_box_aspect((1, 1, 1))
    ax.set_aspect("equal", "datalim" if ax.name == "3d" else None)
    if "pixel" in graph.info and names == ["x", "y"]:
        ax.yaxis.set_inverted(True)
    return ax


def _check_plane(graph: ShapeGraph, plane: str) -> None:
    if not isinstance(plane, str) or plane not in PLANES:
        raise InputError(f"'{plane}' is not a plane. {suggest(str(plane), PLANES)}")
    if graph.dim == 2 and "z" in plane:
        raise InputError(f"the graph is 2D, so it has no plane '{plane}'. Leave `plane` out.")


def _checked_style(style: dict[str, Any]) -> dict[str, Any]:
    """With full names in place of `c`, `lw` and the like."""
    try:
        Line2D([], [], **(style := normalize_kwargs(style, Line2D)))
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"further keywords are properties of Matplotlib's lines: {error}") from None
    return style


def _axes(ax: Any) -> Any:
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise wrong_type("ax", "one set of Matplotlib axes", ax, "Make them with `figure, ax = plt.subplots()`.")
    return ax


def _seen(graph: ShapeGraph, plane: str) -> tuple[Array, list[str]]:
    """The points along the drawn axes, and the names of those."""
    if plane == WIDEST:
        points = in_plane(graph, graph)
        return points, ["x", "y"] if np.array_equal(points, graph.points[:, :2]) else ["first axis", "second axis"]
    in_3d = np.pad(graph.points, [(0, 0), (0, 3 - graph.dim)])
    return in_3d[:, ["xyz".index(axis) for axis in plane]], list(plane)


def _draw_neurites(graph: ShapeGraph, points: Array, ax: Axes, legend: bool, style: dict[str, Any]) -> None:
    """The axon comes before the dendrites, so that it does not hide them."""
    neurites = neurite_of_steps(graph)
    present = np.unique(neurites).tolist()
    lines = []
    for place in present:
        line = broken_line(graph, points, neurites == place)
        lines += ax.plot(*line.T, color=NEURITES[place].colour, **style)
    if legend and len(present) > 1:
        corner = (0, 1) if ax.name == "3d" else (1, 1)
        names = [NEURITES[place].name for place in present]
        ax.legend(lines, names, frameon=False, loc="upper left", bbox_to_anchor=corner)
