"""Training and test sets. They depend on the design and the seed alone, so every level, set and model shares them."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from morphograph.arrays import Array
from morphograph.stats.cohort import Cohort, belongs_to, codes

TEST_SHARE = 0.3
# Draws in search of a split that has every group on both sides.
MAX_DRAWS = 200
LEAVE_ONE_OUT_UP_TO = 100
PAPER_FOLDS = 10
# A group with this many times the samples of any other stays the largest, whoever is held out.
CLEAR_MAJORITY = 2


class Split(NamedTuple):
    """The rows to learn from and the rows to predict. No subject has rows in both."""

    train: Array
    test: Array


def testable(cohort: Cohort) -> Cohort:
    """The labelled samples of groups with two subjects or more; no other group can be both learnt and tested."""
    groups = [group for group, count in _subject_counts(cohort).items() if group and count > 1]
    return cohort.rows(np.isin(cohort.groups, groups if len(groups) > 1 else []))


def random_splits(cohort: Cohort, count: int, seed: int) -> list[Split]:
    """Stratified 70/30 splits of whole subjects. Asking for more leaves the first ones as they were."""
    labels, subjects = codes(cohort.groups), codes(cohort.subjects)
    has_group = np.zeros((subjects.max() + 1, labels.max() + 1), bool)
    has_group[subjects, labels] = True
    splits = []
    for index in range(count):
        held_subjects = _draw_test_subjects(has_group, np.random.default_rng([seed, index]))
        splits.append(_holding_out(held_subjects[subjects]))
    return splits


def folds(labels: Array, subjects: Array, count: int, seed: int) -> list[Split]:
    """Up to `count` stratified folds of whole subjects."""
    subjects = codes(subjects)
    n_subjects = subjects.max() + 1
    if n_subjects <= count:
        return [_holding_out(subjects == subject) for subject in range(n_subjects)]
    if belongs_to(labels, subjects).all():
        fold_of_row = _deal_subjects(labels, subjects, count, seed)[subjects]
        return [_holding_out(fold_of_row == fold) for fold in range(count)]
    splitter = StratifiedGroupKFold(min(count, np.bincount(labels).max()), shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a group smaller than the fold count
        return [Split(train, test) for train, test in splitter.split(labels, labels, subjects) if len(test)]


def paper_folds(cohort: Cohort, seed: int) -> list[Split]:
    """The reduction paper's protocol: leave one subject out up to 100 samples, else ten-fold.

    With few subjects in groups of like size, the training sets are evened out.
    """
    count = len(cohort) if len(cohort) <= LEAVE_ONE_OUT_UP_TO else PAPER_FOLDS
    labels, subjects = codes(cohort.groups), codes(cohort.subjects)
    splits = folds(labels, subjects, count, seed)
    *_, second, largest = np.sort(np.bincount(labels))
    is_tilted = subjects.max() < LEAVE_ONE_OUT_UP_TO and largest < CLEAR_MAJORITY * second
    if is_tilted and belongs_to(labels, subjects).all():
        return _with_equal_shares(splits, labels, subjects, np.random.default_rng(seed))
    return splits


def _with_equal_shares(splits: list[Split], labels: Array, subjects: Array, rng: np.random.Generator) -> list[Split]:
    """The folds with random subjects left out of training, so that each group has as many there in every fold.

    Otherwise the tested group is always short, and a model that has learnt nothing votes against it.
    """
    group_of = labels[np.unique(subjects, return_index=True)[1]]
    trained = [np.unique(subjects[split.train]) for split in splits]
    fewest = np.min([np.bincount(group_of[own], minlength=labels.max() + 1) for own in trained], axis=0)
    evened = []
    for split, own in zip(splits, trained, strict=True):
        kept = [rng.permutation(own[group_of[own] == group])[:count] for group, count in enumerate(fewest)]
        evened.append(split._replace(train=np.flatnonzero(np.isin(subjects, np.concatenate(kept)))))
    return evened


def ranking_folds(cohort: Cohort, seed: int) -> list[Split]:
    """Up to ten folds, and no more than the smallest group has subjects, so that each can test every group."""
    count = min(PAPER_FOLDS, *_subject_counts(cohort).values())
    return folds(codes(cohort.groups), cohort.subjects, count, seed)


def _subject_counts(cohort: Cohort) -> dict[str, int]:
    return {group: len(set(cohort.subjects[cohort.groups == group])) for group in np.unique(cohort.groups)}


def _holding_out(is_held: Array) -> Split:
    return Split(train=np.flatnonzero(~is_held), test=np.flatnonzero(is_held))


def _draw_test_subjects(has_group: Array, rng: np.random.Generator) -> Array:
    """Per subject, whether it is held out. `has_group` is of shape (subjects, groups)."""
    n_subjects, n_groups = has_group.shape
    if (has_group.sum(axis=1) == 1).all():
        return _draw_from_strata(has_group.argmax(axis=1), rng)

    # Subjects that span groups cannot be stratified, so draw until every group is on both sides.
    # Failing that, take the draw that trains on the most groups, and then tests the most.
    def groups_trained_and_tested(held: Array) -> tuple[int, int]:
        return has_group[~held].any(axis=0).sum(), has_group[held].any(axis=0).sum()

    draws = []
    for _ in range(MAX_DRAWS):
        held = _draw_from_strata(np.zeros(n_subjects, int), rng)
        if groups_trained_and_tested(held) == (n_groups, n_groups):
            return held
        draws.append(held)
    return max(draws, key=groups_trained_and_tested)


def _draw_from_strata(strata: Array, rng: np.random.Generator) -> Array:
    """Hold out the test share of each stratum, but leave at least one of its subjects on each side."""
    held = np.zeros(len(strata), bool)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        nearest_count = int(TEST_SHARE * len(members) + 0.5)
        held[rng.choice(members, np.clip(nearest_count, 1, len(members) - 1), replace=False)] = True
    return held


def _deal_subjects(labels: Array, subjects: Array, count: int, seed: int) -> Array:
    """Each subject's fold. One group after another, the shuffled subjects are dealt round the folds like cards."""
    first_rows = np.unique(subjects, return_index=True)[1]
    shuffle_keys = np.random.default_rng(seed).random(len(first_rows))
    deck = np.lexsort((shuffle_keys, labels[first_rows]))
    fold_of_subject = np.empty(len(deck), int)
    fold_of_subject[deck] = np.arange(len(deck)) % count
    return fold_of_subject
