"""A registered model, fitted to a cohort."""

from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import has_fit_parameter

from morphograph.arrays import Array
from morphograph.config.catalogue import MODELS, load
from morphograph.learning.predictions import Prediction
from morphograph.stats.cohort import Cohort


class Fitted(NamedTuple):
    """An estimator, and the groups that its labels stand for."""

    estimator: BaseEstimator
    groups: Array

    def predict(self, values: Array) -> Prediction:
        """The probability of each group."""
        return Prediction(self.groups, self.estimator.predict_proba(values))

    def likeliest(self, values: Array) -> Array:
        """The predicted group of each sample."""
        return self.predict(values).likeliest()


def fit(train: Cohort, model: str, balance: str, seed: int) -> Fitted:
    """Every sample of `train` must have a label."""
    estimator = load(MODELS[model].target)(balance, seed)
    groups, labels = np.unique(train.groups, return_inverse=True)
    if has_fit_parameter(estimator, "subjects"):
        estimator.fit(train.values, labels, subjects=train.subjects)
    else:
        estimator.fit(train.values, labels)
    return Fitted(estimator, groups[estimator.classes_])
