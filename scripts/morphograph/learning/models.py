"""Classifiers of feature tables. Each is fitted on one training fold, scaling, imputing and tuning included."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, ndtri, softmax
from sklearn.covariance import ledoit_wolf
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from morphograph.arrays import Array
from morphograph.config.catalogue import MAX_FITTED
from morphograph.learning.splits import folds
from morphograph.learning.svm import grid_predictions

Transform = Callable[[Array], Array]
_PRIOR_WEIGHTS = np.full(3, 1 / 3)


@dataclass(frozen=True)
class Fitted:
    """`probabilities` has one column for each of `classes`. Only trees have `impurity` importances."""

    classes: Array
    probabilities: Transform
    impurity: Array | None = None

    def predict(self, values: Array) -> Array:
        return self.classes[self.probabilities(values).argmax(axis=1)]


def scaler(train: Array, how: str) -> Transform:
    """Impute with the training medians, then scale to `unit` range, `standard` scores or `normal` scores of ranks."""
    ordered = np.sort(train, axis=0)
    defined, columns = np.isfinite(ordered).sum(axis=0), np.arange(train.shape[1])
    medians = np.nan_to_num(ordered[(defined - 1) // 2, columns] + ordered[defined // 2, columns]) / 2

    def impute(values: Array) -> Array:
        return np.where(np.isnan(values), medians, values)

    train = impute(train)
    if how == "normal":
        steps = [np.unique(column, return_counts=True) for column in train.T]
        knots = [(levels, ndtri((np.cumsum(counts) - counts / 2) / len(train))) for levels, counts in steps]
        return lambda values: np.column_stack([np.interp(c, *k) for c, k in zip(impute(values).T, knots, strict=True)])
    centre, spread = (
        (train.min(axis=0), np.ptp(train, axis=0)) if how == "unit" else (train.mean(axis=0), train.std(axis=0))
    )
    spread = np.where(spread > 1e-12 * np.abs(centre), spread, 1)
    return lambda values: (impute(values) - centre) / spread


def _oversampled(values: Array, labels: Array, balance: str, seed: int) -> tuple[Array, Array, str | None]:
    """The training set and the `class_weight` to fit it with."""
    if balance == "weights":
        return values, labels, "balanced"
    from morphograph.learning.balance import sampler

    values, labels = sampler(balance, labels, seed).fit_resample(values, labels)
    return values, labels, None


def _subset(labels: Array, seed: int) -> Array:
    """At most MAX_FITTED rows, sparing the small groups, for methods that are quadratic in them."""
    order = np.random.default_rng(seed).permutation(len(labels))
    rank_in_group = np.empty(len(labels))
    for label in np.unique(labels):
        own = order[labels[order] == label]
        rank_in_group[own] = np.arange(len(own))
    return np.sort(np.argsort(rank_in_group, kind="stable")[:MAX_FITTED])


def forest(values: Array, labels: Array, subjects: Array, balance: str, seed: int) -> Fitted:
    """The features paper's one-vs-rest forest."""
    scale = scaler(values, "unit")
    values, labels, weight = _oversampled(scale(values), labels, balance, seed)
    draws = MAX_FITTED if len(values) > MAX_FITTED else None
    trees = RandomForestClassifier(100, class_weight=weight, max_samples=draws, random_state=seed)
    model = OneVsRestClassifier(trees).fit(values, labels)
    impurity = np.mean([one.feature_importances_ for one in model.estimators_], axis=0)

    def probabilities(test: Array) -> Array:
        with np.errstate(invalid="ignore"):  # every forest may vote against its own group
            return np.nan_to_num(model.predict_proba(scale(test)), nan=1 / len(model.classes_))

    return Fitted(model.classes_, probabilities, impurity)


def svm(values: Array, labels: Array, subjects: Array, balance: str, seed: int) -> Fitted:
    """The reduction paper's unweighted RBF machine, with C and gamma chosen by an inner cross-validation."""
    rows = _subset(labels, seed)
    values, labels, subjects = values[rows], labels[rows], subjects[rows]
    penalties, gammas = np.array([1.0, 4, 16, 64]), np.array([1 / 16, 1 / 4, 1, 4]) / values.shape[1]
    correct = np.zeros((len(gammas), len(penalties)))
    for train, test in folds(labels, subjects, 5, seed):
        if len(train):
            scale = scaler(values[train], "standard")
            inner, inner_labels, _ = _oversampled(
                scale(values[train]), labels[train], balance if len(set(labels[train])) > 1 else "weights", seed
            )
            correct += (
                grid_predictions(inner, inner_labels, scale(values[test]), penalties, gammas) == labels[test]
            ).sum(axis=2)
    g, c = np.unravel_index(correct.argmax(), correct.shape)
    scale = scaler(values, "standard")
    values, labels, _ = _oversampled(scale(values), labels, balance, seed)
    scores = _kernel_machine(values, labels, penalties[c], gammas[g], None)
    return Fitted(np.unique(labels), lambda test: scores(scale(test)))


def _kernel_machine(values: Array, labels: Array, penalty: float, gamma: float, weight: str | None) -> Transform:
    """Scores that sum to 1 and peak at the predicted group. BLAS makes the kernel far faster than libsvm does."""
    model = SVC(kernel="precomputed", C=penalty, class_weight=weight).fit(rbf_kernel(values, gamma=gamma), labels)

    def scores(test: Array) -> Array:
        blocks = np.array_split(test, len(test) // 2000 + 1)
        margin = np.concatenate([model.decision_function(rbf_kernel(block, values, gamma=gamma)) for block in blocks])
        return softmax(np.column_stack([-margin, margin]) if margin.ndim == 1 else margin, axis=1)

    return scores


def auto(values: Array, labels: Array, subjects: Array, balance: str, seed: int) -> Fitted:
    """Trees, a linear discriminant and an RBF machine, pooled with weights from an inner cross-validation."""
    rows = _subset(labels, seed)
    values, subjects = values[rows], subjects[rows]
    classes, labels = np.unique(labels[rows], return_inverse=True)
    held_out, truth = [np.empty((len(_PRIOR_WEIGHTS), 0, len(classes)))], [np.empty(0, int)]
    for train, test in folds(labels, subjects, 4, seed):
        if len(np.unique(labels[train])) == len(classes):
            held_out.append(_members(values[train], labels[train], balance, 60, seed)[0](values[test]))
            truth.append(labels[test])
    weights = _pooling_weights(np.concatenate(held_out, axis=1), np.concatenate(truth))
    scores, impurity = _members(values, labels, balance, 250, seed)
    return Fitted(classes, lambda test: softmax(np.tensordot(weights, scores(test), 1), axis=1), impurity)


def _members(values: Array, labels: Array, balance: str, n_trees: int, seed: int) -> tuple[Transform, Array]:
    """A function that gives each member's log-probabilities, and the trees' impurity importances."""
    scale = scaler(values, "normal")
    values, labels, weight = _oversampled(scale(values), labels, balance, seed)
    count = labels.max() + 1
    # Class weights act only in leaves that hold several samples, which a large cohort can afford.
    leaf = max(len(values) // 400, 1)
    trees = ExtraTreesClassifier(n_trees, min_samples_leaf=leaf, class_weight=weight, random_state=seed).fit(
        values, labels
    )
    members = [
        trees.predict_proba,
        _kernel_machine(values, labels, 3.0, 0.5 / values.shape[1], weight),
        _discriminant(values, labels),
    ]

    def scores(test: Array) -> Array:
        scaled = scale(test)
        # The floor keeps one overconfident member from outvoting the others.
        return np.log(np.array([member(scaled) for member in members]) + 0.02 / count)

    return scores, trees.feature_importances_


def _discriminant(values: Array, labels: Array) -> Transform:
    """Linear discriminant analysis with equal priors and one Ledoit-Wolf covariance.

    scikit-learn's shrinks each group's covariance apart, which fails on the groups of two or three that cohorts have.
    """
    means = np.array([values[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    covariance = ledoit_wolf(values - means[labels], assume_centered=True)[0]
    directions = np.linalg.solve(covariance + 1e-3 * np.eye(len(covariance)), means.T)
    return lambda test: softmax(test @ directions - (means * directions.T).sum(axis=1) / 2, axis=1)


def _pooling_weights(scores: Array, labels: Array) -> Array:
    """Non-negative weights of least class-balanced log-loss, drawn towards equal ones where there is little data."""
    if not len(labels):
        return _PRIOR_WEIGHTS
    sizes = np.bincount(labels)
    importance, rows = len(labels) / np.count_nonzero(sizes) / sizes[labels], np.arange(len(labels))

    def loss(weights: Array) -> float:
        pooled = log_softmax(np.tensordot(weights, scores, 1), axis=1)
        return np.square(weights - _PRIOR_WEIGHTS).sum() - importance @ pooled[rows, labels]

    return minimize(loss, _PRIOR_WEIGHTS, bounds=[(0.01, None)] * len(scores)).x


MODELS = {"forest": forest, "svm": svm, "auto": auto}
