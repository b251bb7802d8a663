"""`p_study` for a cohort of graphs or features: one family-wise p over every comparison that was made."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from morphograph.io.tables import stack
from morphograph.stats.engine import EXPLORATORY, PRIMARY, Tests
from morphograph.stats.searches import study_p, unshared

FEATURES, CURVES, DISTANCE, SUBTYPES = "features", "sholl", "distance", "subtypes"
COLUMNS = ["analysis", "level", "feature_set", "contrast", "feature", "estimate", "p_fwe", "p_study"]
_REDUCED = "reduced"
_SAME_DIGITS = 8
# How the error rate is shared out. Features named in advance weigh as much as all the others.
WEIGHTS = {FEATURES: 7, PRIMARY: 7, _REDUCED: 2, CURVES: 1, DISTANCE: 1, SUBTYPES: 1}


class Verdict(NamedTuple):
    """`tests` has every further test, and of the features each table's clearest in each contrast."""

    differences: pd.DataFrame
    tests: pd.DataFrame


def correct_cohort(features: Sequence[Tests], further: Mapping[str, Tests]) -> Verdict:
    """`features` are the differences of each set and level, and `further` the other analyses by name."""
    analyses = [*features, *further.values()]
    kinds = [_kind(own, name) for own in features for name in own.searches]
    kinds += [analysis for analysis, own in further.items() for _ in own.searches]
    weights = [WEIGHTS[kind] / kinds.count(kind) for kind in kinds]
    p = iter(study_p([search for own in analyses for search in own.searches.values()], weights))
    tables = [
        own.table.assign(p_study=np.fmin.reduce([np.full(len(own.table), np.nan), *(next(p) for _ in own.searches)]))
        for own in analyses
    ]
    whole = stack(tables[: len(features)])
    hypothesis = _hypotheses(whole)
    # Each of a hypothesis' values allows for all the others.
    whole["p_study"] = whole["p_study"].groupby(hypothesis).transform("min").where(whole["p_study"].notna())
    if (is_named := (whole["primary"] == 1) & whole["p_fwe"].notna()).any():
        whole.loc[is_named, "p_fwe"] = _among_all_named(whole[is_named], hypothesis)
    whole.insert(whole.columns.get_loc("p_fwe") + 1, "p_study", whole.pop("p_study"))
    clearest = whole.sort_values(["p_study", "p"], kind="stable").drop_duplicates(["level", "feature_set", "contrast"])
    named = {FEATURES: clearest.sort_index(), **dict(zip(further, tables[len(features) :], strict=True))}
    tests = stack(table.assign(analysis=name).reindex(columns=COLUMNS) for name, table in named.items())
    return Verdict(whole, tests.dropna(subset="p_study"))


def _hypotheses(differences: pd.DataFrame) -> pd.Series:
    """A number for each row. A feature that several sets have is one hypothesis."""
    # Two sets may mean different things by one name.
    estimates = differences["estimate"].map(lambda estimate: f"{estimate:.{_SAME_DIGITS}g}", na_action="ignore")
    return differences.groupby(["level", "contrast", "feature", estimates], dropna=False).ngroup()


def _among_all_named(named: pd.DataFrame, hypothesis: pd.Series) -> pd.Series:
    """`p_fwe` of the tests named in advance, of which no one feature set need hold all.

    Each counts in the set that holds most of them, and the sets share the error rate by how many count there.
    """
    held = named.groupby(["level", "feature_set"])["p_fwe"].transform("size")
    fullest_first = named.loc[held.sort_values(ascending=False, kind="stable").index]
    counted = fullest_first[~hypothesis[fullest_first.index].duplicated()]
    in_set, in_all = (counted.groupby(by)["p_fwe"].transform("size") for by in (["level", "feature_set"], "level"))
    corrected = (counted["p_fwe"] * (in_all / in_set)).clip(upper=1)
    return hypothesis[named.index].map(corrected.set_axis(hypothesis[counted.index]))


def _kind(tests: Tests, search: str) -> str:
    return PRIMARY if search == PRIMARY else FEATURES if tests.table["level"].iloc[0] == "full" else _REDUCED


def by_own_p(table: pd.DataFrame) -> Tests:
    """Tests whose `p_fwe` takes its share by Bonferroni's rule."""
    return Tests(table, {EXPLORATORY: unshared(table["p_fwe"].to_numpy(float))})


def distance_tests(distances: pd.DataFrame) -> Tests:
    """Holm's p allows for the pairs of one table, and this also for the number of tables."""
    tables = len(distances.drop_duplicates(["level", "feature_set"]))
    contrast = distances["group_b"] + " - " + distances["group_a"]
    return by_own_p(distances.assign(contrast=contrast, p_fwe=(distances["p"] * tables).clip(upper=1)))
