"""Trees, an RBF machine and a linear discriminant, pooled with weights from an inner cross-validation."""

# scikit-learn ships no types.
# mypy: allow-subclassing-any

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.pipeline import Pipeline
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight

from morphograph.arrays import Array
from morphograph.learning.kernels import KernelMachine
from morphograph.learning.pipelines import (
    LARGE_COHORT,
    NormalScores,
    affordable_rows,
    class_weight,
    last_step,
    pipeline,
    thinned_rows,
)
from morphograph.learning.splits import folds
from morphograph.learning.trees import Trees

INNER_FOLDS = 4
INNER_TREES = 60
# Three weights need no more samples than this.
INNER_SAMPLES = 600
# A tree of many samples has fuller leaves, and so varies less: fewer of them give as steady a vote.
FINAL_TREES, FINAL_TREES_OF_LARGE = 250, 120
# Class weights act only in leaves that hold several samples. A tree's leaves grow by one for this many samples.
SAMPLES_PER_LEAF_MEMBER = 400
PENALTY = 3.0
# In units of 1 / the number of features.
RELATIVE_GAMMA = 0.5
# Keeps the discriminant's covariance invertible where there is too little data to shrink it.
RIDGE = 1e-3
# Spread over the groups and added to each member's probabilities, so that an overconfident one cannot outvote the rest.
PROBABILITY_FLOOR = 0.02
EQUAL_WEIGHTS = np.full(3, 1 / 3)
LEAST_WEIGHT = 0.01


def auto(balance: str, seed: int) -> "PooledClassifier":
    """Three unlike classifiers on normal scores, each trusted as far as it predicts held-out subjects."""
    return PooledClassifier(balance, seed)


class PooledClassifier(ClassifierMixin, BaseEstimator):
    """Probabilities softmax(sum_m w_m log p_m), over the members m."""

    def __init__(self, balance: str, seed: int) -> None:
        self.balance = balance
        self.seed = seed

    def fit(self, values: Array, labels: Array, subjects: Array) -> Self:
        """Weigh the members on folds of whole subjects, then fit them to all of these."""
        rows = affordable_rows(labels, self.seed)
        values, subjects = values[rows], subjects[rows]
        self.classes_, labels = np.unique(labels[rows], return_inverse=True)
        few = thinned_rows(labels, INNER_SAMPLES, self.seed)
        self.weights_ = self._weigh_members(values[few], labels[few], subjects[few])
        n_trees = FINAL_TREES_OF_LARGE if len(labels) > LARGE_COHORT else FINAL_TREES
        self.members_ = self._members(n_trees).fit(values, labels)
        self.feature_importances_ = last_step(self.members_).trees_.importances()
        return self

    def predict_proba(self, values: Array) -> Array:
        """The pooled probability of each group."""
        return softmax(self.members_.transform(values) @ self.weights_, axis=1)

    def _members(self, n_trees: int) -> Pipeline:
        members = Members(n_trees, class_weight(self.balance), self.seed)
        return pipeline(NormalScores(), members, self.balance, self.seed)

    def _weigh_members(self, values: Array, labels: Array, subjects: Array) -> Array:
        opinions, truth = [], []
        for train, test in folds(labels, subjects, INNER_FOLDS, self.seed):
            if len(np.unique(labels[train])) == len(self.classes_):
                members = self._members(INNER_TREES).fit(values[train], labels[train])
                opinions.append(members.transform(values[test]))
                truth.append(labels[test])
        if not opinions:
            return EQUAL_WEIGHTS
        return pooling_weights(np.concatenate(opinions), np.concatenate(truth))


def pooling_weights(opinions: Array, labels: Array) -> Array:
    """The weights w of least class-balanced log-loss + |w - equal|^2. The second term decides where data are few."""
    sizes = np.bincount(labels)
    sample_weights = len(labels) / np.count_nonzero(sizes) / sizes[labels]
    rows = np.arange(len(labels))

    def loss(weights: Array) -> float:
        log_probabilities = log_softmax(opinions @ weights, axis=1)
        log_loss = -sample_weights @ log_probabilities[rows, labels]
        return log_loss + np.square(weights - EQUAL_WEIGHTS).sum()

    return minimize(loss, EQUAL_WEIGHTS, bounds=[(LEAST_WEIGHT, None)] * len(EQUAL_WEIGHTS)).x


class Members(TransformerMixin, BaseEstimator):
    """Turns features into the three classifiers' opinions."""

    def __init__(self, n_trees: int, class_weight: str | None, seed: int) -> None:
        self.n_trees = n_trees
        self.class_weight = class_weight
        self.seed = seed

    def fit(self, values: Array, labels: Array) -> Self:
        """Fit each member to the same samples."""
        n_samples, n_features = values.shape
        tree = ExtraTreeClassifier(min_samples_leaf=max(n_samples // SAMPLES_PER_LEAF_MEMBER, 1))
        weights = compute_sample_weight(self.class_weight, labels)
        self.trees_ = Trees(tree, self.n_trees, values, labels, lambda _: weights, self.seed)
        self.machine_ = KernelMachine(PENALTY, RELATIVE_GAMMA / n_features, self.class_weight).fit(values, labels)
        self.discriminant_ = Discriminant().fit(values, labels)
        return self

    def transform(self, values: Array) -> Array:
        """Floored log-probabilities, of shape (samples, groups, members)."""
        members = (self.trees_.predict, self.machine_.predict_proba, self.discriminant_.predict_proba)
        probabilities = np.stack([predict(values) for predict in members], axis=2)
        return np.log(probabilities + PROBABILITY_FLOOR / len(self.machine_.classes_))


class Discriminant(ClassifierMixin, BaseEstimator):
    """Linear discriminant analysis with equal priors and one Ledoit-Wolf covariance S.

    scikit-learn's shrinks each group's covariance apart, which fails on the groups of two or three that cohorts have.
    """

    def fit(self, values: Array, labels: Array) -> Self:
        """A group with the mean m scores x' S^-1 m - m' S^-1 m / 2."""
        self.classes_, labels = np.unique(labels, return_inverse=True)
        means = np.array([values[labels == label].mean(axis=0) for label in range(len(self.classes_))])
        self.coef_ = _divided_by_covariance(means.T, values - means[labels]).T
        self.intercept_ = -(means * self.coef_).sum(axis=1) / 2
        return self

    def predict_proba(self, values: Array) -> Array:
        """The posterior probability of each group."""
        return softmax(values @ self.coef_.T + self.intercept_, axis=1)


def _divided_by_covariance(columns: Array, residuals: Array) -> Array:
    """S^-1 `columns`, where S = R'R + floor I is the shrunk covariance of the residuals."""
    n_samples, n_features = residuals.shape
    shrinkage = ledoit_wolf_shrinkage(residuals, assume_centered=True)
    floor = shrinkage * np.square(residuals).mean() + RIDGE
    rows = residuals * np.sqrt((1 - shrinkage) / n_samples)
    if n_features <= n_samples:
        return np.linalg.solve(rows.T @ rows + floor * np.eye(n_features), columns)
    # Woodbury's identity: a system in the samples, where one in thousands of features would take minutes.
    return (columns - rows.T @ np.linalg.solve(rows @ rows.T + floor * np.eye(n_samples), rows @ columns)) / floor
