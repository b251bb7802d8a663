"""The reduction paper's search over 4,500 settings of an RBF support vector machine."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.learning.kernels import grid_predictions
from morphograph.learning.libsvm import fastest_solver
from morphograph.learning.pipelines import standard_scores
from morphograph.learning.splits import Split, paper_folds, testable
from morphograph.stats.cohort import Cohort, codes

PENALTIES = np.concatenate([[0.5, 0.7, 0.9], np.linspace(1, 29, 15)])
GAMMAS = np.linspace(0.0001, 0.1001, 250)


def paper_grid(cohort: Cohort, seed: int, threads: int = 1) -> pd.DataFrame:
    """Cross-validated accuracy at each gamma and C of the grid. Picking from it is optimistic."""
    known = testable(cohort.informative())
    if not len(known) or not len(known.features):
        return pd.DataFrame(columns=["gamma", "C", "accuracy"])
    labels = codes(known.groups)
    solve = fastest_solver()

    def count_correct(fold: Split) -> Array:
        seen, unseen = standard_scores(known.values[fold.train], known.values[fold.test])
        predicted = grid_predictions(seen, labels[fold.train], unseen, PENALTIES, GAMMAS, solve)
        return (predicted == labels[fold.test]).sum(axis=2)

    with ThreadPoolExecutor(threads) as pool:
        correct = np.sum(list(pool.map(count_correct, paper_folds(known, seed))), axis=0)
    gamma, penalty = np.meshgrid(GAMMAS, PENALTIES, indexing="ij")
    return pd.DataFrame({"gamma": gamma.ravel(), "C": penalty.ravel(), "accuracy": correct.ravel() / len(known)})
