"""Pictures of the graphs themselves."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from morphograph.arrays import Array
from morphograph.graph.drawing import AXON_PLACE, broken_line, in_plane, line_width, neurite_of_steps
from morphograph.graph.shape import ShapeGraph
from morphograph.report.style import TYPE_SIZE, look, short

ROSE_BINS, ROSE_COLUMNS = 36, 6
# In halves of a cell's side: the side itself, the room for a scale bar below it, and a rose's radius.
CELL, FOOT, RIM = 2, 0.2, 0.94
TITLE_INCHES = 0.2
MANY_POINTS = 1500
AXON_GREY = "#b8bfc7"


def _flat(graph: ShapeGraph, view: ShapeGraph, steps: Array | None = None) -> Array:
    """The steps under a mask, or all, as one line broken by NaN, about the centre of `view`."""
    own = in_plane(view, view)
    points = in_plane(graph, view) - (own.min(axis=0) + own.max(axis=0)) / 2
    return broken_line(graph, points, steps)


def _reach(lines: Iterable[Array]) -> float:
    return 1.04 * max(np.nanmax(np.abs(line)) for line in lines)


class _Sheet:
    """Square cells in one axes, whose unit is half a cell's side. An axes for each cell is far slower."""

    def __init__(self, rows: int, columns: int, side: float, margin: float = 0) -> None:
        """`side`, and the `margin` at the left, are in inches."""
        self.row_height = CELL + FOOT + CELL * TITLE_INCHES / side
        self.figure = Figure((side * columns + margin, rows * self.row_height * side / CELL))
        self.axes: Any = self.figure.add_axes((0, 0, 1, 1))
        bottom = -(rows - 1) * self.row_height - 1 - FOOT
        self.axes.set_xlim(-1 - CELL * margin / side, CELL * columns - 1)
        self.axes.set_ylim(bottom, bottom + rows * self.row_height)
        self.axes.set_axis_off()

    def centre(self, row: int, column: int) -> Array:
        return np.array([CELL * column, -self.row_height * row])

    def draw(self, row: int, column: int, line: Array, colour: str, width: float, **style: Any) -> None:
        """`line` is about the cell's centre, and within 1 of it."""
        self.axes.add_artist(Line2D(*(line + self.centre(row, column)).T, color=colour, lw=width, **style))

    def title(self, row: int, column: int, text: str, size: float) -> None:
        x, y = self.centre(row, column)
        self.axes.text(x, y + 1, text, ha="center", va="bottom", size=size)

    def name_row(self, row: int, name: str, **style: Any) -> None:
        self.axes.text(-1.02, self.centre(row, 0)[1], short(name, 22), ha="right", va="center", rotation=90, **style)

    def scale_bar(self, row: int, reach: float, unit: str) -> None:
        """Under the row's first cell, whose edge is at `reach`."""
        power = 10 ** np.floor(np.log10(reach * 0.7))
        bar = power * max(k for k in (1, 2, 5) if k * power <= reach * 0.7)
        end, y = bar / reach - 1, self.centre(row, 0)[1] - 1 - FOOT / 2
        self.axes.add_artist(Line2D([-1, end], [y, y], color="black", lw=1.5, zorder=3))
        self.axes.text(end + 0.05, y, f"{bar:g} {unit}", va="center", size=7)


def _sheet_for(rows: dict[str, dict[str, ShapeGraph]]) -> tuple[_Sheet, bool]:
    """And whether to draw as pixels. All graphs or none, since each switch costs a picture of the whole sheet."""
    columns = max(map(len, rows.values()))
    as_pixels = any(len(graph.points) > MANY_POINTS for graphs in rows.values() for graph in graphs.values())
    return _Sheet(len(rows), columns, min(9.3 / columns, 2.6), margin=0.3), as_pixels


def _scale(reach: float, is_image: bool) -> Array:
    return np.array([1, -1 if is_image else 1]) / reach


def gallery(groups: dict[str, dict[str, ShapeGraph]], unit: str, is_image: bool) -> Figure:
    """A row of graphs for each group, all at one scale. Axons are grey."""
    sheet, as_pixels = _sheet_for(groups)
    lines = {name: _flat(graph, graph) for graphs in groups.values() for name, graph in graphs.items()}
    reach = _reach(lines.values())
    scale = _scale(reach, is_image)
    for row, (group, graphs) in enumerate(groups.items()):
        colour = look(row, group)[0]
        sheet.name_row(row, group, weight="bold")
        sheet.scale_bar(row, reach, unit)
        for column, (name, graph) in enumerate(graphs.items()):
            line, is_axon = lines[name] * scale, neurite_of_steps(graph) == AXON_PLACE
            whole_colour = AXON_GREY if is_axon.any() else colour
            sheet.draw(row, column, line, whole_colour, line_width(len(line)), rasterized=as_pixels)
            if is_axon.any():
                sheet.draw(row, column, _flat(graph, graph, ~is_axon) * scale, colour, 0.7, rasterized=as_pixels)
            sheet.title(row, column, short(name, 24), 7)
    return sheet.figure


def strips(samples: dict[str, dict[str, ShapeGraph]], unit: str, is_image: bool) -> Figure:
    """A row of levels for each sample."""
    sheet, as_pixels = _sheet_for(samples)
    for row, (name, levels) in enumerate(samples.items()):
        lines = {level: _flat(graph, levels["full"]) for level, graph in levels.items()}
        reach = _reach(lines.values())
        sheet.name_row(row, name)
        sheet.scale_bar(row, reach, unit)
        for column, (level, line) in enumerate(lines.items()):
            scaled = line * _scale(reach, is_image)
            sheet.draw(row, column, scaled, look(0)[0], line_width(len(line)), rasterized=as_pixels)
            sheet.title(row, column, f"{level}: {levels[level].n_nodes:,} nodes", 8)
    return sheet.figure


def roses(groups: dict[str, dict[str, ShapeGraph]]) -> Figure:
    """Each group's mean share of length by direction."""
    columns = min(len(groups), ROSE_COLUMNS)
    sheet = _Sheet(math.ceil(len(groups) / columns), columns, 1.6)
    shares = [np.mean([_rose(graph) for graph in graphs.values()], axis=0) for graphs in groups.values()]
    edges = _on_circle(np.repeat((np.arange(ROSE_BINS + 1) - 0.5) * 2 * np.pi / ROSE_BINS, 2)[1:-1])
    circle, scale = _on_circle(np.linspace(0, 2 * np.pi, 90)), RIM / (1.05 * np.max(shares))
    for index, (group, share) in enumerate(zip(groups, shares, strict=True)):
        cell = divmod(index, columns)
        outline = sheet.centre(*cell) + scale * np.repeat(share, 2)[:, None] * edges
        sheet.axes.add_artist(Polygon(outline, color=look(index, group)[0], lw=0))
        sheet.draw(*cell, scale / ROSE_BINS * circle, "black", 0.6, ls=":")
        sheet.draw(*cell, RIM * circle, "black", 0.8)
        sheet.title(*cell, short(group, 20), TYPE_SIZE)
    return sheet.figure


def _on_circle(angles: Array) -> Array:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _rose(graph: ShapeGraph) -> Array:
    """Length by direction, from the graph's own mean direction; in 3D, within the plane of its two main directions."""
    main_directions = np.linalg.eigh(graph.tangent_moments)[1][:, ::-1][:, :2]
    along, across = (graph.steps @ main_directions).T
    bins = np.rint(np.arctan2(across, along) / (2 * np.pi) * ROSE_BINS).astype(int)
    # A branch has no direction of travel, so opposite bins are one.
    half = np.bincount(bins % (ROSE_BINS // 2), np.hypot(along, across), ROSE_BINS // 2)
    return np.tile(half, 2) / (2 * half.sum())
