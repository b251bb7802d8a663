"""One split of a neural classifier, in the tables that every other model gives."""

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.config.settings import Classify
from morphograph.learning.neural.training import fit_predict
from morphograph.learning.predictions import Prediction, held_out_table, no_held_out, no_unlabelled, unlabelled_table
from morphograph.learning.splits import random_splits, testable
from morphograph.stats.cohort import Cohort


def run_split(
    cohort: Cohort, clouds: dict[str, Array], model: str, index: int, settings: Classify, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The held-out and the unlabelled predictions, of which at least one table is empty.

    The index after the last split trains on all labelled samples and predicts the others.
    """

    def clouds_of(part: Cohort) -> Array:
        return np.array([clouds[sample] for sample in part.samples])

    def predict(train: Cohort, test: Cohort) -> Prediction:
        groups, labels = np.unique(train.groups, return_inverse=True)
        probabilities = fit_predict(model, clouds_of(train), labels, clouds_of(test), settings.epochs, seed + index)
        return Prediction(groups, probabilities)

    known, unknown = testable(cohort), cohort.rows(cohort.groups == "")
    if len(known) and index < settings.splits:
        split = random_splits(known, index + 1, seed)[index]
        train, test = known.rows(split.train), known.rows(split.test)
        return held_out_table(index, test, predict(train, test)), no_unlabelled()
    if len(known) and len(unknown):
        return no_held_out(), unlabelled_table(unknown.samples, predict(known, unknown))
    return no_held_out(), no_unlabelled()
