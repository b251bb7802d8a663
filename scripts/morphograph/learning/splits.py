"""Training and test sets. They depend on the design and the seed alone, so every level, set and model shares them."""

import warnings

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from morphograph.arrays import Array
from morphograph.stats.cohort import Cohort, belongs_to, codes

Split = tuple[Array, Array]
TEST_SHARE = 0.3
LEAVE_ONE_OUT_UP_TO = 100


def testable(cohort: Cohort) -> Cohort:
    """The labelled samples of groups with two subjects or more; no other group can be both learnt and tested."""
    groups = [
        group for group in np.unique(cohort.groups) if group and len(set(cohort.subjects[cohort.groups == group])) > 1
    ]
    return cohort.rows(np.isin(cohort.groups, groups if len(groups) > 1 else []))


def random_splits(cohort: Cohort, count: int, seed: int) -> list[Split]:
    """Stratified 70/30 splits of whole subjects."""
    labels, subjects = codes(cohort.groups), codes(cohort.subjects)
    table = np.zeros((subjects.max() + 1, labels.max() + 1))
    np.add.at(table, (subjects, labels), 1)
    strata = table.argmax(axis=1) if belongs_to(labels, subjects).all() else np.zeros(len(table), int)
    splits = []
    for index in range(count):
        rng = np.random.default_rng([seed, index])
        # Subjects that span groups cannot be stratified, so draw until every group is on both sides.
        best, best_score = np.zeros(0, bool), [-1, -1]
        for _ in range(200):
            held = _hold_out(strata, rng)
            score = [int(table[side].any(axis=0).sum()) for side in (~held, held)]
            if score > best_score:
                best, best_score = held, score
            if min(score) == table.shape[1]:
                break
        splits.append((np.flatnonzero(~best[subjects]), np.flatnonzero(best[subjects])))
    return splits


def _hold_out(strata: Array, rng: np.random.Generator) -> Array:
    held = np.zeros(len(strata), bool)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        size = np.clip(int(TEST_SHARE * len(members) + 0.5), 1, len(members) - 1)
        held[rng.choice(members, size, replace=False)] = True
    return held


def folds(labels: Array, subjects: Array, count: int, seed: int) -> list[Split]:
    """Up to `count` stratified folds of whole subjects."""
    units = codes(subjects)
    if units.max() < count:
        return [(np.flatnonzero(units != unit), np.flatnonzero(units == unit)) for unit in range(units.max() + 1)]
    if belongs_to(labels, units).all():
        # Deal each group's shuffled subjects round the folds.
        first = np.unique(units, return_index=True)[1]
        order = np.lexsort((np.random.default_rng(seed).random(len(first)), labels[first]))
        fold = (np.argsort(order) % count)[units]
        return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]
    splitter = StratifiedGroupKFold(min(count, np.bincount(labels).max()), shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a group smaller than the fold count
        return [split for split in splitter.split(labels, labels, units) if len(split[1])]


def svm_folds(cohort: Cohort, seed: int) -> list[Split]:
    """The reduction paper's protocol: leave one subject out up to 100 samples, else ten-fold."""
    return folds(codes(cohort.groups), cohort.subjects, len(cohort) if len(cohort) <= LEAVE_ONE_OUT_UP_TO else 10, seed)
