"""What further columns would explain if they joined a model, for many features at once, each with its own gaps."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from morphograph.arrays import Array
from morphograph.stats.linear import with_intercept

# Of orthonormal columns, a direction that keeps less than this of its square on the defined rows is lost.
_LOST = 1e-9


class Gaps(NamedTuple):
    """The distinct `patterns` of defined rows, one to a row, and which of them each feature has."""

    patterns: Array
    of_feature: Array

    @classmethod
    def of(cls, values: Array) -> "Gaps":
        """Those of the columns of `values`."""
        defined = np.isfinite(values).T
        first: dict[bytes, int] = {}
        alike = [first.setdefault(pattern.tobytes(), index) for index, pattern in enumerate(defined)]
        kept, of_feature = np.unique(np.array(alike, int), return_inverse=True)
        return cls(defined[kept].astype(float), of_feature)


class Regression:
    """Least squares on `columns`, for each feature over the rows where it is defined."""

    def __init__(self, columns: Array, gaps: Gaps) -> None:
        whole = columns.T @ columns
        # Gaps are mostly few, so it is quicker to take them off than to add up the rest.
        grams = np.array([whole - (absent := columns[pattern == 0]).T @ absent for pattern in gaps.patterns])
        sizes, vectors = np.linalg.eigh(grams)
        inverse_sizes = np.where(sizes > _LOST, 1 / np.maximum(sizes, _LOST), 0)
        self.columns = columns
        self.inverses = ((vectors * inverse_sizes[:, None]) @ vectors.transpose(0, 2, 1))[gaps.of_feature]
        self.ranks = (sizes > _LOST).sum(axis=1)[gaps.of_feature]

    def fit(self, values: Array) -> tuple[Array, Array]:
        """A column of coefficients for each feature, and the sum of squares that they explain. Gaps must hold 0."""
        moments = self.columns.T @ values
        coefficients = np.einsum("fij,jf->if", self.inverses, moments)
        return coefficients, (coefficients * moments).sum(axis=0)


class Explained(NamedTuple):
    """For each feature: the share of all its variation that is explained beyond chance, and how likely so much is.

    `partial` is the share of what the model had left. The added columns contribute `columns @ coefficients`.
    """

    share: Array
    partial: Array
    p: Array
    columns: Array
    coefficients: Array


class Baseline:
    """Features with a row for each block, and the model that they have already.

    `independent` is the share of the rows that count as independent.
    """

    def __init__(self, values: Array, model: Array, independent: float = 1) -> None:
        defined = np.isfinite(values)
        counts = defined.sum(axis=0)
        self.values = np.where(defined, values - np.nansum(values, axis=0) / np.maximum(counts, 1), 0)
        self.basis, self.gaps, self.sizes = with_intercept(model), Gaps.of(values), counts * independent
        regression = Regression(self.basis, self.gaps)
        self.total, self.ranks = np.square(self.values).sum(axis=0), regression.ranks
        self.left = self.total - regression.fit(self.values)[1]
        rounding = _LOST * self.total + _LOST**2 * np.nansum(np.square(values), axis=0)
        self.left[self.left <= rounding] = np.nan

    def explained_by(self, columns: Array) -> Explained:
        """The partial F test of the columns. All is NaN for a feature in which they add nothing that can be judged."""
        added = with_intercept(columns)[:, 1:]
        regression = Regression(np.hstack([self.basis, added]), self.gaps)
        coefficients, explained = regression.fit(self.values)
        spent, freedom = regression.ranks - self.ranks, self.sizes - regression.ranks
        freedom = np.where((spent > 0) & (freedom >= 1), freedom, np.nan)
        partial = (1 - (self.total - explained) / self.left).clip(0, 1)
        beyond_chance = partial - (1 - partial) * spent / freedom
        p = betainc(freedom / 2, np.maximum(spent, 1) / 2, 1 - partial)
        share = beyond_chance * self.left / np.where(self.total > 0, self.total, np.nan)
        return Explained(share, np.where(np.isnan(p), np.nan, partial), p, added, coefficients[self.basis.shape[1] :])


def association(target: Array, model: Array, columns: Array, n_subjects: int) -> tuple[float, float]:
    """The share of one variable that the columns explain beyond the model, and its p among so many subjects."""
    found = Baseline(target[:, None], model, n_subjects / len(target)).explained_by(columns)
    return float(found.partial[0]), float(found.p[0])
