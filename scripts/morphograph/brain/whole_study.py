"""`p_study`: the family-wise p over every measure, parcel size and scale, and how they share the error rate."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.brain.testing import NAMED_REGIONS, PARCELS, REGIONS
from morphograph.config.parcel_measures import PARCEL_MEASURES, VOLUME
from morphograph.stats.engine import CLUSTERS
from morphograph.stats.searches import Search, study_p

# Volume is what a deformation study is about, and it weighs as much as the other measures together.
VOLUME_WEIGHT = len(PARCEL_MEASURES) - 1


class Variant(NamedTuple):
    """One table of parcel tests. `measure` is its name, and `base` the registered measure that it varies."""

    parcel_voxels: int
    measure: str
    base: str


class StudyP(NamedTuple):
    """For the rows of a variant's tables. A parcel has the smaller of its own and its cluster's."""

    parcels: Array
    regions: Array | None


def whole_study(searches: dict[Variant, dict[str, Search]]) -> dict[Variant, StudyP]:
    """Variants divide their measure's weight, so a sensitivity analysis takes no power from another measure.

    Regions that were named in advance weigh as much as the three other scales together.
    """
    keys = [(variant, scale) for variant, own in searches.items() for scale in own]
    sharing = Counter((variant.base, scale) for variant, scale in keys)
    weights = [
        (VOLUME_WEIGHT if variant.base == VOLUME else 1)
        * (len((PARCELS, CLUSTERS, REGIONS)) if scale == NAMED_REGIONS else 1)
        / sharing[variant.base, scale]
        for variant, scale in keys
    ]
    p = dict(zip(keys, study_p([searches[variant][scale] for variant, scale in keys], weights), strict=True))

    def least(variant: Variant, *scales: str) -> list[Array]:
        return [p[variant, scale] for scale in scales if scale in searches[variant]]

    return {
        variant: StudyP(
            np.fmin.reduce(least(variant, PARCELS, CLUSTERS)),
            np.fmin.reduce(by_region) if (by_region := least(variant, REGIONS, NAMED_REGIONS)) else None,
        )
        for variant in searches
    }


def with_study_p(tests: pd.DataFrame, p: Array) -> pd.DataFrame:
    """The table with `p_study` after its other p values."""
    tests.insert(tests.columns.get_loc("hedges_g"), "p_study", p)
    return tests
