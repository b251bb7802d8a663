"""How often each test finds something where there is nothing, and how often it finds ketamine with three animals."""

import os
import warnings
from collections.abc import Iterator
from functools import cache
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import null_designs as designs
from brain_study import brain_power, dealt, null_individuals, null_study, oasis
from morphograph import InputError, effects, measure, read_graph
from morphograph.brain.testing import Testing
from morphograph.config.parcel_measures import PARCEL_MEASURES
from morphograph.config.settings import Classify, Compare
from morphograph.io.tables import labelled
from morphograph.learning.classify import classify
from morphograph.learning.scores import score
from morphograph.stats.blocks import block_means
from morphograph.stats.cohort import cohort_to_classify
from morphograph.stats.compare import compare
from morphograph.stats.distances import group_distances
from morphograph.stats.engine import Tests
from morphograph.stats.verdict import DISTANCE, correct_cohort, distance_tests
from null_designs import ALPHA, LIMIT, PERMUTATIONS, Cohort, Dealer, Draw, adjusted, named, rates, seeded

DATA = Path(os.environ["MORPHOGRAPH_DATA"])

ON_MICROGLIA: dict[str, Dealer] = {
    "3 v 3 of one treatment": designs.independent(3, 3, within_treatment=True),
    "3 v 3, ids reused": designs.reused_ids,
    "6 v 6": designs.independent(6, 6),
    "20 v 4": designs.independent(20, 4),
    "4 groups of 6": designs.independent(6, 6, 6, 6),
    "6 pairs": designs.paired(6),
    "12 pairs": designs.paired(12),
    "8 pairs, 4 + 4 alone": designs.paired(8, 4),
    "10 pairs, 3 broken": designs.with_dropouts(designs.paired(10), 3),
    "Slope between 12": designs.slope_between(12),
    "Slope within 8": designs.slope_within(8),
    "Slope within 8, 3 visits missed": designs.with_dropouts(designs.slope_within(8), 3),
    "Age over three visits of 12": designs.age_over_visits(12),
    "Group x sex, 3 a cell": designs.two_factors(3, 3, 3, 3),
    "Group x visit, 8 v 4": designs.change_by_group(8, 4),
    "Group x visit, 8 v 6, 3 broken": designs.with_dropouts(designs.change_by_group(8, 6), 3),
    "Sites, 10 v 14": designs.sites(10, 14),
}
ON_PARCELS: dict[str, Dealer] = {
    "20 v 4": designs.independent(20, 4),
    "25 v 8": designs.independent(25, 8),
    "15 v 20": designs.independent(15, 20),
    "Sites, 15 v 20": designs.sites(15, 20),
    "12 pairs": designs.paired(12),
    "8 pairs, 4 + 4 alone": designs.paired(8, 4),
    "Slope between 30": designs.slope_between(30),
    "Slope within 10": designs.slope_within(10),
    "Slope within 10, 3 visits missed": designs.with_dropouts(designs.slope_within(10), 3),
    "Group x sex, 10, 5, 12, 6": designs.two_factors(10, 5, 12, 6),
    "Group x visit, 10 v 6": designs.change_by_group(10, 6),
}
SIMULATED: dict[str, Dealer] = {
    "20 v 4, SD 1 v 3": designs.unequal_variances(20, 4, 3),
    "20 v 4, SD 3 v 1": designs.unequal_variances(20, 4, 1 / 3),
    "20 v 4, SD 1 v 3 in a third of the features": designs.unequal_variances(20, 4, 3, share=1 / 3),
    "25 v 8, SD 1 v 2": designs.unequal_variances(25, 8, 2),
    "6 v 6, SD 1 v 4": designs.unequal_variances(6, 6, 4),
    "6 v 3 of 10 cells, SD 1 v 3": designs.unequal_variances(6, 3, 3, cells=10),
    "3 v 3 of 10 cells, SD 1 v 3": designs.unequal_variances(3, 3, 3, cells=10),
}


@cache
def microglia() -> Cohort:
    """The extended features. Animals have no age on record, so one is made up that goes with their branch count."""
    folder, rows, about = DATA / "microglia_ketamine", [], []
    for row in pd.read_csv(folder / "samples.tsv", sep="\t").itertuples():
        try:
            rows.append(measure(read_graph(folder / row.path), "extended"))
            about.append({"subject": row.animal, "treatment": row.group})
        except InputError:
            continue
    features, table = pd.DataFrame(rows), pd.DataFrame(about)
    noise = dict(zip(table["subject"].unique(), np.random.default_rng(0).normal(0, 15, 24), strict=True))
    age = features["n_edges"].groupby(table["subject"]).transform("mean") + table["subject"].map(noise)
    return Cohort(features.to_numpy(), table.assign(age=age.round(1)))


def _outcome(tests: pd.DataFrame) -> dict[str, Any]:
    tested = tests.dropna(subset="p")
    covered = (tested["ci_low"] <= 0) & (tested["ci_high"] >= 0)
    return {"any q": (tested["q"] < ALPHA).any(), "any p_fwe": (tested["p_fwe"] < ALPHA).any(), "cover": covered.mean()}


def _on_features(draw: Draw, seed: int, with_md: bool) -> dict[str, Any]:
    sheet, design = named(draw)
    features = pd.DataFrame(draw.values)
    table = features.assign(sample=sheet["sample"].to_numpy())
    outcome = _outcome(effects(table, sheet, **draw.keywords, permutations=PERMUTATIONS, seed=seed))
    if with_md and design.pairs:
        distances = group_distances(features, design, Compare(PERMUTATIONS), seed).distances
        outcome["MD"] = (distances["p"] < ALPHA).any()
    return outcome


def _both_ways(dealers: dict[str, Dealer]) -> Iterator[tuple[str, str, Dealer]]:
    for name, dealer in dealers.items():
        yield name, "no", dealer
        yield name, "yes", adjusted(dealer)


def null_features() -> Iterator[dict[str, Any]]:
    """Percentages of draws with a finding, and of intervals that cover."""
    for name, covariate, dealer in _both_ways(ON_MICROGLIA):
        found = rates(lambda seed: _on_features(dealer(microglia(), seeded(name, seed)), seed, True))  # noqa: B023
        yield {"design": name, "covariate": covariate, **found}


def null_verdict() -> Iterator[dict[str, Any]]:
    """The report's verdict over two overlapping feature sets, a primary feature, and each set's MD."""

    def outcome_of(name: str, seed: int) -> dict[str, Any]:
        draw = ON_MICROGLIA[name](microglia(), seeded(name, seed))
        design, features = named(draw)[1], pd.DataFrame(draw.values).add_prefix("f")
        sets = {"small": features.iloc[:, :19], "large": features}
        found = {key: compare(own, design, Compare(PERMUTATIONS), ["f0"], seed) for key, own in sets.items()}
        differences, distances = (
            [labelled(getattr(own, part), level="full", feature_set=key) for key, own in found.items()]
            for part in ("differences", "distances")
        )
        further = {DISTANCE: distance_tests(pd.concat(distances))} if design.pairs else {}
        tests = correct_cohort(list(map(Tests, differences, (own.searches for own in found.values()))), further).tests
        return {"any p_study": (tests["p_study"] < ALPHA).any()}

    for name in ("3 v 3 of one treatment", "6 v 6", "20 v 4", "12 pairs", "Group x visit, 8 v 6, 3 broken"):
        yield {"design": name, **rates(lambda seed: outcome_of(name, seed), ["any p_study"])}  # noqa: B023


def null_simulated() -> Iterator[dict[str, Any]]:
    """MD is left out: unequal variances are a true difference to it."""
    nothing = Cohort(np.empty(0), pd.DataFrame())
    for name, dealer in SIMULATED.items():
        yield {"design": name, **rates(lambda seed: _on_features(dealer(nothing, seeded(name, seed)), seed, False))}  # noqa: B023


def null_parcels() -> Iterator[dict[str, Any]]:
    """The same for each measure. The pool of `reference` follows the draw's controls, where it deals whole people."""
    parcels = oasis().cut.table

    def outcome_of(name: str, dealer: Dealer, measure_name: str, seed: int) -> dict[str, Any]:
        values, _, design = dealt(dealer, name, seed)
        testing = Testing(measure_name, design, PERMUTATIONS, seed)
        return _outcome(testing.of_parcels(block_means(design, values[measure_name]), parcels).table)

    for (name, covariate, dealer), measure_name in product(_both_ways(ON_PARCELS), PARCEL_MEASURES):
        found = rates(lambda seed: outcome_of(name, dealer, measure_name, seed))  # noqa: B023
        yield {"design": name, "covariate": covariate, "measure": measure_name, **found}


def null_classifiers() -> Iterator[dict[str, Any]]:
    """The interval of balanced accuracy, with the quickest model. The truth is chance."""

    def outcome_of(name: str, seed: int) -> dict[str, Any]:
        draw = ON_MICROGLIA[name](microglia(), seeded(name, seed))
        cohort = cohort_to_classify(named(draw)[1], pd.DataFrame(draw.values))
        held_out = classify(cohort, "logistic", Classify(), seed).held_out
        row = score(labelled(held_out, level="", feature_set="", model="logistic")).classification.iloc[0]
        is_above, is_below = row.balanced_low > row.chance, row.balanced_high < row.chance
        return {"above chance": is_above, "cover": not (is_above or is_below)}

    for name in ("3 v 3 of one treatment", "6 v 6", "20 v 4", "6 pairs"):
        yield {"design": name, **rates(lambda seed: outcome_of(name, seed))}  # noqa: B023


def ketamine_power() -> Iterator[dict[str, Any]]:
    """Every choice of three saline and three dosed animals: the percentage with any q < 0.05, and features found."""
    values, about = microglia()
    table = pd.DataFrame(values).assign(sample=range(len(values)), subject=about["subject"], group=about["treatment"])
    means = pd.DataFrame(values).groupby(about["subject"]).mean()
    triples = {name: list(combinations(own.unique(), 3)) for name, own in about.groupby("treatment")["subject"]}
    for dose in ("1xKXA", "2xKXA", "3xKXA"):
        counts = []
        for saline, dosed in product(triples["3xSaline"], triples[dose]):
            found = effects(table[table["subject"].isin(saline + dosed)]).query("same_as == ''")
            with warnings.catch_warnings(action="ignore"):  # constant features
                p = stats.ttest_ind(means.loc[list(saline)], means.loc[list(dosed)]).pvalue
            counts.append(
                [(found["q"] < ALPHA).sum(), (stats.false_discovery_control(p[np.isfinite(p)]) < ALPHA).sum()]
            )
        ours, pooled = 100 * np.mean(np.array(counts) > 0, axis=0)
        yield {"dose": dose, "morphograph": ours, "pooled t": pooled, "features found": np.mean(counts, axis=0)[0]}


STUDIES = {
    study.__name__: study
    for study in (
        *(null_features, null_simulated, null_parcels, null_classifiers, ketamine_power),
        *(null_verdict, null_study, null_individuals, brain_power),
    )
}


def run(name: str) -> bool:
    """Print a study's rows as they come. False if an error rate is over the limit."""
    is_met = True
    warnings.simplefilter("ignore", UserWarning)  # each draw has its own threats
    for row in STUDIES[name]():
        is_over = any(
            row.get(key, 0) > 100 * LIMIT for key in ("any q", "any p_fwe", "any p_study", "MD", "above chance")
        )
        cells = (f"{key} {value:.1f}" if isinstance(value, float) else f"{key} {value}" for key, value in row.items())
        print(" | ".join(cells), "OVER" if is_over else "", flush=True)
        is_met &= not is_over
    return is_met
