"""Charts of a graph cohort's tables."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from morphograph.report.results import ALPHA
from morphograph.report.style import GREY, heat_map, look, panels, short


def distance_map(distances: pd.DataFrame, groups: list[str]) -> Figure:
    """MD beyond its mean under relabelling, which small groups inflate; grey for a pair that was not compared."""
    values, notes = np.full((len(groups),) * 2, np.nan), np.full((len(groups),) * 2, "", object)
    np.fill_diagonal(values, 0)
    for row in distances.itertuples():
        at = [groups.index(row.group_a), groups.index(row.group_b)]
        values[at, at[::-1]] = excess = max(row.md - row.null_mean, 0)
        notes[at, at[::-1]] = (f"{excess:.2f}" if len(groups) <= 12 else "") + ("*" if row.p < ALPHA else "")
    return heat_map(values, groups, groups, "MD beyond chance", (0, max(np.nanmax(values), 1e-9)), notes)


def wasserstein_map(differences: pd.DataFrame, titles: dict[str, str]) -> Figure:
    """Each pair's distance in each feature. `titles` are the features'."""
    table = differences.assign(
        pair=[
            f"{short(a, 15)} / {short(b, 15)}"
            for a, b in zip(differences["group_a"], differences["group_b"], strict=True)
        ]
    )
    wide = table.pivot_table("wasserstein", "pair", "feature", sort=False)
    columns = [titles[feature] for feature in wide.columns]
    return heat_map(wide.to_numpy(), list(wide.index), columns, "W1, on [0, 1]", (0, max(wide.max().max(), 1e-9)))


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
