"""95% intervals of held-out accuracy, with subjects as the independent units.

Each function takes a row for each sample: its subject, its group, and in `correct` the share of its tests that were
right. Testing a sample again adds no information.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from morphograph.stats.cohort import codes

UPPER_QUANTILE = 0.975
# The rule of three: n trials without an event cannot exclude a rate of 3 / n.
UNSEEN_EVENTS = 3


class Interval(NamedTuple):
    """Both ends are NaN where there are too few subjects."""

    low: float
    high: float


def accuracy_interval(accuracy: float, samples: pd.DataFrame, balanced: bool) -> Interval:
    """The interval about an accuracy, or about a balanced accuracy, within [0, 1]."""
    half = half_width(samples, balanced)
    if accuracy in (0, 1):  # Identical outcomes have no spread.
        half = np.maximum(half, UNSEEN_EVENTS / samples["subject"].nunique())
    return Interval(np.clip(accuracy - half, 0, 1), np.clip(accuracy + half, 0, 1))


def half_width(samples: pd.DataFrame, balanced: bool) -> float:
    """Student's t times the standard error of the mean of `correct`, or of the mean of its means in each group."""
    subjects = codes(samples["subject"].to_numpy(str))
    n_subjects = subjects.max(initial=0) + 1
    if n_subjects < 2:
        return np.nan
    strata = codes(samples["group"].to_numpy(str)) if balanced else np.zeros(len(samples), int)
    correct, sizes = samples["correct"].to_numpy(float), np.bincount(strata)
    weights = 1 / (len(sizes) * sizes[strata])
    stratum_means = np.bincount(strata, correct) / sizes
    subject_residuals = np.bincount(subjects, weights * (correct - stratum_means[strata]))
    between_subjects = np.square(subject_residuals).sum() * n_subjects / (n_subjects - 1)
    # One fit is right or wrong, so a sample that a share p of fits got right adds the variance p (1 - p).
    share = np.abs(correct)
    between_fits = (weights**2 * share * (1 - share)).sum()
    return stdtrit(n_subjects - 1, UPPER_QUANTILE) * np.sqrt(between_subjects + between_fits)
