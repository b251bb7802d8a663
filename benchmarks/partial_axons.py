"""Markram cells with the axon cut from most, unevenly between two groups: python benchmarks/partial_axons.py."""

import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from error_rates import DATA
from morphograph import effects, measure, read_graph
from morphograph.config.settings import Classify, Compare
from morphograph.features import Features, level_without_axon
from morphograph.features.axon import axon_share, without_axon
from morphograph.features.table import gather_features
from morphograph.io.archives import save_records
from morphograph.io.tables import labelled
from morphograph.learning.classify import classify
from morphograph.learning.scores import score
from morphograph.stats.cohort import cohort_to_classify
from morphograph.stats.distances import group_distances
from morphograph.study.whole_cells import choose_whole_cells
from null_designs import ALPHA, PERMUTATIONS, Draw, named

# The cells of each group, and how many of them keep their axon.
SIZES, WITH_AXON = (47, 50), (19, 1)
GROUPS = np.repeat(["a", "b"], SIZES)


class Cell(NamedTuple):
    """Its features `whole`, after we `cut` its axon, and as read with the axon `untraced`."""

    axon_share: float | None
    whole: Features
    cut: Features
    untraced: Features


@cache
def cells_of(group: str) -> list[Cell]:
    folder, cells = DATA / "markram_rat_cortex", []
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t")
    for path in sheet.loc[sheet["group"] == group, "path"]:
        graph = read_graph(folder / path)
        forms = (graph, without_axon(graph), read_graph(folder / path, neurites=["dendrite"]))
        cells.append(Cell(axon_share(graph), *(measure(form, "extended") for form in forms)))
    return cells


def tables(cells: list[Cell]) -> dict[str, pd.DataFrame]:
    """The cells `as traced`, as the workflow gathers them by `default`, and the `truth`: all without an axon."""
    names = [f"c{number:03}" for number in range(len(cells))]
    has_axon = [number < traced for size, traced in zip(SIZES, WITH_AXON, strict=True) for number in range(size)]
    rows = list(zip(names, cells, has_axon, strict=True))
    choice = choose_whole_cells({name: cell.axon_share if traced else 0 for name, cell, traced in rows})
    levels = {
        "full": {name: cell.whole if traced else cell.untraced for name, cell, traced in rows},
        level_without_axon("full"): {name: cell.cut for name, cell, traced in rows if traced},
    }
    with tempfile.TemporaryDirectory() as folder:
        save_records(batch := Path(folder, "batch.npz"), levels)
        return {
            "as traced": gather_features([batch], "full", names),
            "default": gather_features([batch], "full", names, choice.without_axon, choice.left_out),
            "truth": pd.DataFrame([cell.untraced for cell in cells], names),
        }


def _effects(cells: list[Cell], seed: int) -> dict[str, pd.DataFrame]:
    return {
        name: effects(table.reset_index(names="sample").assign(group=GROUPS), permutations=PERMUTATIONS, seed=seed)
        for name, table in tables(cells).items()
    }


def _drawn(group: str, count: int, seed: int) -> list[Cell]:
    cells = cells_of(group)
    return [cells[index] for index in np.random.default_rng(seed).choice(len(cells), count, replace=False)]


def no_difference(draws: int = 100) -> Iterator[dict[str, Any]]:
    """Basket cells dealt to both groups: the percentage of draws with a finding, and the features found."""
    outcomes = [_effects(_drawn("basket", sum(SIZES), seed), seed) for seed in range(draws)]
    for name in outcomes[0]:
        counts = np.array([(outcome[name]["q"] < ALPHA).sum() for outcome in outcomes])
        yield {"cells": name, "any q": 100 * np.mean(counts > 0), "features found": counts.mean()}


def no_difference_overall(draws: int = 20) -> Iterator[dict[str, Any]]:
    """The same by default settings, for all features together: the percentages with a finding."""
    design, outcomes = named(Draw(pd.DataFrame({"group": GROUPS}), np.empty(0), {}))[1], []
    for seed in range(draws):
        table = tables(_drawn("basket", sum(SIZES), seed))["default"]
        distance = group_distances(table, design, Compare(PERMUTATIONS), seed).distances
        held_out = classify(cohort_to_classify(design, table), "auto", Classify(splits=5), seed).held_out
        row = score(labelled(held_out, level="", feature_set="", model="auto")).classification.iloc[0]
        outcomes.append([distance["p"].item() < ALPHA, row.balanced_low > row.chance, row.balanced_accuracy])
    yield dict(zip(("MD", "above chance", "balanced accuracy"), 100 * np.mean(outcomes, axis=0), strict=True))


def real_difference() -> Iterator[dict[str, Any]]:
    """Basket against Martinotti cells, in the whole-cell features that differ between their dendrites."""
    outcome = _effects(_drawn("basket", SIZES[0], 0) + _drawn("martinotti", SIZES[1], 0), 0)
    whole_cell = {
        name: own[~own["feature"].str.match("axon_|dendrite_|basal_|apical_")] for name, own in outcome.items()
    }
    truth = whole_cell["truth"].set_index("feature")
    is_real = truth["q"] < ALPHA
    for name, table in whole_cell.items():
        own = table.set_index("feature").loc[truth.index]
        is_found, is_reversed = own["q"] < ALPHA, own["estimate"] * truth["estimate"] < 0
        yield {
            "cells": name,
            "real": is_real.sum(),
            "recovered": (is_real & is_found & ~is_reversed).sum(),
            "other findings": (is_found & (~is_real | is_reversed)).sum(),
            "signs changed": is_reversed.sum(),
        }


STUDIES = {study.__name__: study for study in (real_difference, no_difference, no_difference_overall)}

if __name__ == "__main__":
    for study in STUDIES.values():
        print(pd.DataFrame(study()).round(1).to_string(index=False), flush=True)
