"""With few subjects, each feature's variance is drawn towards what the other features suggest (Smyth 2004)."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, polygamma

from morphograph.arrays import Array

# Fewer features than this say too little about each other.
MIN_FEATURES = 15
# The prior counts at most this many times as much as a feature's own variance. With so few subjects the scatter of
# the variances is mostly noise, and when that hides the true scatter, the prior would be trusted without bound.
MAX_WEIGHT = 1.5
_MAX_FREEDOM = 1e4


class Prior(NamedTuple):
    """As if every feature had `freedom` more degrees of freedom, which showed this `variance`."""

    variance: float
    freedom: float

    def moderated(self, variance: Array, freedom: Array | float) -> tuple[Array, Array | float]:
        """The mean of the two variances, weighted by their degrees of freedom, and the sum of those."""
        return (self.freedom * self.variance + freedom * variance) / (self.freedom + freedom), self.freedom + freedom


def fit_prior(variances: Array, freedom: float, residuals: Array) -> Prior | None:
    """The scaled F distribution whose logs have the mean and variance of these variances' logs.

    `variances` are in one unit, and `residuals` has a column for each. Correlated features err together and so agree
    more than they should, which the last step allows for.
    """
    if len(variances) < MIN_FEATURES:
        return None
    logs = np.log(variances) - digamma(freedom / 2) + np.log(freedom / 2)
    excess = logs.var(ddof=1) - polygamma(1, freedom / 2)
    prior_freedom = _MAX_FREEDOM
    if excess > polygamma(1, _MAX_FREEDOM / 2):
        prior_freedom = brentq(lambda value: polygamma(1, value / 2) - excess, 1e-4, _MAX_FREEDOM)
    variance = np.exp(logs.mean() + digamma(prior_freedom / 2) - np.log(prior_freedom / 2))
    lent = freedom * (_independent_features(residuals, freedom) - 1)
    return Prior(float(variance), min(prior_freedom * lent / (prior_freedom + lent), MAX_WEIGHT * freedom))


def _independent_features(residuals: Array, freedom: float) -> float:
    """n / (1 + (n - 1) r^2), with r^2 the mean squared correlation beyond the 1 / freedom that chance gives."""
    count = residuals.shape[1]
    unit = residuals / np.linalg.norm(residuals, axis=0)
    mean_square = (np.square(unit @ unit.T).sum() - count) / (count * (count - 1))
    beyond_chance = np.clip((mean_square - 1 / freedom) / max(1 - 1 / freedom, 1e-9), 0, 1)
    return float(count / (1 + (count - 1) * beyond_chance))
