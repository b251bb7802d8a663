"""Pictures of the graphs themselves."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from morphograph.arrays import Array
from morphograph.graph.shape import ShapeGraph
from morphograph.report.style import look, panels, short

ROSE_BINS = 36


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
_SWC_CODES, _AXON = (2, 3, 4), 1
AXON_GREY = "#b8bfc7"


def neurite_of_steps(graph: ShapeGraph) -> Array:
    """Each step's place in NEURITES."""
    types = np.zeros(len(graph.step_starts), int) if graph.step_types is None else graph.step_types
    return np.select([types == code for code in _SWC_CODES], [1, 2, 3], 0)


def in_plane(graph: ShapeGraph, view: ShapeGraph) -> Array:
    """The points in 2D. A stack is seen along z, like its overlay, and other 3D where `view` extends most."""
    return graph.points[:, :2] if graph.dim == 2 or "pixel" in view.info else graph.points @ view.principal.axes[:, :2]


def _flat(graph: ShapeGraph, view: ShapeGraph) -> Array:
    """Branches as one line broken by NaN, about the centre of `view`."""
    own = in_plane(view, view)
    points = in_plane(graph, view) - (own.min(axis=0) + own.max(axis=0)) / 2
    return np.insert(points, graph.offsets[1:-1], np.nan, axis=0)


def _reach(lines: Iterable[Array]) -> float:
    return 1.04 * max(np.nanmax(np.abs(line)) for line in lines)


def _draw_row(axes: list[Any], lines: list[Array], reach: float, colour: str, unit: str, is_image: bool) -> None:
    """Out to `reach`, with a bar under the first."""
    for own, line in zip(axes, lines, strict=False):
        own.plot(
            line[:, 0],
            -line[:, 1] if is_image else line[:, 1],
            color=colour,
            lw=0.5 if len(line) > 2000 else 0.9,
            rasterized=len(line) > 1500,
        )
    for own in axes:
        own.set(xlim=(-reach, reach), ylim=(-1.2 * reach, reach), aspect="equal", xticks=[], yticks=[], frame_on=False)
    power = 10 ** np.floor(np.log10(reach * 0.7))
    bar = power * max(k for k in (1, 2, 5) if k * power <= reach * 0.7)
    axes[0].plot([-reach, bar - reach], [-1.12 * reach] * 2, color="black", lw=1.5)
    axes[0].text(bar - 0.95 * reach, -1.12 * reach, f"{bar:g} {unit}", va="center", size=7)


def _rows(rows: int, columns: int) -> tuple[Figure, list[list[Any]]]:
    side = min(9.3 / columns, 2.6)
    height = rows * (1.1 * side + 0.2) + 0.05
    figure = Figure((side * columns + 0.3, height))
    spacing = {"left": 0.3 / figure.get_figwidth(), "right": 1, "bottom": 0.05 / height, "top": 1 - 0.2 / height}
    grid = figure.subplots(
        rows, columns, squeeze=False, gridspec_kw={**spacing, "wspace": 0.02, "hspace": 0.2 / (1.1 * side)}
    )
    return figure, grid.tolist()


def gallery(groups: dict[str, dict[str, ShapeGraph]], unit: str, is_image: bool) -> Figure:
    """A row of graphs for each group, all at one scale. Axons are grey."""
    figure, grid = _rows(len(groups), max(map(len, groups.values())))
    lines = {group: [_flat(graph, graph) for graph in graphs.values()] for group, graphs in groups.items()}
    reach = _reach(line for own in lines.values() for line in own)
    for index, (axes, (group, graphs)) in enumerate(zip(grid, groups.items(), strict=True)):
        _draw_row(axes, lines[group], reach, look(index, group)[0], unit, is_image)
        axes[0].set_ylabel(short(group, 22), weight="bold")
        for own, (name, graph) in zip(axes, graphs.items(), strict=False):
            if (is_axon := _axon_points(graph)).any():
                own.lines[0].set_color(AXON_GREY)
                rest = np.where(np.insert(is_axon, graph.offsets[1:-1], True)[:, None], np.nan, _flat(graph, graph))
                own.plot(*rest.T, color=look(index, group)[0], lw=0.7, rasterized=len(rest) > 1500)
            own.set_title(short(name, 24), size=7, pad=2)
    return figure


def _axon_points(graph: ShapeGraph) -> Array:
    is_axon = np.zeros(len(graph.points), bool)
    is_axon[graph.step_starts + 1] = neurite_of_steps(graph) == _AXON
    return is_axon


def strips(samples: dict[str, dict[str, ShapeGraph]], unit: str, is_image: bool) -> Figure:
    """A row of levels for each sample."""
    figure, grid = _rows(len(samples), max(map(len, samples.values())))
    for axes, (name, levels) in zip(grid, samples.items(), strict=True):
        lines = [_flat(graph, levels["full"]) for graph in levels.values()]
        _draw_row(axes, lines, _reach(lines), look(0)[0], unit, is_image)
        axes[0].set_ylabel(short(name, 22))
        for own, (level, graph) in zip(axes, levels.items(), strict=True):
            own.set_title(f"{level}: {graph.n_nodes:,} nodes", size=8, pad=2)
    return figure


def roses(groups: dict[str, dict[str, ShapeGraph]]) -> Figure:
    """Each group's mean share of length by direction."""
    figure, axes = panels(len(groups), 6, 1.6, 1.8, subplot_kw={"projection": "polar"})
    shares = [np.mean([_rose(graph) for graph in graphs.values()], axis=0) for graphs in groups.values()]
    edges = np.repeat((np.arange(ROSE_BINS + 1) - 0.5) * 2 * np.pi / ROSE_BINS, 2)[1:-1]
    for index, (own, group, share) in enumerate(zip(axes, groups, shares, strict=True)):
        own.fill(edges, np.repeat(share, 2), color=look(index, group)[0], lw=0)
        own.plot(np.linspace(0, 2 * np.pi, 60), [1 / ROSE_BINS] * 60, color="black", lw=0.6, ls=":")
        own.set(ylim=(0, 1.05 * np.max(shares)), xticks=[], yticks=[], title=short(group, 20))
    return figure


def _rose(graph: ShapeGraph) -> Array:
    """Length by direction, from the graph's own mean direction; in 3D, within the plane of its two main directions."""
    main_directions = np.linalg.eigh(graph.tangent_moments)[1][:, ::-1][:, :2]
    along, across = (graph.steps @ main_directions).T
    bins = np.rint(np.arctan2(across, along) / (2 * np.pi) * ROSE_BINS).astype(int)
    # A branch has no direction of travel, so opposite bins are one.
    half = np.bincount(bins % (ROSE_BINS // 2), np.hypot(along, across), ROSE_BINS // 2)
    return np.tile(half, 2) / (2 * half.sum())
