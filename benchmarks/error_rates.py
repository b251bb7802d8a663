"""How often each test finds something where there is nothing, and how often it finds ketamine with three animals."""

import os
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import null_designs as designs
from morphograph import InputError, effects, measure, read_graph
from morphograph.arrays import Array
from morphograph.brain.cohort import pool_share
from morphograph.brain.parcellation import Parcellation, save_volume
from morphograph.brain.parcels import common_grid, parcellate_file
from morphograph.brain.subjects import profile_batch
from morphograph.brain.testing import compare_parcels
from morphograph.config.catalogue import load
from morphograph.config.parcel_measures import PARCEL_MEASURES, Recipe
from morphograph.config.schema import checked
from morphograph.config.settings import Atlas, Classify, Compare, Jacobians, Similarity, Study
from morphograph.io.sheets import sheet_from_frame
from morphograph.io.tables import labelled
from morphograph.learning.classify import classify
from morphograph.learning.scores import score
from morphograph.stats.blocks import block_means
from morphograph.stats.cohort import cohort_to_classify
from morphograph.stats.distances import group_distances
from morphograph.study.design import Design
from morphograph.study.members import Member
from morphograph.study.samples import choose_samples
from null_designs import Cohort, Dealer, Draw, adjusted

DATA = Path(os.environ["MORPHOGRAPH_DATA"])
SCRATCH = Path("results/validation")
DRAWS = int(os.environ.get("DRAWS", "300"))
# Fewer than the default, for time. The error rate of a relabelling test does not depend on their number.
PERMUTATIONS = 199
ALPHA, LIMIT = 0.05, 0.08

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


@cache
def oasis() -> tuple[dict[str, Cohort], Array]:
    """The 35 older subjects in every measure, and each one's reference degree against each other's share of a pool."""
    folder = DATA / "oasis1_dementia"
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t").query("group != 'young'").reset_index()
    members = [Member(row.sample, row.path, str(folder / row.path), 0) for row in sheet.itertuples()]
    grid, atlas = (
        common_grid([members[0].path]),
        Atlas(*(str(DATA / "template" / n) for n in ("labels_3mm.nii.gz", "labels.tsv"))),
    )
    save_volume(parcellate_file(atlas, grid, 15)[0], grid, SCRATCH / "parcels.nii.gz")
    profiles = profile_batch(members, Parcellation(SCRATCH / "parcels.nii.gz"), Jacobians())[0]
    shares = [pool_share(own, 256, name, 0) for name, own in profiles.items()]
    values = {}
    for name, registered in PARCEL_MEASURES.items():
        function, recipe = load(registered.target), Recipe(name, getattr(Similarity(), name, "exp"))
        if registered.needs_pool:
            against = np.array([[function(own, recipe, 1, share) for share in shares] for own in profiles.values()])
            values[name] = _pooled(against, np.arange(len(sheet)), np.arange(len(sheet)))
        else:
            values[name] = np.array([function(own, recipe, 1) for own in profiles.values()])
    about = pd.DataFrame({"subject": sheet["sample"], "age": sheet["age"], "treatment": ""})
    return {name: Cohort(own, about) for name, own in values.items()}, against


def _pooled(against: Array, subjects: Array, controls: Array) -> Array:
    """Reference degree as the workflow takes it: against the controls other than the subject."""
    return np.array([against[subject, controls[controls != subject]].mean(axis=0) for subject in subjects])


def _named(draw: Draw) -> tuple[pd.DataFrame, Design]:
    sheet = draw.sheet.assign(sample=[f"s{row:04}" for row in range(len(draw.sheet))])
    samples = choose_samples(sheet_from_frame(sheet), checked(Study, **draw.keywords))
    assert samples.design, samples.problems
    return sheet, samples.design


def _outcome(tests: pd.DataFrame) -> dict[str, Any]:
    tested = tests.dropna(subset="p")
    covered = (tested["ci_low"] <= 0) & (tested["ci_high"] >= 0)
    return {"any q": (tested["q"] < ALPHA).any(), "any p_fwe": (tested["p_fwe"] < ALPHA).any(), "cover": covered.mean()}


def _on_features(draw: Draw, seed: int, with_md: bool) -> dict[str, Any]:
    sheet, design = _named(draw)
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


def _rates(outcome_of: Callable[[int], dict[str, Any]]) -> dict[str, Any]:
    """Percentages over the draws. Among hundreds of rates near 5%, a few pass 8% by chance; those get more draws."""
    outcomes = pd.DataFrame(map(outcome_of, range(DRAWS)), dtype=float)
    if outcomes.drop(columns="cover").mean().max() > LIMIT:
        outcomes = pd.concat([outcomes, pd.DataFrame(map(outcome_of, range(DRAWS, 4 * DRAWS)), dtype=float)])
    return (100 * outcomes.mean()).to_dict() | {"draws": len(outcomes)}


def _rng(name: str, seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, *name.encode()])


def null_features() -> Iterator[dict[str, Any]]:
    """Percentages of draws with a finding, and of intervals that cover."""
    for name, covariate, dealer in _both_ways(ON_MICROGLIA):
        rates = _rates(lambda seed: _on_features(dealer(microglia(), _rng(name, seed)), seed, True))  # noqa: B023
        yield {"design": name, "covariate": covariate, **rates}


def null_simulated() -> Iterator[dict[str, Any]]:
    """MD is left out: unequal variances are a true difference to it."""
    nothing = Cohort(np.empty(0), pd.DataFrame())
    for name, dealer in SIMULATED.items():
        yield {"design": name, **_rates(lambda seed: _on_features(dealer(nothing, _rng(name, seed)), seed, False))}  # noqa: B023


def null_parcels() -> Iterator[dict[str, Any]]:
    """The same for each measure. The pool of `reference` follows the draw's controls, where it deals whole people."""
    cohorts, against = oasis()
    parcels = pd.DataFrame(index=range(against.shape[2]))

    def outcome_of(name: str, dealer: Dealer, measure_name: str, seed: int) -> dict[str, Any]:
        draw = dealer(cohorts[measure_name], _rng(name, seed))
        design, values = _named(draw)[1], draw.values
        if measure_name == "reference" and draw.rows is not None:
            values = _pooled(against, draw.rows, draw.rows[draw.sheet["group"] == "a"])
        return _outcome(compare_parcels(block_means(design, values), design, parcels, PERMUTATIONS, seed))

    for (name, covariate, dealer), measure_name in product(_both_ways(ON_PARCELS), cohorts):
        rates = _rates(lambda seed: outcome_of(name, dealer, measure_name, seed))  # noqa: B023
        yield {"design": name, "covariate": covariate, "measure": measure_name, **rates}


def null_classifiers() -> Iterator[dict[str, Any]]:
    """The interval of balanced accuracy, with the quickest model. The truth is chance."""

    def outcome_of(name: str, seed: int) -> dict[str, Any]:
        draw = ON_MICROGLIA[name](microglia(), _rng(name, seed))
        cohort = cohort_to_classify(_named(draw)[1], pd.DataFrame(draw.values))
        held_out = classify(cohort, "logistic", Classify(), seed).held_out
        row = score(labelled(held_out, level="", feature_set="", model="logistic")).classification.iloc[0]
        is_above, is_below = row.balanced_low > row.chance, row.balanced_high < row.chance
        return {"above chance": is_above, "cover": not (is_above or is_below)}

    for name in ("3 v 3 of one treatment", "6 v 6", "20 v 4", "6 pairs"):
        yield {"design": name, **_rates(lambda seed: outcome_of(name, seed))}  # noqa: B023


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
    study.__name__: study for study in (null_features, null_simulated, null_parcels, null_classifiers, ketamine_power)
}


def run(name: str) -> bool:
    """Print a study's rows as they come. False if an error rate is over the limit."""
    is_met = True
    for row in STUDIES[name]():
        is_over = any(row.get(key, 0) > 100 * LIMIT for key in ("any q", "any p_fwe", "MD", "above chance"))
        cells = (f"{key} {value:.1f}" if isinstance(value, float) else f"{key} {value}" for key, value in row.items())
        print(" | ".join(cells), "OVER" if is_over else "", flush=True)
        is_met &= not is_over
    return is_met
