"""The statistical engine applied to parcels, to clusters of touching parcels, and to regions."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.config.parcel_measures import VOLUME
from morphograph.stats.engine import CLUSTERS, EXPLORATORY, PRIMARY, Tests, effects_in_columns
from morphograph.stats.searches import Search
from morphograph.stats.tfce import Neighbourhood
from morphograph.study.design import Design

ESTIMATES, PERCENTS = ["estimate", "ci_low", "ci_high"], ["percent", "percent_low", "percent_high"]
TEST_COLUMNS = [
    *("contrast", *ESTIMATES, *PERCENTS, "t", "p", "q", "p_fwe", "hedges_g"),
    *("mean_reference", "mean_patients", "n_a", "n_b", "df", "relabellings"),
]
# The searches of one measure.
PARCELS, REGIONS, NAMED_REGIONS = "parcels", "regions", "named regions"


class Testing(NamedTuple):
    """What the tests of one measure share. Equal seeds give all measures and scales the same relabellings."""

    measure: str
    design: Design
    permutations: int
    seed: int

    def of_parcels(self, means: Array, parcels: pd.DataFrame, touching: Neighbourhood | None = None) -> Tests:
        """A row for each contrast and parcel. `means` has a row for each block, and `parcels` describes its columns."""
        table, searches = self._tests(means, parcels, touching=touching)
        if CLUSTERS in searches:
            table.insert(table.columns.get_loc("p_fwe") + 1, "p_tfce", searches[CLUSTERS].p_fwe)
        return Tests(table, _renamed(searches, {EXPLORATORY: PARCELS, CLUSTERS: CLUSTERS}))

    def of_regions(self, means: Array, areas: pd.DataFrame) -> Tests:
        """The same for areas. Those that were named in advance are corrected among themselves."""
        table, searches = self._tests(means, areas, families=areas["primary"].to_numpy())
        return Tests(table, _renamed(searches, {EXPLORATORY: REGIONS, PRIMARY: NAMED_REGIONS}))

    def _tests(
        self, means: Array, places: pd.DataFrame, families: Array | None = None, touching: Neighbourhood | None = None
    ) -> Tests:
        """A place that is wholly folded in a subject is not tested: it is not missing at random."""
        complete = np.asarray(np.isfinite(means).all(axis=0))
        table, searches = effects_in_columns(
            means, self.design, self.permutations, self.seed, families, usable=complete, touching=touching
        )
        table = table.rename(columns={"mean_a": "mean_reference", "mean_b": "mean_patients"})
        table[PERCENTS] = as_percent(table[ESTIMATES].to_numpy(float)) if self.measure == VOLUME else np.nan
        return Tests(places.iloc[table["column"]].reset_index(drop=True).join(table[TEST_COLUMNS]), searches)


def as_percent(log_ratio: Array) -> Array:
    """The change in volume that a difference of log-Jacobians, or of log volumes, stands for."""
    with np.errstate(over="ignore"):
        return 100 * np.expm1(log_ratio)


def _renamed(searches: dict[str, Search], names: dict[str, str]) -> dict[str, Search]:
    return {names[name]: search for name, search in searches.items()}
