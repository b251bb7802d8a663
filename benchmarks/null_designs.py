"""Study designs with no true effect, dealt at random from real or simulated measurements."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.config.schema import checked
from morphograph.config.settings import Study
from morphograph.io.sheets import sheet_from_frame
from morphograph.study.design import Design
from morphograph.study.samples import choose_samples

DRAWS = int(os.environ.get("DRAWS", "300"))
# Fewer than the default, for time. The error rate of a relabelling test does not depend on their number.
PERMUTATIONS = 199
ALPHA, LIMIT = 0.05, 0.08
Rng = np.random.Generator


class Draw(NamedTuple):
    """One study. `sheet` has a row for each row of `values`; `rows` says which real sample that is."""

    sheet: pd.DataFrame
    values: Array
    keywords: dict[str, Any]
    rows: Array | None = None


class Cohort(NamedTuple):
    """Real samples: their `values`, and `about` with the columns subject, age and treatment."""

    values: Array
    about: pd.DataFrame


Dealer = Callable[[Cohort, Rng], Draw]


def named(draw: Draw) -> tuple[pd.DataFrame, Design]:
    sheet = draw.sheet.assign(sample=[f"s{row:04}" for row in range(len(draw.sheet))])
    samples = choose_samples(sheet_from_frame(sheet), checked(Study, **draw.keywords))
    assert samples.design, samples.problems
    return sheet, samples.design


def seeded(name: str, seed: int) -> Rng:
    return np.random.default_rng([seed, *name.encode()])


def rates(outcome_of: Callable[[int], dict[str, Any]], errors: list[str] | None = None) -> dict[str, Any]:
    """Percentages over the draws. Among hundreds of rates near 5%, a few pass 8% by chance; those get more draws.

    `errors` are the outcomes that are held to the limit; by default, all but `cover`.
    """
    outcomes = pd.DataFrame(map(outcome_of, range(DRAWS)), dtype=float)
    if (outcomes[errors] if errors else outcomes.drop(columns="cover")).mean().max() > LIMIT:
        outcomes = pd.concat([outcomes, pd.DataFrame(map(outcome_of, range(DRAWS, 4 * DRAWS)), dtype=float)])
    return (100 * outcomes.mean()).to_dict() | {"draws": len(outcomes)}


def _chosen(cohort: Cohort, rng: Rng, labels: list[Any], within_treatment: bool = False) -> Draw:
    """A random subject for each label, which becomes its group. Cells are drawn too, for more distinct studies."""
    about = cohort.about
    if within_treatment:
        about = about[about["treatment"] == rng.choice(about["treatment"].unique())]
    subjects = rng.choice(about["subject"].unique(), len(labels), replace=False)
    about = about[about["subject"].isin(subjects)]
    if about["subject"].duplicated().any():
        about = about.groupby("subject").sample(12, random_state=rng)
    number = about["subject"].map({subject: index for index, subject in enumerate(subjects)}).to_numpy()
    sheet = about.assign(group=np.array(labels)[number], number=number).reset_index(drop=True)
    return Draw(sheet, cohort.values[about.index], {}, about.index.to_numpy())


def _labels(sizes: tuple[int, ...]) -> list[str]:
    return [group for group, size in zip("abcd", sizes, strict=False) for _ in range(size)]


def independent(*sizes: int, within_treatment: bool = False) -> Dealer:
    def deal(cohort: Cohort, rng: Rng) -> Draw:
        draw = _chosen(cohort, rng, _labels(sizes), within_treatment)
        return draw._replace(keywords={"groups": list("abcd"[: len(sizes)])})

    return deal


def reused_ids(cohort: Cohort, rng: Rng) -> Draw:
    """rat0 to rat2 in each group, though all six differ."""
    draw = independent(3, 3, within_treatment=True)(cohort, rng)
    return draw._replace(sheet=draw.sheet.assign(subject=[f"rat{number % 3}" for number in draw.sheet["number"]]))


def _visits(cohort: Cohort, rng: Rng, subjects: int, visits: int) -> Draw:
    """Subjects seen several times. Each has its own trend, as large as the differences between subjects, about 0.

    Cells are dealt to the visits. Where a subject is one sample, different people stand in for its visits.
    """
    has_cells = cohort.about["subject"].duplicated().any()
    draw = _chosen(cohort, rng, ["a"] * (subjects if has_cells else subjects * visits))
    sheet = draw.sheet.assign(number=draw.sheet["number"] % subjects)
    visit = sheet.sample(frac=1, random_state=rng).groupby("number").cumcount().sort_index().to_numpy() % visits
    means = pd.DataFrame(cohort.values).groupby(cohort.about["subject"]).mean()
    departures = np.nan_to_num((means - means.mean()).to_numpy())
    level, trend = (departures[rng.choice(len(departures), subjects, replace=False)] for _ in range(2))
    trend *= rng.choice([-1, 1], (subjects, 1))
    values = draw.values + level[sheet["number"]] + (visit - (visits - 1) / 2)[:, None] * trend[sheet["number"]]
    return Draw(sheet.assign(subject=sheet["number"], visit=visit), values, {})


def paired(pairs: int, lone: int = 0) -> Dealer:
    """`lone` more subjects in each group are seen once."""

    def deal(cohort: Cohort, rng: Rng) -> Draw:
        draw = _visits(cohort, rng, pairs + 2 * lone, 2)
        sheet = draw.sheet.assign(group=np.array(["a", "b"])[draw.sheet["visit"]])
        kept = ((sheet["number"] < pairs) | (sheet["number"] % 2 == sheet["visit"])).to_numpy()
        return Draw(sheet[kept], draw.values[kept], {"groups": ["a", "b"]})

    return deal


def slope_between(subjects: int) -> Dealer:
    def deal(cohort: Cohort, rng: Rng) -> Draw:
        draw = _chosen(cohort, rng, ["a"] * subjects)
        dose = rng.lognormal(0, 0.5, subjects)[draw.sheet["number"]]
        return draw._replace(sheet=draw.sheet.assign(dose=dose), keywords={"predictor": "dose"})

    return deal


def slope_within(subjects: int) -> Dealer:
    return lambda cohort, rng: _visits(cohort, rng, subjects, 3)._replace(keywords={"predictor": "visit"})


def age_over_visits(subjects: int) -> Dealer:
    """Three yearly visits from different ages, so that there is a slope within subjects and one between them."""

    def deal(cohort: Cohort, rng: Rng) -> Draw:
        draw = _visits(cohort, rng, subjects, 3)
        years = rng.normal(70, 5, subjects)[draw.sheet["number"]] + draw.sheet["visit"]
        return Draw(draw.sheet.assign(years=years), draw.values, {"predictor": "years"})

    return deal


def two_factors(*cells: int) -> Dealer:
    """Subjects of a and F, a and M, b and F, b and M."""

    def deal(cohort: Cohort, rng: Rng) -> Draw:
        draw = _chosen(cohort, rng, _labels(cells))
        cell = draw.sheet["group"]
        sheet = draw.sheet.assign(group=np.where(cell < "c", "a", "b"), sex=np.where(cell.isin(["a", "c"]), "F", "M"))
        return draw._replace(sheet=sheet, keywords={"groups": ["a", "b"], "interaction": "sex"})

    return deal


def change_by_group(first: int, second: int) -> Dealer:
    def deal(cohort: Cohort, rng: Rng) -> Draw:
        draw = _visits(cohort, rng, first + second, 2)
        sheet = draw.sheet.assign(group=np.where(draw.sheet["number"] < first, "a", "b"))
        return draw._replace(sheet=sheet, keywords={"groups": ["a", "b"], "interaction": "visit"})

    return deal


def with_dropouts(dealer: Dealer, subjects: int) -> Dealer:
    """So many of the subjects each miss one visit."""

    def deal(cohort: Cohort, rng: Rng) -> Draw:
        draw = dealer(cohort, rng)
        visits = draw.sheet[["number", "visit"]]
        missed = visits.groupby("number").sample(1, random_state=rng).sample(subjects, random_state=rng)
        kept = ~pd.MultiIndex.from_frame(visits).isin(pd.MultiIndex.from_frame(missed))
        return Draw(draw.sheet[kept], draw.values[kept], draw.keywords)

    return deal


def sites(first: int, second: int) -> Dealer:
    """Site 2 reads two SDs higher, and has more of group b."""

    def deal(cohort: Cohort, rng: Rng) -> Draw:
        draw = independent(first, second)(cohort, rng)
        site = np.append(np.resize([1, 3, 1, 3, 2], first), np.resize([2, 1, 2, 3, 2], second))[draw.sheet["number"]]
        values = draw.values + 2 * (site == 2)[:, None] * np.nan_to_num(pd.DataFrame(cohort.values).std().to_numpy())
        keywords = draw.keywords | {"covariates": ["site"], "categorical": ["site"]}
        return Draw(draw.sheet.assign(site=site), values, keywords)

    return deal


def adjusted(dealer: Dealer) -> Dealer:
    """The same design with age as a covariate."""

    def deal(cohort: Cohort, rng: Rng) -> Draw:
        draw = dealer(cohort, rng)
        covariates, categorical = (draw.keywords.get(key, []) for key in ("covariates", "categorical"))
        return draw._replace(keywords=draw.keywords | {"covariates": [*covariates, "age"], "categorical": categorical})

    return deal


def unequal_variances(first: int, second: int, ratio: float, share: float = 1, cells: int = 1) -> Dealer:
    """Simulated: 200 Gaussian features, in a `share` of which the second group spreads `ratio` times as far."""

    def deal(cohort: Cohort, rng: Rng) -> Draw:
        subject = np.repeat(np.arange(first + second), cells)
        means = rng.normal(size=(first + second, 200))
        means[first:, : round(200 * share)] *= ratio
        values = means[subject] + rng.normal(0, 2 if cells > 1 else 0, (len(subject), 200))
        return Draw(pd.DataFrame({"subject": subject, "group": np.where(subject < first, "a", "b")}), values, {})

    return deal
