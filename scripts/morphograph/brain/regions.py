"""Regions and larger areas as numbers: their volumes, and the means of parcel measures within them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.study.areas import areas_of, named_areas
from morphograph.study.label_table import Label

# A smaller area lies below the resolution of any registration, and shows its neighbours' change more than its own.
MIN_TESTED_VOXELS = 15


class Regions:
    """From coverage.tsv. `table` describes the areas, and `members` has a row of regions for each."""

    def __init__(self, coverage: pd.DataFrame, named: Sequence[str] = ()) -> None:
        self._labels = [Label(*row) for row in coverage[["region", "compartment"]].to_numpy()]
        areas = areas_of(self._labels)
        self.members = np.zeros((len(areas), len(coverage)))
        for row, area in enumerate(areas):
            self.members[row, list(area.regions)] = 1
        self.table = pd.DataFrame(
            {
                "region": [area.name for area in areas],
                "scale": [area.scale for area in areas],
                "compartment": [area.compartment for area in areas],
                "primary": np.array(named_areas(areas, named), int),
            }
        )
        voxels = self.members @ coverage["voxels"].to_numpy()
        self._is_tested = (voxels >= MIN_TESTED_VOXELS) | self.table["primary"].to_numpy(bool)

    def volumes(self, of_regions: Array) -> pd.DataFrame:
        """A column for each area, from one for each region."""
        return pd.DataFrame(of_regions @ self.members.T, columns=self.table["region"].tolist())

    def means(self, values: Array, parcels: pd.DataFrame) -> Array:
        """A column for each area, from one for each parcel. Parcels count by size, and only if defined in every row."""
        number = {label: index for index, label in enumerate(self._labels)}
        region_of = [number[Label(*row)] for row in parcels[["region", "compartment"]].to_numpy()]
        complete = np.isfinite(values).all(axis=0)
        weights = np.where(complete, parcels["voxels"], 0)
        sums = np.array([np.bincount(region_of, np.nan_to_num(row) * weights, len(number)) for row in values])
        with np.errstate(invalid="ignore"):
            means = sums @ self.members.T / (self.members @ np.bincount(region_of, weights, len(number)))
        return np.where(self._is_tested, means, np.nan)

    def log_volumes(self, volumes: pd.DataFrame) -> Array:
        """What is tested, so that an effect is a ratio of volumes. A tiny or wholly folded area has none."""
        return np.where(self._is_tested, np.log(volumes.where(volumes > 0).to_numpy(float)), np.nan)
