"""RBF support vector machines on precomputed kernels, which BLAS makes far faster than libsvm does."""

# scikit-learn ships no types.
# mypy: allow-subclassing-any

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from morphograph.arrays import Array

# Test samples whose kernel is in memory at once. Larger blocks fall out of the processor's cache.
BLOCK_ROWS = 250
# Multipliers below this share of their bound C are well clear of it.
CLEAR_OF_BOUND = 0.5


class KernelMachine(ClassifierMixin, BaseEstimator):
    """An RBF machine with C = `penalty` and the kernel exp(-gamma |x - y|^2)."""

    def __init__(self, penalty: float, gamma: float, class_weight: str | None = None) -> None:
        self.penalty = penalty
        self.gamma = gamma
        self.class_weight = class_weight

    def fit(self, values: Array, labels: Array) -> Self:
        """Solve the machine, and keep the samples that later kernels are measured from."""
        self.train_ = values
        self.machine_ = SVC(kernel="precomputed", C=self.penalty, class_weight=self.class_weight)
        self.machine_.fit(rbf_kernel(values, gamma=self.gamma), labels)
        self.classes_ = self.machine_.classes_
        return self

    def predict_proba(self, values: Array) -> Array:
        """The softmax of the margins: it sums to 1 and peaks at the predicted group, but is not calibrated."""
        margins = np.concatenate([self._margins(values[block]) for block in gen_batches(len(values), BLOCK_ROWS)])
        if len(self.classes_) == 2:
            margins = np.column_stack([-margins, margins])
        return softmax(margins, axis=1)

    def _margins(self, values: Array) -> Array:
        return self.machine_.decision_function(rbf_kernel(values, self.train_, gamma=self.gamma))


class Solution(NamedTuple):
    """What a grid needs from one fitted machine."""

    predicted: Array
    largest_multiplier: float


# (training kernel, labels that count from 0, test kernel, C) -> Solution
Solver = Callable[[Array, Array, Array, float], Solution]


def solve_with_svc(kernel: Array, labels: Array, test_kernel: Array, penalty: float) -> Solution:
    """Fit one unweighted machine and predict the test samples."""
    machine = SVC(kernel="precomputed", C=penalty).fit(kernel, labels)
    return Solution(machine.predict(test_kernel), np.abs(machine.dual_coef_).max())


def grid_predictions(
    train: Array, labels: Array, test: Array, penalties: Array, gammas: Array, solve: Solver = solve_with_svc
) -> Array:
    """Predicted labels, of shape (gammas, penalties, test samples). The penalties must ascend."""
    classes, class_indices = np.unique(labels, return_inverse=True)
    predicted = np.zeros((len(gammas), len(penalties), len(test)), np.int16)
    if len(classes) == 1:
        return classes[predicted]
    train_distances = euclidean_distances(train, squared=True)
    test_distances = euclidean_distances(test, train, squared=True)
    # On a small cohort, checking the arguments takes longer than solving.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for row, gamma in enumerate(gammas):
            kernel, test_kernel = np.exp(-gamma * train_distances), np.exp(-gamma * test_distances)
            for column, penalty in enumerate(penalties):
                solution = solve(kernel, class_indices, test_kernel, penalty)
                predicted[row, column:] = solution.predicted
                if solution.largest_multiplier < CLEAR_OF_BOUND * penalty:
                    break  # C binds no multiplier, so a larger C gives the same machine.
    return classes[predicted]
