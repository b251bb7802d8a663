"""Oversampling of the training fold. Each method fills every group to the size of the largest."""

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler

from morphograph.arrays import Array

SMOTE_NEIGHBOURS = 5


def smote(values: Array, labels: Array, seed: int) -> tuple[Array, Array]:
    """imbalanced-learn's SMOTE, with as many neighbours as the smallest group has."""
    smallest = np.unique(labels, return_counts=True)[1].min()
    if smallest == 1:  # A group of one has no neighbour to move towards.
        return RandomOverSampler(random_state=seed).fit_resample(values, labels)
    return SMOTE(k_neighbors=min(SMOTE_NEIGHBOURS, smallest - 1), random_state=seed).fit_resample(values, labels)


def adapted_smote(values: Array, labels: Array, seed: int) -> tuple[Array, Array]:
    """The features paper's samples x + f (c - x): c is the group's mean, f ~ N(1, s^2) and s ~ U(0, its SD / 3)."""
    rng = np.random.default_rng(seed)
    classes, sizes = np.unique(labels, return_counts=True)
    shortfalls = sizes.max() - sizes
    synthetic = []
    for label, shortfall in zip(classes, shortfalls, strict=True):
        members = values[labels == label]
        starts = members[rng.integers(len(members), size=shortfall)]
        spreads = rng.uniform(0, members.std(axis=0) / 3, starts.shape)
        factors = rng.normal(1, spreads)
        synthetic.append(starts + factors * (members.mean(axis=0) - starts))
    return np.concatenate([values, *synthetic]), np.concatenate([labels, np.repeat(classes, shortfalls)])


SAMPLERS = {"smote": smote, "adapted_smote": adapted_smote}
