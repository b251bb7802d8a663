"""`p_study` for a cohort of graphs or features: one family-wise p over every comparison that was made."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from morphograph.io.tables import stack
from morphograph.stats.engine import PRIMARY
from morphograph.stats.searches import Search, study_p

FEATURES, CURVES, DISTANCE, SUBTYPES = "features", "sholl", "distance", "subtypes"
COLUMNS = ["analysis", "level", "feature_set", "contrast", "feature", "estimate", "p_fwe", "p_study"]
# How the error rate is shared out. Features named in advance weigh as much as all the others.
FULL_WEIGHT, REDUCED_WEIGHT, PRIMARY_WEIGHT, OTHER_WEIGHT = 7, 2, 7, 1


class Verdict(NamedTuple):
    """`tests` has every further test, and of the features each table's clearest in each contrast."""

    differences: pd.DataFrame
    tests: pd.DataFrame


def correct_cohort(
    differences: Sequence[pd.DataFrame], searches: Sequence[Mapping[str, Search]], further: Mapping[str, pd.DataFrame]
) -> Verdict:
    """Each table of `differences` comes with its searches, which share their relabellings.

    The `further` analyses have a `p_fwe` of their own, and take their share by Bonferroni's rule.
    """
    keys = [(index, name) for index, own in enumerate(searches) for name in own]
    kinds = [PRIMARY if name == PRIMARY else differences[index]["level"].iloc[0] == "full" for index, name in keys]
    shares = {PRIMARY: PRIMARY_WEIGHT, True: FULL_WEIGHT, False: REDUCED_WEIGHT}
    weights = [shares[kind] / kinds.count(kind) for kind in kinds] + [OTHER_WEIGHT] * len(further)
    unshared = [
        Search(np.full(len(own), np.nan), own["p_fwe"].to_numpy(float), np.empty(0)) for own in further.values()
    ]
    p = study_p([*(searches[index][name] for index, name in keys), *unshared], weights)
    tables = [table.assign(p_study=np.nan) for table in differences]
    for (index, _), own in zip(keys, p, strict=False):
        tables[index]["p_study"] = np.fmax(tables[index]["p_study"], own)
    whole = stack(tables)
    whole.insert(whole.columns.get_loc("p_fwe") + 1, "p_study", whole.pop("p_study"))
    clearest = whole.sort_values(["p_study", "p"], kind="stable").drop_duplicates(["level", "feature_set", "contrast"])
    tests = [clearest.sort_index().assign(analysis=FEATURES)]
    tests += [
        own.assign(analysis=name, p_study=its) for (name, own), its in zip(further.items(), p[len(keys) :], strict=True)
    ]
    return Verdict(whole, stack([table.reindex(columns=COLUMNS) for table in tests]).dropna(subset="p_study"))


def distance_tests(distances: pd.DataFrame) -> pd.DataFrame:
    """Holm's p allows for the pairs of one table, and this also for the number of tables."""
    tables = len(distances.drop_duplicates(["level", "feature_set"]))
    contrast = distances["group_b"] + " - " + distances["group_a"]
    return distances.assign(contrast=contrast, p_fwe=(distances["p"] * tables).clip(upper=1))


def curve_tests(tests: pd.DataFrame) -> pd.DataFrame:
    """A neurite type that repeats another is not counted."""
    return tests[tests["same_as"] == ""].rename(columns={"neurite": "feature"})
