"""The steps that classifiers share. As parts of a pipeline, they see the training fold alone."""

# scikit-learn ships no types.
# mypy: allow-subclassing-any

from typing import Any, Self

import numpy as np
from scipy.special import ndtri
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from morphograph.arrays import Array
from morphograph.config.catalogue import MAX_FITTED

# Beyond this many samples, classifiers save where it costs no accuracy.
LARGE_COHORT = 1000


def imputer() -> SimpleImputer:
    """Fills gaps with the training median, or with 0 where a feature is undefined in the whole training fold."""
    return SimpleImputer(strategy="median", keep_empty_features=True)


def pipeline(scaler: BaseEstimator, model: BaseEstimator, balance: str, seed: int) -> Pipeline:
    """Impute, scale, oversample if `balance` asks for that, and apply the model."""
    preparation = [("impute", imputer()), ("scale", scaler)]
    if not oversamples(balance):
        return Pipeline([*preparation, ("model", model)])

    # imbalanced-learn is slow to import, and the default balance does without it.
    from imblearn import FunctionSampler
    from imblearn.pipeline import Pipeline as SamplingPipeline

    sampler = FunctionSampler(func=oversample, kw_args={"balance": balance, "seed": seed})
    return SamplingPipeline([*preparation, ("oversample", sampler), ("model", model)])


def standard_scores(train: Array, test: Array) -> tuple[Array, Array]:
    """Both sets, imputed and standardised by the training set, for a search that fits many models to one fold."""
    impute, scale = imputer(), StandardScaler()
    scaled_train = scale.fit_transform(impute.fit_transform(train))
    return scaled_train, scale.transform(impute.transform(test))


def oversamples(balance: str) -> bool:
    """Whether small groups are filled with synthetic samples, in place of being weighted."""
    return balance != "weights"


def oversample(values: Array, labels: Array, balance: str, seed: int) -> tuple[Array, Array]:
    """The training set with every group filled to the largest one's size, if `balance` asks for that."""
    if not oversamples(balance):
        return values, labels

    from morphograph.learning.balance import SAMPLERS

    return SAMPLERS[balance](values, labels, seed)


def class_weight(balance: str) -> str | None:
    """scikit-learn's `class_weight`. Oversampled groups are already equal."""
    return None if oversamples(balance) else "balanced"


def last_step(estimator: BaseEstimator) -> Any:
    """The model at the end of a pipeline, or the estimator itself."""
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


def affordable_rows(labels: Array, seed: int) -> Array:
    """The rows for methods that are quadratic in them."""
    return thinned_rows(labels, MAX_FITTED, seed)


def thinned_rows(labels: Array, most: int, seed: int) -> Array:
    """At most so many random rows, in order. Groups take turns, which spares the small ones."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    turn = np.empty(len(labels), int)
    for label in np.unique(labels):
        members = shuffled[labels[shuffled] == label]
        turn[members] = np.arange(len(members))
    return np.sort(np.argsort(turn, kind="stable")[:most])


class NormalScores(TransformerMixin, BaseEstimator):
    """Replaces a value by the normal quantile at (its mid-rank - 1/2) / n in the training set.

    QuantileTransformer would put the least and the greatest training value at 5.2 SD, as outliers.
    """

    def fit(self, values: Array, labels: Array | None = None) -> Self:
        """Note each feature's distinct values and their scores."""
        self.levels_, self.scores_ = [], []
        for column in values.T:
            levels, counts = np.unique(column, return_counts=True)
            share_below = (np.cumsum(counts) - counts / 2) / len(column)
            self.levels_.append(levels)
            self.scores_.append(ndtri(share_below))
        return self

    def transform(self, values: Array) -> Array:
        """Interpolate between the training values. Beyond them, the score stays that of the nearest."""
        features = zip(values.T, self.levels_, self.scores_, strict=True)
        return np.column_stack([np.interp(column, levels, scores) for column, levels, scores in features])
