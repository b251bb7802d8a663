"""The effects on a table of features: the engine, with near-copies counted once and primary features set apart."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from morphograph.config.definitions import family_of
from morphograph.stats.blocks import block_means, within_variances
from morphograph.stats.copies import near_copies
from morphograph.stats.engine import Tests, effects_in_columns
from morphograph.study.design import Design
from morphograph.study.feature_choice import selected

LEADING = ["feature", "contrast", "estimate", "ci_low", "ci_high", "p", "q", "p_fwe", "hedges_g", "n_a", "n_b"]
TRAILING = ["group_a", "group_b", "mean_a", "mean_b", "t", "df", "relabellings", "primary", "same_as", "note", "family"]
_NOT_COUNTED = -1


def feature_tests(
    features: pd.DataFrame,
    design: Design,
    primary: Sequence[str],
    permutations: int,
    seed: int,
    feature_set: str | None = None,
) -> Tests:
    """A row for each contrast and feature. `features` has the design's samples as its rows, in order.

    `primary` names features or families.
    """
    names = np.array([str(name) for name in features.columns], object)
    values = features.to_numpy(float, na_value=np.nan)
    values = np.where(np.isfinite(values), values, np.nan)
    is_primary = np.isin(names, selected(list(names), primary, feature_set))
    stands_for = near_copies(design, values, is_primary)
    is_copy = stands_for != np.arange(len(names))
    corrected_with = np.where(is_copy, _NOT_COUNTED, is_primary)
    units = within_variances(design, values)
    table, searches = effects_in_columns(block_means(design, values), design, permutations, seed, corrected_with, units)
    column = table.pop("column").to_numpy(int)
    # A copy is no more of a finding than its original, nor than its own p allows.
    original = np.arange(len(table)) - column + stands_for[column]
    for name in ("q", "p_fwe"):
        table[name] = np.maximum(table[name].to_numpy(float)[original], table["p"].to_numpy(float))
    table = table.assign(
        feature=names[column],
        primary=is_primary[column].astype(int),
        same_as=np.where(is_copy, names[stands_for], "")[column],
        family=np.array([family_of(name, feature_set) for name in names], object)[column],
    )
    with_copies = {
        name: own._replace(
            evidence=own.evidence[original], p_fwe=np.maximum(own.p_fwe[original], table["p"].to_numpy(float))
        )
        for name, own in searches.items()
    }
    return Tests(table[LEADING + TRAILING], with_copies)
