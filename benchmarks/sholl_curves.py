"""Sholl curves against NeuroM, and their test's error rate and power: python benchmarks/sholl_curves.py [study ...]."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import null_designs as designs
from error_rates import DATA, ON_MICROGLIA
from morphograph import InputError, read_graph
from morphograph.arrays import Array
from morphograph.features.sholl import choose_step, reach_of, sholl_centre, sholl_crossings
from morphograph.features.sholl_curves import collect_curves
from morphograph.stats.curves import CurveEffects, curve_effects
from null_designs import ALPHA, PERMUTATIONS, Cohort, Dealer, Draw, named, rates, seeded


@cache
def microglia() -> Cohort:
    """Whole cells' curves at the default step. An age is made up that goes with each animal's crossings."""
    folder, graphs = DATA / "microglia_ketamine", {}
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t", index_col="sample")
    for name, path in sheet["path"].items():
        with suppress(InputError):
            graphs[name] = read_graph(folder / path)
    step = choose_step({name: reach_of(graph) for name, graph in graphs.items()}, None)
    curves = collect_curves({name: sholl_crossings(graph, step) for name, graph in graphs.items()}, step)
    values, sheet = curves.crossings["all"], sheet.loc[curves.samples].reset_index()
    totals = pd.Series(values.sum(axis=1)).groupby(sheet["animal"]).mean()
    ages = (totals + np.random.default_rng(0).normal(0, totals.std(), len(totals))).round(1)
    about = {"subject": sheet["animal"], "treatment": sheet["group"], "age": sheet["animal"].map(ages)}
    return Cohort(values, pd.DataFrame(about))


def single_cells(*sizes: int) -> Dealer:
    """Each cell is its own subject, so the counts are not smoothed by a mean."""

    def deal(cohort: Cohort, rng: np.random.Generator) -> Draw:
        return designs.independent(*sizes)(cohort._replace(about=cohort.about.assign(subject=cohort.about.index)), rng)

    return deal


DESIGNS = ON_MICROGLIA | {
    "6 v 6, adjusted for age": designs.adjusted(designs.independent(6, 6)),
    "3 v 3 single cells": single_cells(3, 3),
    "20 v 4 single cells": single_cells(20, 4),
    "40 v 12 single cells": single_cells(40, 12),
}


def _tested(draw: Draw, seed: int) -> CurveEffects:
    return curve_effects({"all": pd.DataFrame(draw.values)}, named(draw)[1], PERMUTATIONS, seed)


def _null_outcome(name: str, dealer: Dealer, seed: int) -> dict[str, Any]:
    found = _tested(dealer(microglia(), seeded(name, seed)), seed)
    intervals = found.differences.dropna(subset="ci_low")
    covered = (intervals["ci_low"] <= 0) & (intervals["ci_high"] >= 0)
    return {"any p_fwe": (found.tests["p"] < ALPHA).any(), "cover": covered.mean()}


def null_curves() -> Iterator[dict[str, Any]]:
    """Percentages of draws in which any contrast's curve differs, and of intervals at a radius that cover."""
    for name, dealer in DESIGNS.items():
        yield {"design": name, **rates(partial(_null_outcome, name, dealer))}


def planted_curves(draws: int = 100) -> Iterator[dict[str, Any]]:
    """The percentage of draws that find a loss of crossings, planted in the second group's real cells."""
    radii = np.arange(microglia().values.shape[1])
    losses = {"30% everywhere": 0.3, "50% about one radius": 0.5 * np.exp(-(((radii - 6) / 2.5) ** 2))}
    for name, (planted, loss) in product(("3 v 3 of one treatment", "6 v 6"), losses.items()):
        p = []
        for seed in range(draws):
            draw = DESIGNS[name](microglia(), seeded(name, seed))
            is_second = (draw.sheet["group"] == "b").to_numpy()[:, None]
            p.append(_tested(draw._replace(values=draw.values * (1 - is_second * loss)), seed).tests["p"].item())
        yield {"design": name, "loss": planted, "found": 100 * np.mean(np.array(p) < ALPHA)}


def gaps_to_neurom(path: Path, step: float) -> tuple[Array, Array]:
    """Our counts and how far NeuroM's are from them, for all types and radii in turn.

    NeuroM has no link from the soma to a stem, so the comparison starts beyond the farthest stem's first point.
    """
    import neurom
    from neurom.features.morphology import sholl_crossings as count

    graph, cell, kinds = read_graph(path), neurom.load_morphology(path, process_subtrees=True), neurom.NeuriteType
    named = {"all": kinds.all, "axon": kinds.axon, "basal": kinds.basal_dendrite, "apical": kinds.apical_dendrite}
    ours, centre = sholl_crossings(graph, step), sholl_centre(graph)
    radii = step * np.arange(1, len(ours["all"]) + 1)
    beyond = radii > max(np.linalg.norm(stem.points[0, :3] - centre) for stem in cell.neurites)
    counts = np.concatenate([ours.get(name, 0 * radii)[beyond] for name in named])
    return counts, counts - np.concatenate([count(cell, kind, centre, radii[beyond]) for kind in named.values()])


def against_neurom(n_cells: int = 12, step: float = 50) -> Iterator[dict[str, Any]]:
    """Markram cells, evenly spread over the folder."""
    paths = sorted((DATA / "markram_rat_cortex/files").glob("*.swc"))
    for path in paths[:: len(paths) // n_cells][:n_cells]:
        counts, gaps = gaps_to_neurom(path, step)
        yield {"cell": path.stem, "counts": len(counts), "crossings": counts.sum(), "unequal": np.count_nonzero(gaps)}


STUDIES = {study.__name__: study for study in (against_neurom, null_curves, planted_curves)}

if __name__ == "__main__":
    for study in sys.argv[1:] or STUDIES:
        for row in STUDIES[study]():
            print(" | ".join(f"{key} {value}" for key, value in row.items()), flush=True)
