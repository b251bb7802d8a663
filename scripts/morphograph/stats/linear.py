"""One coefficient of a linear model, with errors clustered by subject (CR2) and Satterthwaite's degrees of freedom.

For two independent groups this is Welch's test, and for pairs the paired t-test.
"""

from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array

# A direction that holds less than this share of its column's length is rounding error.
_TINY = 1e-8


class Estimates(NamedTuple):
    """One value for each column tested. `variance` is NaN where the model fits a column exactly."""

    estimate: Array
    variance: Array
    freedom: Array
    residual_sd: Array


def orthonormal_basis(columns: Array) -> Array:
    """A basis of what the columns span, whether or not they are independent."""
    lengths = np.linalg.norm(columns, axis=0)
    vectors, sizes, _ = np.linalg.svd(columns / np.where(lengths > 0, lengths, 1), full_matrices=False)
    return vectors[:, sizes > _TINY]


def with_intercept(columns: Array) -> Array:
    """An orthonormal basis of the intercept, which comes first, and the columns."""
    varying = columns[:, np.ptp(columns, axis=0) > 0]
    return np.column_stack([np.full(len(columns), len(columns) ** -0.5), orthonormal_basis(varying - varying.mean(0))])


class LinearModel:
    """Rows are blocks in order of subject. The estimate is `weights @ y`.

    Its variance is the sum over subjects of (`adjusted @ residuals` within the subject) squared, where `adjusted` is
    (I - H_ss)^(-1/2) times the weights and H_ss the subject's part of the hat matrix. Subjects of one stratum are
    taken to vary alike only in counting the degrees of freedom.
    """

    def __init__(self, term: Array, nuisance: Array, subjects: Array, strata: Array) -> None:
        self.nuisance = with_intercept(nuisance)
        centred = term - term.mean()
        own = centred - self.nuisance @ (self.nuisance.T @ centred)
        self.length = float(np.linalg.norm(own))
        self.is_estimable = self.length > _TINY * np.linalg.norm(centred)
        if not self.is_estimable:
            return
        self.basis = np.column_stack([self.nuisance, own / self.length])
        self.weights = own / self.length**2
        self.subjects, self.starts = subjects, np.flatnonzero(np.diff(subjects, prepend=-1))
        self.adjusted = self._adjusted_weights()
        # Row s says how much of each fitted direction subject s's score loses to the fit.
        self.absorbed = self.by_subject(self.adjusted[:, None] * self.basis)
        self.strata = [strata[self.starts] == stratum for stratum in np.unique(strata)]
        self.residual_freedom = len(term) - self.basis.shape[1]

    def by_subject(self, values: Array) -> Array:
        """Sums over each subject's blocks."""
        return values if len(self.starts) == len(values) else np.add.reduceat(values, self.starts)

    def _adjusted_weights(self) -> Array:
        adjusted = self.weights * _inverse_root(1 - np.square(self.basis).sum(axis=1))
        sizes = np.diff(self.starts, append=len(self.weights))
        for start, size in zip(self.starts[sizes > 1], sizes[sizes > 1], strict=True):
            own = slice(start, start + size)
            # H_ss = V diag(s^2) V', so only the directions V are stretched.
            vectors, singular, _ = np.linalg.svd(self.basis[own], full_matrices=False)
            stretch = _inverse_root(1 - singular**2) - 1
            adjusted[own] = self.weights[own] + vectors @ (stretch * (vectors.T @ self.weights[own]))
        return adjusted

    @property
    def has_error_estimate(self) -> bool:
        """False where the estimate leans on a subject that the model fits exactly, whose error nothing shows."""
        expected_variance = self.adjusted @ self.adjusted - np.square(self.absorbed).sum()
        return bool(expected_variance > (1 - 1e-6) * (self.weights @ self.weights))

    def design_freedom(self, scales: Array | None = None, among: Array | slice = slice(None)) -> float:
        """Bell and McCaffrey's degrees of freedom, if the blocks were independent with these relative SDs.

        It is tr(C)^2 / tr(C^2) for the covariance C of the subjects' scores. C is a diagonal plus `left @ right.T`,
        and is never formed.
        """
        variances = np.ones(len(self.weights)) if scales is None else scales**2
        diagonal = self.by_subject(self.adjusted**2 * variances)[among]
        absorbed = self.absorbed[among]
        shared = self.by_subject((self.adjusted * variances)[:, None] * self.basis)[among]
        fitted = self.basis.T @ (variances[:, None] * self.basis)
        left, right = np.hstack([absorbed, shared]), np.hstack([absorbed @ fitted - shared, -absorbed])
        low_rank_diagonal, small = (left * right).sum(axis=1), right.T @ left
        trace = diagonal.sum() + low_rank_diagonal.sum()
        trace_of_square = diagonal @ diagonal + 2 * diagonal @ low_rank_diagonal + (small * small.T).sum()
        return max(trace**2 / trace_of_square, 1.0) if trace_of_square > 0 else 1.0

    def residuals(self, values: Array) -> Array:
        """What the whole model leaves."""
        return values - self.basis @ (self.basis.T @ values)

    def fit(self, values: Array) -> Estimates:
        """The coefficient in each column of `values`, which has a row for each block."""
        size = np.abs(values).max(axis=0)
        values = values - values.mean(axis=0)
        residuals = self.residuals(values)
        squared_scores = self.by_subject(self.adjusted[:, None] * residuals) ** 2
        parts = np.array([squared_scores[stratum].sum(axis=0) for stratum in self.strata])
        variance = parts.sum(axis=0)
        variance[variance <= (self.weights @ self.weights) * (1e-10 * size) ** 2] = np.nan
        # Satterthwaite over the strata: 1 / freedom is the sum of share^2 / the stratum's own freedom.
        own_freedom = np.array([self.design_freedom(among=stratum) for stratum in self.strata])
        freedom = 1 / ((1 / own_freedom) @ (parts / variance) ** 2)
        most = max(min(self.residual_freedom, len(self.starts) - 1), 1)
        residual_sd = np.sqrt(np.square(residuals).sum(axis=0) / max(self.residual_freedom, 1))
        # A small group often shows one value of a count by chance. Its error is then not 0, but at least the others'.
        pooled = (self.weights @ self.weights) * residual_sd**2
        variance = np.where(self._has_constant_side(parts), np.maximum(variance, pooled), variance)
        return Estimates(self.weights @ values, variance, np.minimum(freedom, most), residual_sd)

    def _has_constant_side(self, parts: Array) -> Array:
        """For each column, whether independent subjects of a stratum that the estimate rests on all agree."""
        if len(self.starts) < len(self.weights):
            return np.zeros(parts.shape[1], bool)
        weights = np.array([np.square(self.weights[stratum]).sum() for stratum in self.strata])
        return (parts[weights > _TINY * weights.sum()] <= _TINY**2 * parts.sum(axis=0)).any(axis=0)


def _inverse_root(values: Array) -> Array:
    """1 / sqrt, and 0 for what is 0 up to rounding, as in a pseudo-inverse."""
    return np.where(values > _TINY, np.maximum(values, _TINY) ** -0.5, 0)
