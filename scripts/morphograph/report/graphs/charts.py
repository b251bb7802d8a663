"""Charts of a graph cohort's tables."""

import math
import re

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from morphograph.report.results import ALPHA
from morphograph.report.style import CHARACTER_INCHES, GREY, heat_map, look, panels, short

# The first pattern that a feature's name matches gives its unit: u is length, and d the dimension.
_UNITS = [
    (r"_cv|share|ratio|evenness|fourfold|sholl|_km$", ""),
    (r"angle", "°"),
    (r"entropy", "nats"),
    (r"bending", "1/{u}²"),
    (r"curvature", "rad/{u}"),
    (r"branch_density", "{u}/{u}{d}"),
    (r"hull_size|mask_area", "{u}{d}"),
    (r"length|diameter|connectivity|extent_|reach|radius|path|distance|^width|^height|^depth", "{u}"),
]


def feature_label(feature: str, unit: str, dim: int) -> str:
    """The feature's name with its unit. Another tool's features have no `unit` that we know."""
    found = next((text for pattern, text in _UNITS if re.search(pattern, feature)), "")
    return f"{feature} ({found.format(u=unit, d='³' if dim == 3 else '²')})" if found and unit else feature


def distributions(table: pd.DataFrame, groups: list[str], features: list[str], unit: str, dim: int) -> Figure:
    """A panel for each feature, with a row of quantiles for each group."""
    columns = min(len(features), 4)
    rows, left = (
        math.ceil(len(features) / columns),
        0.25 + CHARACTER_INCHES * max(len(short(group, 20)) for group in groups),
    )
    inner = 0.2 * len(groups) + 0.1
    # Laid out by hand: the automatic layout would take most of the report's time.
    figure = Figure((min(2.2 * columns + left, 9.8), rows * (inner + 0.65)))
    margins = {"left": left / figure.get_figwidth(), "right": 0.98, "top": 1 - 0.3 / figure.get_figheight()}
    margins |= {"bottom": 0.35 / figure.get_figheight(), "hspace": 0.65 / inner, "wspace": 0.14}
    colours = [look(index, group)[0] for index, group in enumerate(groups)]
    at, grid = np.arange(len(groups)), figure.add_gridspec(rows, columns, **margins)
    for index, feature in enumerate(features):
        axes = figure.add_subplot(grid[index])
        quantiles = table.groupby("group")[feature].quantile([0.05, 0.25, 0.5, 0.75, 0.95]).unstack()
        low, lower, middle, upper, high = quantiles.loc[groups].to_numpy().T
        axes.hlines(at, low, high, colours, lw=1)
        axes.hlines(at, lower, upper, colours, lw=7)
        axes.plot(middle, at, "o", ms=3.5, mfc="white", mec="black", mew=0.6)
        axes.set_ylim(len(groups) - 0.4, -0.6)
        if index % columns == 0:
            axes.set_yticks(at, [short(group, 20) for group in groups])
        else:
            axes.set_yticks([])
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.xaxis.set_major_formatter(_tick_text)
        axes.set_title(feature_label(short(feature, 34), unit, dim), size=8, y=1, pad=3)
    return figure


def _tick_text(value: float, position: float) -> str:
    if abs(value) < 1e4:
        return f"{value:.4g}"
    return f"{value:,.0f}" if abs(value) < 1e6 else f"{value:.2g}"


def distance_map(distances: pd.DataFrame, groups: list[str]) -> Figure:
    """MD between groups; grey for a pair that was not compared."""
    values, notes = np.full((len(groups),) * 2, np.nan), np.full((len(groups),) * 2, "", object)
    np.fill_diagonal(values, 0)
    for row in distances.itertuples():
        at = [groups.index(row.group_a), groups.index(row.group_b)]
        values[at, at[::-1]] = row.md
        notes[at, at[::-1]] = (f"{row.md:.2f}" if len(groups) <= 12 else "") + ("*" if row.p < ALPHA else "")
    return heat_map(values, groups, groups, "MD", (0, max(np.nanmax(values), 1e-9)), notes)


def wasserstein_map(differences: pd.DataFrame) -> Figure:
    """Each pair's distance in each feature."""
    table = differences.assign(
        pair=[
            f"{short(a, 15)} / {short(b, 15)}"
            for a, b in zip(differences["group_a"], differences["group_b"], strict=True)
        ]
    )
    wide = table.pivot_table("wasserstein", "pair", "feature", sort=False)
    return heat_map(
        wide.to_numpy(), list(wide.index), list(wide.columns), "W1, on [0, 1]", (0, max(wide.max().max(), 1e-9))
    )


def embeddings(tables: dict[str, pd.DataFrame], groups: list[str]) -> Figure:
    """A panel for each embedding, by its title."""
    figure, axes = panels(len(tables), 3, 3.3, 3.3 + 0.05 * len(groups))
    for own, (title, table) in zip(axes, tables.items(), strict=True):
        dots = []
        for index, group in enumerate(groups):
            rows, (colour, marker) = table[table["group"] == group], look(index, group)
            size, as_pixels = 16 if len(table) < 500 else 5, len(table) > 1000
            dots.append(own.scatter(rows["x"], rows["y"], size, colour, marker=marker, lw=0, rasterized=as_pixels))
        own.set(title=title, xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    figure.legend(
        dots, [short(group, 14) for group in groups], loc="outside lower center", ncols=min(2 * len(tables), 6)
    )
    return figure


def ranking(table: pd.DataFrame) -> Figure:
    """Each classifier's accuracy, and its paired difference from the best."""
    figure, (left, right) = panels(2, 2, 4.6, 0.9 + 0.28 * len(table), sharey=True)
    at = np.arange(len(table))
    for axes, middle, side in ((left, "accuracy", "accuracy"), (right, "gap_to_best", "gap")):
        axes.hlines(at, table[f"{side}_low"], table[f"{side}_high"], look(0)[0])
        axes.plot(table[middle], at, "o", color=look(0)[0])
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    left.axvline(table["majority"].iloc[0], color=GREY, ls=":")
    right.axvline(0, color=GREY, ls=":")
    left.set_yticks(at, table["name"])
    left.set(xlim=(0, 1.02), ylim=(len(table) - 0.4, -0.6), xlabel="Accuracy (dotted: majority rate)")
    right.set_xlabel("Paired difference from the first")
    return figure


def confusion_map(counts: pd.DataFrame, groups: list[str]) -> Figure:
    """Percentages of each true group."""
    wide = (
        counts.pivot(index="group", columns="predicted", values="count").reindex(index=groups, columns=groups).fillna(0)
    )
    percent = (100 * wide.div(wide.sum(axis=1), axis=0)).to_numpy()
    notes = np.array([[f"{value:.0f}" if value >= 0.5 else "" for value in row] for row in percent], object)
    figure = heat_map(percent, groups, groups, "% of the true group", (0, 100), notes)
    figure.axes[0].set(xlabel="Predicted", ylabel="True")
    return figure


def importances(table: pd.DataFrame) -> Figure:
    """The leading features by each kind of importance that the model has."""
    kinds = {"permutation": "Held-out accuracy lost when permuted", "impurity": "Mean decrease in impurity"}
    kinds = {name: label for name, label in kinds.items() if table[name].notna().any()}
    figure, axes = panels(len(kinds), 2, 4.8, 0.8 + 0.22 * min(len(table), 15))
    for own, (name, label) in zip(axes, kinds.items(), strict=True):
        top = table.nlargest(15, name)[::-1]
        own.barh(top["feature"], top[name], xerr=top[f"{name}_sd"], color=look(4)[0], error_kw={"lw": 0.8})
        own.set_xlabel(label)
        own.xaxis.set_major_locator(MaxNLocator(4))
    return figure


def fidelity_by_size(reduction: pd.DataFrame) -> Figure:
    """A dot for each graph at each level."""
    full = reduction[reduction["level"] == "full"].set_index("sample")["n_nodes"]
    figure, (axes,) = panels(1, 1, 6, 3.4)
    for index, (level, rows) in enumerate(reduction[reduction["level"] != "full"].groupby("level", sort=False)):
        colour, marker = look(index)
        axes.scatter(
            rows["n_nodes"] / rows["sample"].map(full),
            rows["fidelity"],
            12,
            colour,
            marker=marker,
            lw=0,
            alpha=0.7,
            label=level,
            rasterized=len(rows) > 500,
        )
    axes.set(xlabel="Share of nodes kept", ylabel="Fidelity (F-score at 0.05 Rg)", xlim=(0, 1.03))
    figure.legend(title="Level", loc="outside right upper")
    return figure


def accuracy_by_level(classification: pd.DataFrame, levels: list[str]) -> Figure:
    """A line for each classifier."""
    figure, (axes,) = panels(1, 1, 7.5, 3.4)
    lines = classification.groupby(["feature_set", "model"], sort=False)
    for index, (key, rows) in enumerate(lines):
        colour, marker = look(index)
        at = rows["level"].map(levels.index) + 0.3 * (index - (lines.ngroups - 1) / 2) / lines.ngroups
        axes.vlines(at, rows["accuracy_low"], rows["accuracy_high"], colour, lw=1)
        axes.plot(at, rows["accuracy"], marker=marker, color=colour, label=" + ".join(key))
    axes.axhline(classification["majority"].iloc[0], color=GREY, ls=":", label="majority rate")
    axes.set_xticks(range(len(levels)), levels)
    axes.set(xlabel="Level", ylabel="Accuracy")
    figure.legend(loc="outside right upper")
    return figure
