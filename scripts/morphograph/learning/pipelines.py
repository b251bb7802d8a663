"""The steps that classifiers share. As parts of a pipeline, they see the training fold alone."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from morphograph.arrays import Array
from morphograph.config.catalogue import MAX_FITTED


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
