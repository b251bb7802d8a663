"""A shortcut for searches over C and gamma: scikit-learn's private binding of libsvm.

SVC spends 20 times longer checking its arguments than solving a problem of 45 samples. The binding may change in any
release, so it is used only after it has given SVC's answers to a trial problem.
"""

from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from morphograph.arrays import Array
from morphograph.errors import log
from morphograph.learning.kernels import Solution, Solver, solve_with_svc

BINDING = "sklearn.svm._libsvm"


@cache
def fastest_solver() -> Solver:
    """The binding where it works, and otherwise SVC, which gives the same predictions."""
    try:
        solver = _DirectSolver(import_module(BINDING))
        if _agrees_with_svc(solver):
            return solver
    except Exception as error:  # A private interface can fail in any way.
        log.info("scikit-learn's libsvm binding failed: %r", error)
    log.warning("SVM searches have no shortcut in this version of scikit-learn. They are slower, with equal results.")
    return solve_with_svc


class _DirectSolver:
    """A `Solver` that calls the binding."""

    def __init__(self, binding: Any) -> None:
        self.binding = binding
        binding.set_verbosity_wrap(0)

    def __call__(self, kernel: Array, labels: Array, test_kernel: Array, penalty: float) -> Solution:
        fitted = self.binding.fit(kernel, labels.astype(float), kernel="precomputed", C=penalty)
        support, vectors, counts, multipliers, intercepts, platt_a, platt_b, *_ = fitted
        predicted = self.binding.predict(
            test_kernel, support, vectors, counts, multipliers, intercepts, platt_a, platt_b, kernel="precomputed"
        )
        return Solution(predicted, np.abs(multipliers).max())


def _agrees_with_svc(solve: Solver) -> bool:
    """Try two and three overlapping groups, with a C that binds the multipliers and one that does not."""
    train, test = np.random.default_rng(0).normal(size=(2, 30, 4))
    kernel, test_kernel = rbf_kernel(train), rbf_kernel(test, train)
    for n_groups, penalty in [(2, 0.5), (2, 1000.0), (3, 0.5), (3, 1000.0)]:
        labels = np.arange(len(train)) % n_groups
        found = solve(kernel, labels, test_kernel, penalty)
        expected = solve_with_svc(kernel, labels, test_kernel, penalty)
        if not np.array_equal(found.predicted, expected.predicted):
            return False
        if not np.isclose(found.largest_multiplier, expected.largest_multiplier):
            return False
    return True
