"""Held-out predictions of one model, and what is learnt along the way."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from morphograph.config.catalogue import MODELS
from morphograph.config.settings import Classify
from morphograph.io.tables import stack
from morphograph.learning.fitting import Fitted, fit
from morphograph.learning.importance import Importances, importance_table, importances_of, no_importances
from morphograph.learning.novelty import novelty_table
from morphograph.learning.predictions import held_out_table, no_held_out, no_unlabelled, unlabelled_table
from morphograph.learning.splits import Split, paper_folds, random_splits, ranking_folds, testable
from morphograph.stats.cohort import Cohort


class Classification(NamedTuple):
    """Predictions for each split's test samples, each feature's importance, and predictions for unlabelled samples."""

    held_out: pd.DataFrame
    importances: pd.DataFrame
    unlabelled: pd.DataFrame


def classify(cohort: Cohort, model: str, settings: Classify, seed: int, threads: int = 1) -> Classification:
    """Test a registered model on held-out subjects. The tables are empty unless two groups can be tested."""
    cohort = cohort.informative()
    known = testable(cohort)
    if not len(known) or not len(known.features):
        return Classification(no_held_out(), no_importances(), no_unlabelled())
    splits = paper_folds(known, seed) if MODELS[model].cross_validated else random_splits(known, settings.splits, seed)
    experiment = _Experiment(known, splits, model, settings.balance, seed)
    with ThreadPoolExecutor(threads) as pool:
        tables, importances = zip(*pool.map(experiment.test, range(len(splits))), strict=True)
    held_out = stack(tables)
    if MODELS[model].cross_validated and _needs_ranking_folds(held_out):
        held_out = experiment.rescore(held_out)
    return Classification(
        held_out,
        importance_table(known, importances),
        experiment.label(cohort.rows(cohort.groups == "")),
    )


def _needs_ranking_folds(held_out: pd.DataFrame) -> bool:
    """Whether there are two groups, and a fold that tests only one and so has no AUC.

    Pooling the folds' scores is no remedy: holding a subject out tilts the fit against its group, and lowers the AUC.
    """
    groups_tested = held_out.groupby("split")["group"].nunique()
    return held_out["group"].nunique() == 2 and groups_tested.min() < 2


@dataclass(frozen=True)
class _Experiment:
    """One model on one labelled cohort."""

    cohort: Cohort
    splits: list[Split]
    model: str
    balance: str
    seed: int

    def test(self, index: int) -> tuple[pd.DataFrame, Importances]:
        """One split's held-out predictions and importances."""
        cohort, split = self.cohort, self.splits[index]
        fitted = self._fit(cohort.rows(split.train), index)
        tested = cohort.rows(split.test)
        importances = importances_of(fitted, cohort, split, len(self.splits), np.random.default_rng([self.seed, index]))
        return held_out_table(index, tested, fitted.predict(tested.values)), importances

    def rescore(self, held_out: pd.DataFrame) -> pd.DataFrame:
        """The same predictions, with scores from a second cross-validation whose folds test both groups."""
        tables = []
        for index, fold in enumerate(ranking_folds(self.cohort, self.seed)):
            fitted = self._fit(self.cohort.rows(fold.train), index)
            tested = self.cohort.rows(fold.test)
            tables.append(held_out_table(index, tested, fitted.predict(tested.values)))
        scores = stack(tables).set_index("sample")[["score", "score_split"]]
        return held_out.drop(columns=scores.columns).join(scores, on="sample")

    def label(self, unknown: Cohort) -> pd.DataFrame:
        """Predictions for unlabelled samples, from a fit to all the labelled ones."""
        if not len(unknown):
            return no_unlabelled()
        fitted = self._fit(self.cohort, len(self.splits))
        return unlabelled_table(unknown.samples, fitted.predict(unknown.values)).join(
            novelty_table(self.cohort, unknown, self.seed)
        )

    def _fit(self, train: Cohort, index: int) -> Fitted:
        return fit(train, self.model, self.balance, self.seed + index)
