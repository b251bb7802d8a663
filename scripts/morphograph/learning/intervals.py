"""95% intervals of held-out accuracy, with subjects as the independent units.

Each function takes `tests`, with a row for each time that a sample was tested: its sample, subject and group, the
`repeat` of the experiment, and whether it was `correct`. Testing a sample again adds no information.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

UPPER_QUANTILE = 0.975
# The rule of three: n trials without an event cannot exclude a rate of 3 / n.
UNSEEN_EVENTS = 3
# A few subjects can agree by luck. A stratum's variance is taken to be at least that of one subject this far off.
LEAST_DEVIATION = 0.5


class Interval(NamedTuple):
    """Both ends are NaN where there are too few subjects."""

    low: float
    high: float


class _Error(NamedTuple):
    """The uncertainty of a mean."""

    variance: float
    least_variance: float
    degrees_of_freedom: float

    def half_width(self, variance: float) -> float:
        return stdtrit(self.degrees_of_freedom, UPPER_QUANTILE) * np.sqrt(variance)


def accuracy_interval(accuracy: float, tests: pd.DataFrame, balanced: bool) -> Interval:
    """The interval about an accuracy, within [0, 1]. A balanced one needs two tested subjects in every group."""
    error = _error(tests.assign(stratum=tests["group"] if balanced else ""))
    half = error.half_width(max(error.variance, error.least_variance))
    if accuracy in (0, 1):
        half = np.maximum(half, UNSEEN_EVENTS / tests["subject"].nunique())
    return Interval(np.clip(accuracy - half, 0, 1), np.clip(accuracy + half, 0, 1))


def gap_interval(gap: float, tests: pd.DataFrame) -> Interval:
    """The interval about a difference in accuracy. `correct` holds the difference between two classifiers' outcomes."""
    error = _error(tests.assign(stratum=""))
    half = error.half_width(error.variance)
    return Interval(gap - half, gap + half)


def loss_interval(loss: float, tests: pd.DataFrame) -> Interval:
    """As `gap_interval`, for two fits that may happen to agree on every one of a few subjects."""
    error = _error(tests.assign(stratum=""))
    half = error.half_width(max(error.variance, error.least_variance))
    return Interval(loss - half, loss + half)


def _error(tests: pd.DataFrame) -> _Error:
    """Of the mean over strata of each stratum's mean outcome, clustered by subject (CR2).

    A subject's leverage h is its share of a stratum's samples, and its weight w its share of the whole mean.
    """
    samples = tests.groupby("sample").agg(
        subject=("subject", "first"), stratum=("stratum", "first"), correct=("correct", "mean")
    )
    stratum_size = samples.groupby("stratum")["correct"].transform("size")
    samples["weight"] = 1 / (samples["stratum"].nunique() * stratum_size)
    samples["leverage"] = samples.groupby(["stratum", "subject"])["correct"].transform("size") / stratum_size
    samples["expected"] = samples.groupby("stratum")["correct"].transform("mean")
    if samples.empty or samples["leverage"].max() == 1:
        return _Error(np.nan, np.nan, np.nan)
    return _Error(_variance(tests, samples), _least_variance(samples), _degrees_of_freedom(samples))


def _variance(tests: pd.DataFrame, samples: pd.DataFrame) -> float:
    """The sum over subjects of (sum of weight x residual / sqrt(1 - h))^2.

    One fit tends to be right or wrong about a whole subject, so the square is taken for each repeat, then averaged.
    """
    tests = tests.join(samples[["weight", "leverage", "expected"]], on="sample")
    residuals = tests["weight"] * (tests["correct"] - tests["expected"]) / np.sqrt(1 - tests["leverage"])
    by_subject_and_repeat = residuals.groupby([tests["subject"], tests["repeat"]]).sum()
    return (by_subject_and_repeat**2).groupby("subject").mean().sum()


def _least_variance(samples: pd.DataFrame) -> float:
    """The sum over strata of (w x LEAST_DEVIATION)^2, averaged over the stratum's subjects by their shares h."""
    parts = samples.groupby(["stratum", "subject"]).agg(weight=("weight", "sum"), leverage=("leverage", "first"))
    return (parts["leverage"] * (parts["weight"] * LEAST_DEVIATION) ** 2).sum()


def _degrees_of_freedom(samples: pd.DataFrame) -> float:
    """Satterthwaite's, for subjects of equal variance: (sum w^2)^2 / sum(w^4 / (1 - h)).

    That is n - 1 for n equal subjects of one stratum, and little more than the smallest group's where groups differ.
    """
    subjects = samples.groupby("subject").agg(weight=("weight", "sum"), leverage=("leverage", "max"))
    return (subjects["weight"] ** 2).sum() ** 2 / (subjects["weight"] ** 4 / (1 - subjects["leverage"])).sum()
