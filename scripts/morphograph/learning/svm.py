"""The reduction paper's unweighted RBF support vector machine, tuned by an inner cross-validation."""

# scikit-learn ships no types.
# mypy: allow-subclassing-any

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler

from morphograph.arrays import Array
from morphograph.learning.kernels import KernelMachine, grid_predictions
from morphograph.learning.libsvm import fastest_solver
from morphograph.learning.pipelines import affordable_rows, oversample, pipeline, standard_scores
from morphograph.learning.splits import folds

INNER_FOLDS = 5
PENALTIES = np.array([1.0, 4, 16, 64])
# In units of 1 / the number of features, the usual gamma for standard scores.
RELATIVE_GAMMAS = np.array([1 / 16, 1 / 4, 1, 4])


def svm(balance: str, seed: int) -> "TunedMachine":
    """A machine on standard scores. As in the paper, it has no class weights."""
    return TunedMachine(balance, seed)


class TunedMachine(ClassifierMixin, BaseEstimator):
    """The machine whose C and gamma get the most held-out samples right; the smoothest one, where several tie.

    GridSearchCV would scale the features and make the kernel afresh for every setting.
    """

    def __init__(self, balance: str, seed: int) -> None:
        self.balance = balance
        self.seed = seed

    def fit(self, values: Array, labels: Array, subjects: Array) -> Self:
        """Choose C and gamma on folds of whole subjects, then fit to all of them."""
        rows = affordable_rows(labels, self.seed)
        values, labels, subjects = values[rows], labels[rows], subjects[rows]
        gammas = RELATIVE_GAMMAS / values.shape[1]
        correct = self._count_correct(values, labels, subjects, gammas)
        best_gamma, best_penalty = np.unravel_index(correct.argmax(), correct.shape)
        machine = KernelMachine(PENALTIES[best_penalty], gammas[best_gamma])
        self.pipeline_ = pipeline(StandardScaler(), machine, self.balance, self.seed).fit(values, labels)
        self.classes_ = self.pipeline_.classes_
        return self

    def predict_proba(self, values: Array) -> Array:
        """The chosen machine's scores for each group."""
        return self.pipeline_.predict_proba(values)

    def _count_correct(self, values: Array, labels: Array, subjects: Array, gammas: Array) -> Array:
        """Held-out samples that are predicted right, of shape (gammas, penalties)."""
        correct = np.zeros((len(gammas), len(PENALTIES)), int)
        for train, test in folds(labels, subjects, INNER_FOLDS, self.seed):
            if len(np.unique(labels[train])) < 2:
                continue  # Every setting would predict the same.
            seen, unseen = standard_scores(values[train], values[test])
            seen, seen_labels = oversample(seen, labels[train], self.balance, self.seed)
            predicted = grid_predictions(seen, seen_labels, unseen, PENALTIES, gammas, fastest_solver())
            correct += (predicted == labels[test]).sum(axis=2)
        return correct
