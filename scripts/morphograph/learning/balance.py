"""Oversampling of the training fold."""

from typing import Any

import numpy as np
from imblearn import FunctionSampler
from imblearn.over_sampling import SMOTE, RandomOverSampler

from morphograph.arrays import Array


def sampler(method: str, labels: Array, seed: int) -> Any:
    if method == "adapted_smote":
        return FunctionSampler(func=adapted_smote, kw_args={"seed": seed})
    neighbours = min(5, np.unique(labels, return_counts=True)[1].min() - 1)
    # A group of one has no neighbour to move towards.
    return SMOTE(k_neighbors=neighbours, random_state=seed) if neighbours else RandomOverSampler(random_state=seed)


def adapted_smote(values: Array, labels: Array, seed: int) -> tuple[Array, Array]:
    """Fill each class with x + f (c - x): c its mean, f ~ N(1, s^2), s ~ U(0, its SD / 3). Features are on [0, 1]."""
    rng = np.random.default_rng(seed)
    classes, sizes = np.unique(labels, return_counts=True)
    parts = [values]
    for label, missing in zip(classes, sizes.max() - sizes, strict=True):
        own = values[labels == label]
        seeds = own[rng.integers(len(own), size=missing)]
        factors = rng.normal(1, rng.uniform(0, own.std(axis=0) / 3, seeds.shape))
        parts.append(seeds + factors * (own.mean(axis=0) - seeds))
    return np.concatenate(parts), np.concatenate([labels, np.repeat(classes, sizes.max() - sizes)])
