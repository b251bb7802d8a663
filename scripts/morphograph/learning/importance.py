"""Which features a fitted classifier relies on."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from morphograph.arrays import Array
from morphograph.learning.fitting import Fitted
from morphograph.learning.pipelines import LARGE_COHORT, last_step
from morphograph.learning.splits import Split
from morphograph.stats.cohort import Cohort

IMPORTANCE_COLUMNS = ["feature", "impurity", "impurity_sd", "permutation", "permutation_sd", "family"]
# Predictions spent on permutation importance, over all splits. Each costs more where the training set is large.
PREDICTION_BUDGET, BUDGET_OF_LARGE = 100_000, 40_000
# How often one test sample is tried, if the budget allows.
MAX_REPEATS = 5
# A smaller test set is too uniform to be shuffled, and borrows values from the training set.
FEWEST_TO_SHUFFLE = 10


class Importances(NamedTuple):
    """One split's importance of each feature, by two measures."""

    impurity: Array
    permutation: Array


def importances_of(
    fitted: Fitted, cohort: Cohort, split: Split, n_splits: int, rng: np.random.Generator
) -> Importances:
    """Both measures, for the fit to one of `n_splits` splits."""
    budget = (BUDGET_OF_LARGE if len(cohort) > LARGE_COHORT else PREDICTION_BUDGET) // n_splits
    return Importances(
        impurity_importance(fitted.estimator, len(cohort.features)),
        permutation_importance(fitted.likeliest, cohort.values, cohort.groups, split, budget, rng),
    )


def no_importances() -> pd.DataFrame:
    """The table where nothing could be tested."""
    return pd.DataFrame(columns=IMPORTANCE_COLUMNS)


def impurity_importance(estimator: BaseEstimator, n_features: int) -> Array:
    """The trees' mean decrease in impurity. It is undefined for a model without trees."""
    return getattr(last_step(estimator), "feature_importances_", np.full(n_features, np.nan))


def permutation_importance(
    predict: Callable[[Array], Array], values: Array, labels: Array, split: Split, budget: int, rng: np.random.Generator
) -> Array:
    """Held-out accuracy lost when each feature in turn is taken from another sample.

    scikit-learn's function predicts once for each feature and repeat, and cannot shuffle a test set of one.
    Here one call makes all the predictions, of which there are about `budget`.
    """
    n_features = values.shape[1]
    n_trials = n_features + 1  # The last trial leaves the samples intact.
    n_rows = np.clip(budget // n_trials, 1, MAX_REPEATS * len(split.test))
    rows = np.resize(rng.permutation(split.test), n_rows)
    donors = rng.permutation(rows) if len(split.test) >= FEWEST_TO_SHUFFLE else rng.choice(split.train, n_rows)

    trials = np.tile(values[rows], (n_trials, 1, 1))
    for feature in range(n_features):
        trials[feature, :, feature] = values[donors, feature]
    predicted = predict(trials.reshape(-1, n_features)).reshape(n_trials, n_rows)
    accuracy = (predicted == labels[rows]).mean(axis=1)
    return accuracy[-1] - accuracy[:-1]


def importance_table(cohort: Cohort, by_split: Sequence[Importances]) -> pd.DataFrame:
    """Each feature's mean importances over the splits, and their SDs."""
    impurity = np.array([one.impurity for one in by_split])
    permutation = np.array([one.permutation for one in by_split])
    return pd.DataFrame(
        {
            "feature": cohort.features,
            "impurity": impurity.mean(axis=0),
            "impurity_sd": impurity.std(axis=0),
            "permutation": permutation.mean(axis=0),
            "permutation_sd": permutation.std(axis=0),
            "family": cohort.families,
        }
    )
