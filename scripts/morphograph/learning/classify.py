"""Held-out predictions of one model, and what is learnt along the way."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.config.schema import Settings
from morphograph.io.tables import stack
from morphograph.learning.models import MODELS, Fitted, scaler
from morphograph.learning.scores import prediction_table, unlabelled_table
from morphograph.learning.splits import Split, random_splits, svm_folds, testable
from morphograph.learning.svm import PAPER_C, PAPER_GAMMA, grid_predictions
from morphograph.stats.cohort import Cohort, codes

IMPORTANCE_COLUMNS = ["feature", "impurity", "impurity_sd", "permutation", "permutation_sd"]
# Predictions spent on permutation importance, over all splits.
IMPORTANCE_BUDGET = 100_000


class Classification(NamedTuple):
    held_out: pd.DataFrame
    importances: pd.DataFrame
    unlabelled: pd.DataFrame


def classify(everyone: Cohort, model: str, settings: Settings, seed: int, threads: int = 1) -> Classification:
    everyone = everyone.informative()
    cohort = testable(everyone)
    if not len(cohort) or not len(cohort.features):
        return Classification(prediction_table(), pd.DataFrame(columns=IMPORTANCE_COLUMNS), unlabelled_table())
    labels = codes(cohort.groups)
    names = np.unique(cohort.groups)
    splits = svm_folds(cohort, seed) if model == "svm" else random_splits(cohort, settings["splits"], seed)

    def fit(rows: Array, index: int) -> Fitted:
        return MODELS[model](
            cohort.values[rows], labels[rows], cohort.subjects[rows], settings["balance"], seed + index
        )

    def evaluate(index: int) -> tuple[pd.DataFrame, Array, Array]:
        train, test = splits[index]
        fitted = fit(train, index)
        predicted = names[fitted.predict(cohort.values[test])]
        rng = np.random.default_rng([seed, index])
        lost = _accuracy_lost(fitted, cohort.values, labels, splits[index], IMPORTANCE_BUDGET // len(splits), rng)
        impurity = np.full(len(lost), np.nan) if fitted.impurity is None else fitted.impurity
        return prediction_table(index, cohort.rows(test), predicted), impurity, lost

    with ThreadPoolExecutor(threads) as pool:
        predictions, impurity, lost = zip(*pool.map(evaluate, range(len(splits))), strict=True)
    summaries = [summary(values, axis=0) for values in (impurity, lost) for summary in (np.mean, np.std)]
    importances = pd.DataFrame(dict(zip(IMPORTANCE_COLUMNS, [cohort.features, *summaries], strict=True)))
    unknown, unlabelled = everyone.rows(everyone.groups == ""), unlabelled_table()
    if len(unknown):
        probabilities = fit(np.arange(len(cohort)), len(splits)).probabilities(unknown.values)
        unlabelled = unlabelled_table(unknown.samples, names, probabilities)
    return Classification(stack(predictions), importances, unlabelled)


def _accuracy_lost(
    fitted: Fitted, values: Array, labels: Array, split: Split, budget: int, rng: np.random.Generator
) -> Array:
    """Held-out accuracy lost when each feature in turn is taken from another sample. One call predicts them all."""
    train, test = split
    width = values.shape[1]
    rows = np.resize(rng.permutation(test), min(max(budget // (width + 1), 1), 5 * len(test)))
    donors = rng.permutation(rows) if len(test) >= 10 else rng.choice(train, len(rows))
    trials = np.tile(values[rows], (width + 1, 1, 1))
    trials[np.arange(width), :, np.arange(width)] = values[donors].T
    accuracy = (fitted.predict(trials.reshape(-1, width)).reshape(width + 1, -1) == labels[rows]).mean(axis=1)
    return accuracy[-1] - accuracy[:-1]


def paper_grid(everyone: Cohort, seed: int, threads: int = 1) -> pd.DataFrame:
    """Cross-validated accuracy at each point of the reduction paper's grid. Picking from it is optimistic."""
    cohort = testable(everyone.informative())
    if not len(cohort) or not len(cohort.features):
        return pd.DataFrame(columns=["gamma", "C", "accuracy"])
    labels = codes(cohort.groups)

    def correct(split: Split) -> Array:
        train, test = (cohort.values[rows] for rows in split)
        scale = scaler(train, "standard")
        predicted = grid_predictions(scale(train), labels[split[0]], scale(test), PAPER_C, PAPER_GAMMA)
        return (predicted == labels[split[1]]).sum(axis=2)

    with ThreadPoolExecutor(threads) as pool:
        accuracy = np.sum(list(pool.map(correct, svm_folds(cohort, seed))), axis=0) / len(cohort)
    gamma, penalty = np.meshgrid(PAPER_GAMMA, PAPER_C, indexing="ij")
    return pd.DataFrame({"gamma": gamma.ravel(), "C": penalty.ravel(), "accuracy": accuracy.ravel()})
