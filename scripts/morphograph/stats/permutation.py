"""Relabellings that respect the design."""

import numpy as np

from morphograph.arrays import Array
from morphograph.stats.cohort import Cohort, belongs_to, codes


class Relabeller:
    """Permutes whole subjects where the label belongs to the subject, and otherwise fields within each subject."""

    def __init__(self, cohort: Cohort, labels: Array) -> None:
        subjects, fields = codes(cohort.subjects), codes(cohort.fields)
        whole = belongs_to(labels, subjects)
        self.unit = codes(np.where(whole, subjects, len(cohort) + fields))
        first = np.unique(self.unit, return_index=True)[1]
        self.stratum = np.where(whole, -1, subjects)[first]
        self.order = np.argsort(self.stratum, kind="stable")
        self.labels = labels[first]

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """`count` rows of labels."""
        shuffled = np.argsort(self.stratum + rng.random((count, len(self.stratum))), axis=1)
        labels = np.empty(shuffled.shape, self.labels.dtype)
        labels[:, self.order] = self.labels[shuffled]
        return np.ascontiguousarray(labels[:, self.unit])
