"""A cohort's features together with its design: who belongs to which group and subject."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.config.definitions import family_of
from morphograph.errors import StrPath, reading
from morphograph.io.tables import labelled, read_table, write_table
from morphograph.stats.axons import partial_axon_columns
from morphograph.stats.blocks import subject_means
from morphograph.study.design import Design
from morphograph.study.feature_choice import not_excluded


@dataclass(frozen=True, eq=False)
class Cohort:
    """One row per sample. An unlabelled sample has the group ""."""

    samples: Array
    groups: Array
    subjects: Array
    values: Array
    features: Array
    feature_set: str | None = None

    def __len__(self) -> int:
        return len(self.samples)

    def rows(self, keep: Array) -> "Cohort":
        """The cohort of these rows."""
        samples, groups, subjects = self.samples[keep], self.groups[keep], self.subjects[keep]
        return replace(self, samples=samples, groups=groups, subjects=subjects, values=self.values[keep])

    def columns(self, keep: Array) -> "Cohort":
        """The cohort with these features."""
        return replace(self, values=self.values[:, keep], features=self.features[keep])

    def informative(self) -> "Cohort":
        """With only the `informative_columns`, and without those of an axon that many lack."""
        return self.columns(informative_columns(self.values) & ~partial_axon_columns(self.values, self.features))

    @property
    def families(self) -> Array:
        """The family of each feature."""
        return np.array([family_of(str(feature), self.feature_set) for feature in self.features], str)


def informative_columns(values: Array) -> Array:
    """Which columns vary, and are no exact copy of an earlier one."""
    table = pd.DataFrame(values)
    varies = (table.max() - table.min() > 1e-9 * table.abs().max()).to_numpy()
    first: dict[bytes, int] = {}
    is_first = [first.setdefault(column.tobytes(), index) == index for index, column in enumerate(values.T)]
    return varies & np.array(is_first, bool)


def on_unit_range(values: Array) -> Array:
    """Each column on [0, 1]. Undefined values stay NaN, and a constant column is 0."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return (values - low) / np.where(high > low, high - low, 1)


def save_features(features: pd.DataFrame, design: Design, table: StrPath, subjects: StrPath) -> None:
    """Write the feature table and its means by subject. `features` has the design's samples as its rows, in order."""
    write_table(labelled(features, sample=design.samples, group=design.groups), table)
    write_table(subject_means(design, features), subjects)


def load_features(path: StrPath, design: Design, exclude: Sequence[str] = ()) -> pd.DataFrame:
    """The numbers of a stored feature table, with the design's samples as its rows.

    `exclude` names features or families to leave out. The file has the name of its feature set.
    """
    table = read_table(path).set_index("sample").drop(columns="group")
    return table.loc[list(design.samples), not_excluded(list(table.columns), exclude, Path(path).stem)]


def stored_cohort(path: StrPath, design: Design, features: Sequence[str]) -> Cohort:
    """The samples to learn from in another dataset's table. The table has the last word on who is in which group."""
    with reading(path, "feature table", ValueError, KeyError):
        table = read_table(path).set_index("sample").sort_index()
        subject_of = dict(zip(design.samples, design.subjects, strict=True))
        subjects = tuple(subject_of.get(sample, sample) for sample in table.index)
        design = replace(design, samples=tuple(table.index), groups=tuple(table["group"]), subjects=subjects)
        return make_cohort(design, table[list(features)], Path(path).stem).rows(np.array(design.tested, int))


def make_cohort(design: Design, features: pd.DataFrame | None = None, feature_set: str | None = None) -> Cohort:
    """Every sample. `features` has the design's samples as its rows, in order."""
    numbers = pd.DataFrame(index=design.samples) if features is None else features
    samples, groups, subjects = (np.array(column, str) for column in (design.samples, design.groups, design.subjects))
    values, names = numbers.to_numpy(float, copy=True), numbers.columns.to_numpy(str)
    return Cohort(samples, groups, subjects, values, names, feature_set)


def cohort_to_classify(design: Design, features: pd.DataFrame | None = None, feature_set: str | None = None) -> Cohort:
    """The tested samples and the unlabelled ones. With each copy left out, none can be on both sides of a split."""
    unlabelled = [row for row, group in enumerate(design.groups) if not group]
    return make_cohort(design, features, feature_set).rows(np.array(sorted([*design.tested, *unlabelled]), int))


def covariate_table(design: Design) -> pd.DataFrame:
    """The covariates as if they were features."""
    columns = {name: column for covariate in design.covariates for name, column in covariate.columns().items()}
    return pd.DataFrame(columns, dtype=float)


def codes(labels: Array) -> Array:
    """The labels as numbers from 0, in sorted order."""
    return np.unique(labels, return_inverse=True)[1]


def belongs_to(labels: Array, units: Array) -> Array:
    """Per row, whether all rows of its unit have one label."""
    unit, label = codes(units), codes(labels)
    pairs = np.unique(np.column_stack([unit, label]), axis=0)
    return np.bincount(pairs[:, 0])[unit] == 1
