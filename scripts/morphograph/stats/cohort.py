"""A cohort's features together with its design: who belongs to which group, subject and field."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.errors import StrPath
from morphograph.io.tables import read_table


@dataclass(frozen=True, eq=False)
class Cohort:
    """One row per sample. An unlabelled sample has the group "". Without subjects or fields, each row is its own."""

    samples: Array
    groups: Array
    subjects: Array
    fields: Array
    values: Array
    features: Array

    def __len__(self) -> int:
        return len(self.samples)

    def rows(self, keep: Array) -> "Cohort":
        parts = (self.samples, self.groups, self.subjects, self.fields, self.values)
        return Cohort(*(part[keep] for part in parts), self.features)  # type: ignore[call-arg]

    def labelled(self) -> "Cohort":
        return self.rows(self.groups != "")

    def informative(self) -> "Cohort":
        """Without features that are undefined or constant throughout, or an exact copy of an earlier one."""
        table = pd.DataFrame(self.values)
        keep = (table.max() - table.min() > 1e-9 * table.abs().max()).to_numpy()
        first = {column.tobytes(): index for index, column in reversed(list(enumerate(self.values.T)))}
        keep = keep & np.isin(np.arange(len(keep)), list(first.values()))
        return replace(self, values=self.values[:, keep], features=self.features[keep])

    def scaled(self) -> Array:
        """Each feature on [0, 1]; undefined values stay NaN."""
        low = np.nanmin(self.values, axis=0)
        return (self.values - low) / (np.nanmax(self.values, axis=0) - low)


def make_cohort(design: pd.DataFrame, features: pd.DataFrame | None = None) -> Cohort:
    """`design` has sample and group, and perhaps subject and field; `features` has sample and the numbers."""
    design = design.sort_values("sample").set_index("sample", drop=False)
    numbers = pd.DataFrame(index=design.index)
    if features is not None:
        numbers = features.set_index("sample").drop(columns="group", errors="ignore").loc[design.index]
    fields = design.get("field", design["sample"])
    return Cohort(
        design["sample"].to_numpy(str),
        design["group"].to_numpy(str),
        design.get("subject", fields).to_numpy(str),
        fields.to_numpy(str),
        numbers.to_numpy(float, copy=True),
        numbers.columns.to_numpy(str),
    )


def load_cohort(design: StrPath, features: StrPath | None = None) -> Cohort:
    return make_cohort(read_table(design), read_table(features) if features else None)


def codes(labels: Array) -> Array:
    return np.unique(labels, return_inverse=True)[1]


def belongs_to(labels: Array, units: Array) -> Array:
    """Per row, whether all rows of its unit have one label."""
    unit, label = codes(units), codes(labels)
    pairs = np.unique(np.column_stack([unit, label]), axis=0)
    return np.bincount(pairs[:, 0])[unit] == 1
