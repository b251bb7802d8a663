"""Charts of effects, and of the subjects' means that they rest on."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from morphograph.arrays import Array
from morphograph.report.graphs.charts import feature_label
from morphograph.report.results import ALPHA, Results
from morphograph.report.style import GREY, look, panels, short
from morphograph.stats.blocks import block_means
from morphograph.study.design import Design

# With more dots than this they are small, and drawn as pixels.
MANY_DOTS = 300


def subject_means(table: pd.DataFrame, features: list[str], results: Results) -> Figure:
    """A panel for each feature: the blocks' means by group, or against the predictor."""
    design = results.design
    means = block_means(design, table.set_index("sample").loc[list(design.samples), features].to_numpy(float))
    kinds = design.interaction.levels if design.interaction else ()
    across, colours = _places(design, results.groups), _colours(design, results.groups, kinds)
    subjects = np.array([block.subject for block in design.blocks])
    joined = np.flatnonzero(subjects[1:] == subjects[:-1])
    is_wide = len(results.groups) > 6 and not design.predictor
    figure, axes = panels(len(features), 2 if is_wide else 4, 4.8 if is_wide else 2.4, 2.5)
    for own, feature, values in zip(axes, features, means.T, strict=True):
        points, many = np.column_stack([across, values]), len(values) > MANY_DOTS
        lines = np.stack([points[joined], points[joined + 1]], axis=1)
        own.add_collection(LineCollection(list(lines), colors=GREY, linewidths=0.5, zorder=1, rasterized=many))
        own.scatter(across, values, 4 if many else 16, colours, lw=0, zorder=2, rasterized=many)
        own.set_title(feature_label(short(feature, 30), results.unit, results.dim), size=8)
        own.yaxis.set_major_locator(MaxNLocator(4))
        _label_across(own, design, results.groups)
    if design.interaction and kinds:
        dots = [Line2D([], [], ls="", marker="o", color=look(index)[0]) for index in range(len(kinds))]
        labels = [short(f"{design.interaction.name}: {kind}") for kind in kinds]
        figure.legend(dots, labels, loc="outside lower center", ncols=min(len(kinds), 6))
    return figure


def _places(design: Design, groups: list[str]) -> Array:
    """Each block's place along the x axis. A subject keeps its offset in every group."""
    if design.predictor:
        return np.array([block.level for block in design.blocks])
    subjects = np.unique([block.subject for block in design.blocks], return_inverse=True)[1]
    offsets = np.random.default_rng(0).uniform(-0.22, 0.22, subjects.max() + 1)
    return np.array([groups.index(block.level) for block in design.blocks]) + offsets[subjects]


def _colours(design: Design, groups: list[str], kinds: tuple[str, ...]) -> list[str]:
    """By the categories of the interaction if there are any, and else by group."""
    if kinds:
        return [look(kinds.index(block.modifier))[0] for block in design.blocks]
    return [look(0 if design.predictor else groups.index(block.level))[0] for block in design.blocks]


def _label_across(axes: Any, design: Design, groups: list[str]) -> None:
    if design.predictor:
        axes.set_xlabel(short(design.predictor.name))
        return
    labels = [short(group, 16) for group in groups]
    slanted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if sum(map(len, labels)) > 18 else {}
    axes.set_xticks(range(len(groups)), labels, **slanted)
    axes.set_xlim(-0.6, len(groups) - 0.4)


def forest(effects: pd.DataFrame) -> Figure:
    """Standardised effects. Each interval is the estimate's, in the same SDs."""
    figure, (axes,) = panels(1, 1, 8, 0.8 + 0.24 * len(effects))
    at, colour = np.arange(len(effects)), look(0)[0]
    per_unit = effects["hedges_g"] / effects["estimate"].where(effects["estimate"] != 0)
    axes.axvline(0, color=GREY, ls=":")
    axes.hlines(at, effects["ci_low"] * per_unit, effects["ci_high"] * per_unit, colour, zorder=1)
    axes.scatter(effects["hedges_g"], at, 28, np.where(effects["q"] < ALPHA, colour, "white"), edgecolors=colour)
    names = [short(feature, 34) for feature in effects["feature"]]
    if effects["contrast"].nunique() > 1:
        names = [f"{name}, {short(contrast, 40)}" for name, contrast in zip(names, effects["contrast"], strict=True)]
    axes.set_yticks(at, names)
    title = "" if effects["contrast"].nunique() > 1 else f", {short(effects['contrast'].iloc[0], 50)}"
    axes.set(ylim=(len(effects) - 0.4, -0.6), xlabel=f"Standardised effect g{title}")
    return figure
