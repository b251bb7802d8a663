"""Charts of effects, and of the samples and subjects that they rest on."""

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from morphograph.arrays import Array
from morphograph.report.lettering import widest_inches, wrapped
from morphograph.report.placing import Placing, placing_of
from morphograph.report.style import AXIS, EDGE, GAP, GREY, TYPE_SIZE, framed, look, name_rows, panels, short
from morphograph.report.wording import Comparison, figure_text, with_unit
from morphograph.stats.blocks import block_means
from morphograph.study.design import Design

# With more dots than this they are small, and drawn as pixels.
MANY_DOTS = 300
# The estimate stands this far to the right of its group.
BESIDE = 0.4
MAX_NARROW_GROUPS = 6
FULL_WIDTH, AXIS_INCHES = 9.6, 0.7


class Panel(NamedTuple):
    """One feature: its `values` in the design's samples, and its row of tests, if it has one.

    With `is_ratio` the test is of the values' logs, and is shown as a percentage. No mark of the estimate
    passes the `bounds`, as those of a share.
    """

    title: str
    unit: str
    values: Array
    effect: Any = None
    comparison: Comparison | None = None
    is_ratio: bool = False
    bounds: tuple[float, float] = (-np.inf, np.inf)


def subject_plots(shown: Sequence[Panel], design: Design) -> Figure:
    """Samples faint, subjects' means bold, a subject's conditions joined, and the estimate in black."""
    placing = placing_of(design)
    is_wide = len(placing.ticks) > MAX_NARROW_GROUPS
    columns = 2 if is_wide else 4 if len(shown) == 4 else 3
    figure, axes = panels(len(shown), columns, FULL_WIDTH / columns, 2.9)
    for own, panel in zip(axes, shown, strict=True):
        _dots(own, panel.values, design, placing)
        if panel.comparison:
            _title(own, panel, panel.comparison, FULL_WIDTH / columns - AXIS_INCHES)
            _estimate(own, panel, panel.comparison, placing)
        label = f"{short(panel.title, 70)} ({panel.unit})" if panel.unit else short(panel.title, 70)
        own.set_ylabel(textwrap.fill(label, 34), size=8)
        own.yaxis.set_major_locator(MaxNLocator(4))
        _label_across(own, design, placing.ticks, FULL_WIDTH / columns)
    if len(placing.kinds) > 1 and placing.kinds != placing.ticks:
        dots = [Line2D([], [], ls="", marker="o", color=colour) for colour in placing.colours]
        figure.legend(dots, map(short, placing.kinds), loc="outside lower center", ncols=min(len(dots), 6))
    return figure


def estimate_caption(shown: Sequence[Panel]) -> str:
    """What the black marks of these panels are."""
    drawn = [panel.comparison for panel in shown if panel.comparison and not panel.comparison.modifier]
    if not drawn:
        return "Each title has the estimate and its 95% interval."
    marks = "Black is the estimate with its 95% interval, drawn from the reference's mean (dotted)."
    if drawn[0].predictor:
        marks = "The black line has the estimated slope, and the dotted ones those at the ends of its 95% interval."
    has_interaction = any(panel.comparison and panel.comparison.modifier for panel in shown)
    return marks + (" An interaction's estimate is in its title alone." if has_interaction else "")


def _dots(axes: Any, values: Array, design: Design, placing: Placing) -> None:
    colours, has_means = np.array(placing.colours), 0 < len(design.blocks) < len(design.tested)
    x, y, kinds = placing.sample_x, values, placing.sample_kind
    if has_means:
        axes.scatter(x, y, 6, colours[kinds], alpha=0.25, lw=0, rasterized=len(y) > MANY_DOTS)
    if design.blocks:
        means = np.column_stack([placing.block_x, block_means(design, values.copy())])
        lines = np.stack([means[placing.joined], means[placing.joined + 1]], axis=1)
        axes.add_collection(LineCollection(list(lines), colors=GREY, linewidths=0.6, rasterized=len(lines) > MANY_DOTS))
        if has_means:
            (x, y), kinds = means.T, placing.block_kind
    many = len(y) > MANY_DOTS
    axes.scatter(
        x, y, 5 if many else 24, colours[kinds], lw=0 if many else 0.4, edgecolors="white", zorder=3, rasterized=many
    )


def _title(axes: Any, panel: Panel, comparison: Comparison, inches: float) -> None:
    changes = np.array([panel.effect.estimate, panel.effect.ci_low, panel.effect.ci_high])
    size, low, high = 100 * np.expm1(changes) if panel.is_ratio else changes
    figures = f"{with_unit(size, '%' if panel.is_ratio else '')} ({figure_text(low)} to {figure_text(high)})"
    axes.set_title("\n".join(wrapped(text, inches, 8) for text in (short(comparison.title, 72), figures)), size=8)


def _estimate(axes: Any, panel: Panel, comparison: Comparison, placing: Placing) -> None:
    """From the reference group's mean, or for a slope through the mean of all."""
    if comparison.modifier:
        return
    row = panel.effect
    changes = np.array([row.estimate, row.ci_low, row.ci_high])
    scaled = np.exp if panel.is_ratio else np.asarray
    if comparison.predictor:
        x = np.linspace(placing.block_x.min(), placing.block_x.max(), 21)
        line, *edges = np.clip(scaled(row.mean_a + changes[:, None] * (x - placing.block_x.mean())), *panel.bounds)
        axes.plot(x, line, color="black", lw=1.2)
        axes.plot(x, np.transpose(edges), ":", color="black", lw=0.7)
    else:
        a, b = (placing.ticks.index(group) for group in (comparison.a, comparison.b))
        middle, *ends = np.clip(scaled(row.mean_a + changes), *panel.bounds)
        axes.plot([min(a, b) - 0.3, max(a, b) + 0.5], [scaled(row.mean_a)] * 2, ":", color="black", lw=0.7)
        axes.plot([b + BESIDE] * 2, ends, color="black", lw=1.4)
        axes.plot(b + BESIDE, middle, "D", color="black", ms=4)


def _label_across(axes: Any, design: Design, ticks: list[str], width: float) -> None:
    if design.predictor:
        axes.set_xlabel(short(design.predictor.name))
        return
    labels = [short(group, 16) for group in ticks]
    is_crowded = len(labels) * (widest_inches(labels, TYPE_SIZE) + 2 * GAP) > width - AXIS_INCHES
    slanted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axes.set_xticks(range(len(ticks)), labels, **slanted)
    axes.set_xlim(-0.5, len(ticks) - 0.4)


def forest(rows: pd.DataFrame, axis: str) -> Figure:
    """`rows` has a heading, a label, size, low, high and is_found. Rows with one heading stand together under it."""
    rows = rows.iloc[np.argsort(pd.factorize(rows["heading"])[0], kind="stable")]
    heading_of, headings = pd.factorize(rows["heading"])
    at, colour = np.arange(len(rows)) + heading_of + 1, look(0)[0]
    headings, labels = ([short(name, 64) for name in names] for names in (headings, rows["label"]))
    left = max(widest_inches(headings, 8, "bold"), widest_inches(labels, 8)) + GAP + EDGE
    figure, axes = framed(8.3 - left, 0.19 * (len(rows) + len(headings) + 1), left, AXIS, right=0.2)
    axes.axvline(0, color=GREY, ls=":")
    axes.hlines(at, rows["low"], rows["high"], colour, zorder=1)
    axes.scatter(rows["size"], at, 24, np.where(rows["is_found"], colour, "white"), edgecolors=colour)
    tops = [at[heading_of == index][0] - 1 for index in range(len(headings))]
    name_rows(axes, tops, headings, size=8, weight="bold")
    name_rows(axes, at, labels, size=8)
    axes.set(ylim=(at[-1] + 0.7, -0.7), xlabel=axis)
    return figure
