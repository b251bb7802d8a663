"""The features paper's one-vs-rest random forest."""

# scikit-learn ships no types.
# mypy: allow-subclassing-any

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler

from morphograph.arrays import Array
from morphograph.config.catalogue import MAX_FITTED
from morphograph.learning.pipelines import class_weight, pipeline

TREES = 100


def forest(balance: str, seed: int) -> Pipeline:
    """A forest for each group, on features scaled to [0, 1]."""
    return pipeline(MinMaxScaler(), OneVsRestForest(class_weight(balance), seed), balance, seed)


class OneVsRestForest(ClassifierMixin, BaseEstimator):
    """Forests whose trees each draw at most MAX_FITTED samples."""

    def __init__(self, class_weight: str | None, seed: int) -> None:
        self.class_weight = class_weight
        self.seed = seed

    def fit(self, values: Array, labels: Array) -> Self:
        """Grow the forests, and average their impurity importances."""
        draws = MAX_FITTED if len(values) > MAX_FITTED else None
        trees = RandomForestClassifier(TREES, class_weight=self.class_weight, max_samples=draws, random_state=self.seed)
        self.forests_ = OneVsRestClassifier(trees).fit(values, labels)
        self.classes_ = self.forests_.classes_
        self.feature_importances_ = np.mean([one.feature_importances_ for one in self.forests_.estimators_], axis=0)
        return self

    def predict_proba(self, values: Array) -> Array:
        """Each group's share of the votes. Where every forest votes against its own group, the shares are equal."""
        shares = self.forests_.predict_proba(values)
        shares[~shares.any(axis=1)] = 1 / len(self.classes_)
        return shares
