"""The features paper's one-vs-rest random forest."""

# scikit-learn ships no types.
# mypy: allow-subclassing-any

from typing import Self

import numpy as np
from numpy.random import RandomState
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.class_weight import compute_sample_weight

from morphograph.arrays import Array
from morphograph.config.catalogue import MAX_FITTED
from morphograph.learning.pipelines import class_weight, pipeline
from morphograph.learning.trees import Trees

TREES = 100


def forest(balance: str, seed: int) -> Pipeline:
    """A forest for each group, on features scaled to [0, 1]."""
    return pipeline(MinMaxScaler(), OneVsRestForest(class_weight(balance), seed), balance, seed)


class OneVsRestForest(ClassifierMixin, BaseEstimator):
    """A forest for each group, or for the second of two. Each tree draws at most MAX_FITTED samples."""

    def __init__(self, class_weight: str | None, seed: int) -> None:
        self.class_weight = class_weight
        self.seed = seed

    def fit(self, values: Array, labels: Array) -> Self:
        """Grow the forests, and average their impurity importances."""
        self.classes_ = np.unique(labels)
        singled_out = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        self.forests_ = [self._grow(values, labels == label) for label in singled_out]
        self.feature_importances_ = np.mean([one.importances() for one in self.forests_], axis=0)
        return self

    def predict_proba(self, values: Array) -> Array:
        """Each group's share of the votes. Where every forest votes against its own group, the shares are equal."""
        votes = np.hstack([one.predict(values) for one in self.forests_])
        if len(self.classes_) == 2:
            return np.hstack([1 - votes, votes])
        votes[~votes.any(axis=1)] = 1
        return votes / votes.sum(axis=1, keepdims=True)

    def _grow(self, values: Array, is_member: Array) -> Trees:
        n_samples, weights = len(values), compute_sample_weight(self.class_weight, is_member)
        n_draws = min(n_samples, MAX_FITTED)
        ends = np.cumsum(weights) / weights.sum()
        ends[-1] = 1

        def times_drawn(random: RandomState) -> Array:
            """What `random.choice` would draw by weight. Sorted numbers are quicker to look up."""
            drawn = ends.searchsorted(np.sort(random.random_sample(n_draws)), side="right")
            return np.bincount(drawn, minlength=n_samples).astype(float)

        # The variance of a target of 0 and 1 is half its Gini impurity, and is quicker to keep up.
        tree = DecisionTreeRegressor(max_features="sqrt")
        return Trees(tree, TREES, values, is_member.astype(float), times_drawn, self.seed)
