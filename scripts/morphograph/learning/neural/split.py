"""One split of a neural classifier, in the tables that every other model gives."""

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.config.schema import Settings
from morphograph.learning.neural.training import fit_predict
from morphograph.learning.scores import prediction_table, unlabelled_table
from morphograph.learning.splits import random_splits, testable
from morphograph.stats.cohort import Cohort, codes


def run_split(
    everyone: Cohort, clouds: dict[str, Array], model: str, index: int, settings: Settings, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Held-out and unlabelled predictions. The index after the last split trains on all labelled samples."""
    cohort, final = testable(everyone), index == settings["splits"]
    if not len(cohort):
        return prediction_table(), unlabelled_table()
    if final:
        train, test = cohort, everyone.rows(everyone.groups == "")
    else:
        train, test = map(cohort.rows, random_splits(cohort, index + 1, seed)[index])
    if not len(test):
        return prediction_table(), unlabelled_table()
    seen, unseen = (np.array([clouds[sample] for sample in part.samples]) for part in (train, test))
    chances = fit_predict(model, seen, codes(train.groups), unseen, settings["epochs"], seed + index)
    names = np.unique(train.groups)
    if final:
        return prediction_table(), unlabelled_table(test.samples, names, chances)
    return prediction_table(index, test, names[chances.argmax(axis=1)]), unlabelled_table()
