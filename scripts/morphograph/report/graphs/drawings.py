"""Pictures of the graphs themselves."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from morphograph.arrays import Array
from morphograph.graph.drawing import AXON_PLACE, NEURITES, broken_line, in_plane, line_width, neurite_of_steps
from morphograph.graph.shape import ShapeGraph
from morphograph.report.style import look, panels, short

__all__ = ["NEURITES", "gallery", "in_plane", "neurite_of_steps", "roses", "strips"]

ROSE_BINS = 36
AXON_GREY = "#b8bfc7"


def _flat(graph: ShapeGraph, view: ShapeGraph, steps: Array | None = None) -> Array:
    """The steps under a mask, or all, as one line broken by NaN, about the centre of `view`."""
    own = in_plane(view, view)
    points = in_plane(graph, view) - (own.min(axis=0) + own.max(axis=0)) / 2
    return broken_line(graph, points, steps)


def _reach(lines: Iterable[Array]) -> float:
    return 1.04 * max(np.nanmax(np.abs(line)) for line in lines)


def _draw_row(axes: list[Any], lines: list[Array], reach: float, colour: str, unit: str, is_image: bool) -> None:
    """Out to `reach`, with a bar under the first."""
    for own, line in zip(axes, lines, strict=False):
        own.plot(
            line[:, 0],
            -line[:, 1] if is_image else line[:, 1],
            color=colour,
            lw=line_width(len(line)),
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
            if (is_axon := neurite_of_steps(graph) == AXON_PLACE).any():
                own.lines[0].set_color(AXON_GREY)
                rest = _flat(graph, graph, ~is_axon)
                own.plot(*rest.T, color=look(index, group)[0], lw=0.7, rasterized=len(rest) > 1500)
            own.set_title(short(name, 24), size=7, pad=2)
    return figure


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
