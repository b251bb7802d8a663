"""The statistical engine applied to parcels."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.io.files import file_name
from morphograph.stats.engine import effects_in_columns
from morphograph.study.design import Design

TEST_COLUMNS = [
    *("contrast", "estimate", "ci_low", "ci_high", "t", "p", "q", "p_fwe", "hedges_g"),
    *("mean_reference", "mean_patients", "n_a", "n_b", "df", "relabellings"),
]


class Shown(NamedTuple):
    """The column that a map shows, and its value outside the tested parcels."""

    column: str
    background: float


MAPS = {"t": Shown("t", 0), "g": Shown("hedges_g", 0), "q": Shown("q", 1)}


def compare_parcels(means: Array, design: Design, parcels: pd.DataFrame, permutations: int, seed: int) -> pd.DataFrame:
    """A row for each contrast and parcel. `means` has a row for each block, and `parcels` describes its columns.

    A parcel that is wholly folded in a subject is not tested: it is not missing at random.
    """
    complete = np.asarray(np.isfinite(means).all(axis=0))
    tests = effects_in_columns(means, design, permutations, seed, usable=complete)
    tests = tests.rename(columns={"mean_a": "mean_reference", "mean_b": "mean_patients"})
    return parcels.iloc[tests["column"]].reset_index(drop=True).join(tests[TEST_COLUMNS])


def map_name(measure: str, contrast: str, shown: str) -> str:
    """The file of one map of a contrast other than the first."""
    return f"{measure}_{file_name(contrast.replace(' - ', '-vs-'))}_{shown}.nii.gz"
