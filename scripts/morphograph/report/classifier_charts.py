"""Charts of the classifiers' results."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from morphograph.report.style import GREY, heat_map, look, name_axes, name_rows, panels, short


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
    name_axes(figure, "Predicted", "True")
    return figure


def importances(table: pd.DataFrame) -> Figure:
    """The leading features by each kind of importance, where any has some."""
    kinds = {"permutation": "Held-out accuracy lost when permuted", "impurity": "Mean decrease in impurity"}
    kinds = {name: label for name, label in kinds.items() if (table[name] > 0).any()}
    figure, axes = panels(
        len(kinds), 2, 4.8 if len(kinds) > 1 else 7, 0.8 + 0.22 * min((table[list(kinds)] > 0).sum().max(), 15)
    )
    for own, (name, label) in zip(axes, kinds.items(), strict=True):
        top = table[table[name] > 0].nlargest(15, name)[::-1]
        own.barh(range(len(top)), top[name], xerr=top[f"{name}_sd"], color=look(4)[0], error_kw={"lw": 0.8})
        name_rows(own, range(len(top)), [short(title, 44) for title in top["title"]], size=8)
        own.set_xlabel(label)
        own.xaxis.set_major_locator(MaxNLocator(4))
    return figure
