"""RBF support vector machines over a grid of C and gamma."""

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

# SVC spends 20 times longer checking its arguments than solving a problem of 45 samples, so grids call the
# libsvm binding beneath it. A test holds the two to the same predictions.
from sklearn.svm import _libsvm

from morphograph.arrays import Array

PAPER_C = np.concatenate([[0.5, 0.7, 0.9], np.linspace(1, 29, 15)])
PAPER_GAMMA = np.linspace(0.0001, 0.1001, 250)


def grid_predictions(
    train: Array, labels: Array, test: Array, penalties: Array, gammas: Array, balanced: bool = False
) -> Array:
    """Predicted labels, of shape (gammas, penalties, test samples). One kernel serves all the penalties."""
    classes, index, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    predictions = np.zeros((len(gammas), len(penalties), len(test)), np.int16)
    if len(classes) == 1:
        return classes[predictions]
    target = index.astype(float)
    weights = len(labels) / (len(classes) * sizes) if balanced else np.ones(len(classes))
    inner, outer = euclidean_distances(train, squared=True), euclidean_distances(test, train, squared=True)
    _libsvm.set_verbosity_wrap(0)
    for row, gamma in zip(predictions, gammas, strict=True):
        kernel, test_kernel = np.exp(-gamma * inner), np.exp(-gamma * outer)
        for k, penalty in enumerate(penalties):
            model = _libsvm.fit(kernel, target, kernel="precomputed", C=penalty, class_weight=weights)
            row[k] = _libsvm.predict(test_kernel, *model[:7], kernel="precomputed")
            if np.abs(model[3]).max() < penalty * weights.min() * 0.5:
                row[k:] = row[k]  # no multiplier is near its bound, so a larger C changes nothing
                break
    return classes[predictions]
