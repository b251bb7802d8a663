"""How often subtypes are found where there are none and where they were planted, and what real cohorts hold.

Real feature tables come from the results folders of `validate.py cohorts`.
"""

import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from morphograph.arrays import Array
from morphograph.io.tables import read_table
from morphograph.stats.copies import row_checksums
from morphograph.stats.subtypes import Subtypes, find_subtypes
from morphograph.stats.subtypes_shares import share_tests
from morphograph.study.design import Design
from subtype_populations import QUIRKS, Population, Rng, population

RESULTS = Path("results/validation")
ALPHA, PERMUTATIONS = 0.05, 199
Rows = Iterator[dict[str, Any]]

# Animals, cells of each, and features.
SHAPES = [(40, 1, 20), (150, 1, 10), (6, 20, 10), (6, 50, 40), (20, 15, 40), (50, 2, 20)]
# The same, with the subtypes' shares and their distance in SDs.
PLANTED = {
    "2 in 40": ((40, 1, 20), (0.5, 0.5), 8),
    "3 in 60": ((60, 1, 20), (1 / 3,) * 3, 8),
    "2 in 300, 5 SDs apart": ((12, 25, 10), (0.7, 0.3), 5),
    "3 in 300, one rare": ((12, 25, 40), (0.6, 0.3, 0.1), 8),
    "5 in 300": ((12, 25, 40), (0.2,) * 5, 8),
}


def design_of(subjects: Array, groups: Array | None = None) -> Design:
    names = tuple(f"s{row:05}" for row in range(len(subjects)))
    return Design(names, ("",) * len(names) if groups is None else tuple(groups), tuple(map(str, subjects)))


def real_table(results: Path, cohort: str, feature_set: str = "extended") -> tuple[pd.DataFrame, Design]:
    table = read_table(results / cohort / f"features/full/{feature_set}.tsv").set_index("sample").sort_index()
    qc = read_table(results / cohort / "qc.tsv").set_index("sample").loc[table.index]
    groups, names = table.pop("group"), list(table.index)
    design = Design(tuple(names), tuple(groups), tuple(qc.get("animal", names)))
    checksums = dict(zip(names, row_checksums(table.to_numpy(float)), strict=True))
    return table, design.of_measured({name: name for name in names}, checksums)


def _found(drawn: Population, seed: int, groups: Array | None = None) -> Subtypes:
    return find_subtypes(pd.DataFrame(drawn.values), design_of(drawn.subjects, groups), None, PERMUTATIONS, seed)


def _rng(name: str, seed: int) -> Rng:
    return np.random.default_rng([seed, *name.encode()])


def false_subtypes(draws: int = 12) -> Rows:
    """Synthetic single populations: the percentage in which subtypes are found, over all shapes."""
    for quirks in QUIRKS:
        cases = [(shape, seed) for shape in SHAPES for seed in range(draws)]
        found = [_found(population(_rng(quirks, seed), *shape, quirks), seed) for shape, seed in cases]
        yield {"population": quirks, "false": 100 * np.mean([len(own.subtype_summary) > 1 for own in found])}


def _recovery(cases: list[tuple[Population, Subtypes]]) -> dict[str, Any]:
    is_right = [len(found.subtype_summary) == drawn.kinds.max() + 1 for drawn, found in cases]
    indices = [adjusted_rand_score(drawn.kinds, found.subtypes["subtype"]) for drawn, found in cases]
    return {"right count": 100 * np.mean(is_right), "median ARI": np.median(indices)}


def planted_subtypes(draws: int = 6) -> Rows:
    """Synthetic: the percentage with the right number of subtypes, and the agreement with the planted ones."""
    for quirks in ("normal", "skewed", "heavy tails", "discrete", "missing", "outliers", "animals differ"):
        for name, (shape, shares, distance) in PLANTED.items():
            drawn = [population(_rng(name, seed), *shape, quirks, shares, distance) for seed in range(draws)]
            yield {"population": quirks, "planted": name, **_recovery([(own, _found(own, 0)) for own in drawn])}


def mixed_traces(results: Path = RESULTS, draws: int = 20) -> Rows:
    """Real pyramidal and basket cells dealt to 6 + 6 made-up animals of 12, with a shift in their shares or none."""
    table, design = real_table(results, "markram")
    pools = [np.flatnonzero(np.array(design.groups) == kind) for kind in ("pyramidal", "basket")]
    subjects = np.repeat(np.arange(12), 12)
    groups = np.where(subjects < 6, "a", "b")
    for first, second in ((0.45, 0.45), (0.25, 0.65)):
        cases = []
        for seed in range(draws):
            rng = _rng("mixed", seed)
            kinds = (rng.random(len(subjects)) < np.where(groups == "a", first, second)).astype(int)
            rows = np.empty(len(kinds), int)
            for kind, pool in enumerate(pools):
                rows[kinds == kind] = rng.choice(pool, (kinds == kind).sum(), replace=False)
            drawn = Population(table.to_numpy(float)[rows], subjects, kinds)
            cases.append((drawn, _found(drawn, seed, groups)))
        shifted = np.mean([(found.subtype_tests["q"] < ALPHA).any() for _, found in cases])
        yield {"basket cells": f"{first:.0%} v {second:.0%}", **_recovery(cases), "any q": 100 * shifted}


def real_single_populations(results: Path = RESULTS, draws: int = 40) -> Rows:
    """Five animals of one treatment, drawn from cohorts that show no subtypes or only an island of two animals."""
    table, design = real_table(results, "microglia")
    subjects, groups, is_false = np.array(design.subjects), np.array(design.groups), []
    for seed in range(draws):
        rng = _rng("single", seed)
        animals = np.unique(subjects[groups == rng.choice(["3xSaline", "1xKXA", "2xKXA"])])
        rows = np.flatnonzero(np.isin(subjects, rng.choice(animals, 5, replace=False)))
        is_false.append(len(find_subtypes(table.iloc[rows], design.take(rows), None, 0, seed).subtype_summary) > 1)
    yield {"population": "microglia of one treatment", "false": 100 * np.mean(is_false)}


Dealer = Callable[[Array, Rng], tuple[Array, Array]]


def _independent(first: int, second: int) -> Dealer:
    def deal(subjects: Array, rng: Rng) -> tuple[Array, Array]:
        chosen = rng.choice(np.unique(subjects), first + second, replace=False)
        rows = np.flatnonzero(np.isin(subjects, chosen))
        return rows, np.where(np.isin(subjects[rows], chosen[:first]), "a", "b")

    return deal


def _paired(pairs: int) -> Dealer:
    """Each animal's cells are dealt to two conditions."""

    def deal(subjects: Array, rng: Rng) -> tuple[Array, Array]:
        rows, _ = _independent(pairs, 0)(subjects, rng)
        turn = pd.Series(subjects[rows]).sample(frac=1, random_state=rng).groupby(subjects[rows]).cumcount()
        return rows, np.where(turn.sort_index() % 2, "a", "b")

    return deal


def null_shares(results: Path = RESULTS, draws: int = 200) -> Rows:
    """Real subtypes, with groups dealt at random: the percentage of tests with p < 0.05, and of draws with any q."""
    by_animal = {"3 v 3": _independent(3, 3), "6 v 6": _independent(6, 6), "20 v 4": _independent(20, 4)}
    by_animal |= {"4 pairs": _paired(4), "12 pairs": _paired(12)}
    by_cell = {f"{a} v {b} cells": _independent(a, b) for a, b in ((5, 5), (20, 4), (60, 8), (40, 40))}
    for cohort, count, dealers in (("microglia", 4, by_animal), ("fly", 4, by_cell), ("markram", None, by_cell)):
        table, design = real_table(results, cohort)
        subtypes = find_subtypes(table, design, count, PERMUTATIONS, 0).subtypes["subtype"].to_numpy()
        subjects = np.array(design.subjects)
        for name, deal in dealers.items():
            tests = []
            for seed in range(draws):
                rows, groups = deal(subjects, _rng(name, seed))
                tests.append(share_tests(subtypes[rows], design_of(subjects[rows], groups), PERMUTATIONS, seed))
            p = np.concatenate([own["p"].to_numpy(float) for own in tests])
            any_q = np.mean([(own["q"] < ALPHA).any() for own in tests])
            yield {"cohort": cohort, "design": name, "p": 100 * np.mean(p < ALPHA), "any q": 100 * any_q}


def real_cohorts(results: Path = RESULTS, seeds: int = 5) -> Rows:
    """What the first seed finds, and the counts that the others give."""
    for cohort in ("markram", "fly", "ganglion", "streets", "microglia", "astrocytes"):
        table, design = real_table(results, cohort)
        start = time.process_time()
        found = [find_subtypes(table, design, None, 999, seed) for seed in range(seeds)]
        seconds, summary = (time.process_time() - start) / seeds, found[0].subtype_summary
        yield {
            "cohort": cohort,
            "sizes": summary["n"].tolist(),
            "stability": summary["stability"].round(2).tolist(),
            "ARI with groups": adjusted_rand_score(design.groups, found[0].subtypes["subtype"]),
            "counts": [len(own.subtype_summary) for own in found],
            "warnings": "; ".join(filter(None, summary["warning"])),
            "CPU s": seconds,
        }


def cost() -> Rows:
    """Synthetic, with 150 features and three subtypes."""
    for animals, cells in ((12, 25), (27, 100), (30, 1000)):
        drawn = population(_rng("cost", 0), animals, cells, 150, "missing", (0.6, 0.3, 0.1), 10)
        start = time.process_time()
        found = _found(drawn, 0, np.where(drawn.subjects % 2, "a", "b"))
        yield {"samples": animals * cells, "CPU s": time.process_time() - start, **_recovery([(drawn, found)])}


STUDIES = (false_subtypes, planted_subtypes, mixed_traces, real_single_populations, null_shares, real_cohorts, cost)

if __name__ == "__main__":
    for study in STUDIES:
        if study.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(f"\n{study.__name__}\n{pd.DataFrame(study()).round(2).to_string(index=False)}", flush=True)
