"""The tables in which every classifier, neural or not, hands over its predictions."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.stats.cohort import Cohort

HELD_OUT_COLUMNS = ["split", "sample", "subject", "group", "predicted", "score", "score_split"]
UNLABELLED_COLUMNS = ["sample", "predicted"]


class Prediction(NamedTuple):
    """`probabilities` has a row for each sample, and a column for each of the `groups` that the model has learnt."""

    groups: Array
    probabilities: Array

    def likeliest(self) -> Array:
        """The predicted group of each sample."""
        return self.groups[self.probabilities.argmax(axis=1)]

    def scores(self) -> Array:
        """The probability of the second of two groups, by which samples are ranked. It is undefined for more groups."""
        return self.probabilities[:, 1] if len(self.groups) == 2 else np.full(len(self.probabilities), np.nan)


def held_out_table(split: int, tested: Cohort, prediction: Prediction) -> pd.DataFrame:
    """The true and the predicted group of one split's test samples.

    Scores can be compared only among rows with the same `score_split`, since one fit gave those.
    """
    return pd.DataFrame(
        {
            "split": split,
            "sample": tested.samples,
            "subject": tested.subjects,
            "group": tested.groups,
            "predicted": prediction.likeliest(),
            "score": prediction.scores(),
            "score_split": split,
        }
    )


def unlabelled_table(samples: Array, prediction: Prediction) -> pd.DataFrame:
    """The predicted group of samples that have none, and a column `p_<group>` for each group's probability."""
    table = pd.DataFrame({"sample": samples, "predicted": prediction.likeliest()})
    probabilities = pd.DataFrame(prediction.probabilities, columns=prediction.groups)
    return table.join(probabilities.add_prefix("p_"))


def no_held_out() -> pd.DataFrame:
    """The held-out table where nothing could be tested."""
    return pd.DataFrame(columns=HELD_OUT_COLUMNS)


def no_unlabelled() -> pd.DataFrame:
    """The unlabelled table where nothing was predicted."""
    return pd.DataFrame(columns=UNLABELLED_COLUMNS)
