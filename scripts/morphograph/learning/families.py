"""What each family of features gives alone, and what is lost without it.

Fitting the real classifiers twice for each family would take twenty times as long, so a stand-in is fitted: kernel
ridge regression on the features' ranks. Its Laplacian kernel follows sharp thresholds as trees do, and the distances
in it are sums over the families, so they are computed once.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist
from scipy.special import ndtr
from sklearn.pipeline import make_pipeline
from sklearn.utils import gen_batches
from sklearn.utils.class_weight import compute_sample_weight

from morphograph.arrays import Array
from morphograph.config.definitions import FAMILIES
from morphograph.learning.intervals import loss_interval
from morphograph.learning.pipelines import NormalScores, imputer, thinned_rows
from morphograph.learning.splits import Split, random_splits, testable
from morphograph.stats.cohort import Cohort, codes

FAMILY_COLUMNS = [
    *("family", "n_features", "all", "alone", "without", "loss", "loss_low", "loss_high", "majority"),
    *("balanced_all", "balanced_alone", "balanced_without", "chance"),
]
# The kernel is exp(-DECAY d), where d is the mean difference between two samples' ranks on [0, 1].
DECAY = 1.5
RIDGE = 0.1
# The stand-in learns from at most this many samples, or from this many of each group if that is more.
MOST_LEARNT, LEARNT_OF_GROUP = 400, 20
# Test samples whose distances are in memory at once.
BLOCK_ROWS = 500


def family_table(cohort: Cohort, n_splits: int, seed: int) -> pd.DataFrame:
    """A row for each family, on the random splits that the classifiers are tested on."""
    known = testable(cohort.informative())
    return families_on(known, random_splits(known, n_splits, seed), seed) if len(known) else no_families()


def families_on(cohort: Cohort, splits: Sequence[Split], seed: int) -> pd.DataFrame:
    """A row for each family, or none if there is just one. `all` is the stand-in's accuracy with every feature."""
    of_feature = cohort.families
    families = [family for family in FAMILIES if family in of_feature]
    if len(families) < 2 or not all(len(split.test) for split in splits):
        return no_families()
    members = np.array([of_feature == family for family in families])
    alone = np.eye(len(families), dtype=bool)
    subsets = np.vstack([np.ones(len(families), bool), alone, ~alone])
    correct = pd.DataFrame(np.vstack([_outcomes(cohort, split, members, subsets, seed) for split in splits]))
    tests = _tests(cohort, splits)

    by_repeat = correct.groupby(tests["repeat"]).mean()
    recalls = correct.groupby([tests["repeat"], tests["group"]]).mean()
    plain = _by_role(by_repeat.mean().to_numpy())
    balanced = _by_role(recalls.groupby("repeat").mean().mean().to_numpy())
    table = pd.DataFrame({"family": families, "n_features": members.sum(axis=1), **plain})
    table = table.assign(**{f"balanced_{role}": scores for role, scores in balanced.items()})
    table["loss"] = table["all"] - table["without"]
    outcomes = _by_role(correct.to_numpy(int).T)
    table[["loss_low", "loss_high"]] = [
        loss_interval(loss, tests.assign(correct=outcomes["all"] - without))
        for loss, without in zip(table["loss"], outcomes["without"], strict=True)
    ]
    shares = tests["group"].value_counts(normalize=True)
    return table.assign(majority=shares.max(), chance=1 / len(shares))[FAMILY_COLUMNS]


def no_families() -> pd.DataFrame:
    """The table where nothing could be compared."""
    return pd.DataFrame(columns=FAMILY_COLUMNS)


def _by_role(by_subset: Array) -> dict[str, Array]:
    alone, without = np.split(by_subset[1:], 2)
    return {"all": by_subset[0], "alone": alone, "without": without}


def _tests(cohort: Cohort, splits: Sequence[Split]) -> pd.DataFrame:
    """A row for each time that a sample was tested. Numbers stand for the names, being quicker to group by."""
    rows = np.concatenate([split.test for split in splits])
    repeats = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
    subjects, groups = codes(cohort.subjects)[rows], codes(cohort.groups)[rows]
    return pd.DataFrame({"sample": rows, "subject": subjects, "group": groups, "repeat": repeats})


def _outcomes(cohort: Cohort, split: Split, members: Array, subsets: Array, seed: int) -> Array:
    """Whether the stand-in is right, of shape (test samples, subsets).

    `members` marks the features of each family, and `subsets` the families that each fit sees.
    """
    labels = codes(cohort.groups)
    most = max(MOST_LEARNT, LEARNT_OF_GROUP * (labels.max() + 1))
    train = split.train[thinned_rows(labels[split.train], most, seed)]
    scores = make_pipeline(imputer(), NormalScores()).fit(cohort.values[train])
    seen, unseen = (ndtr(scores.transform(cohort.values[rows])) for rows in (train, split.test))
    rates = (DECAY * subsets / (subsets @ members.sum(axis=1))[:, None]).astype(np.float32)

    def kernels(ranks: Array) -> Array:
        distances = np.array([cdist(ranks[:, own], seen[:, own], "cityblock") for own in members], np.float32)
        return np.exp(np.tensordot(-rates, distances, axes=1))

    classes = np.unique(labels[train])
    targets = (labels[train, None] == classes) - 1 / len(classes)
    ridge = np.diag(RIDGE / compute_sample_weight("balanced", labels[train]))
    coefficients = np.array([cho_solve(cho_factor(kernel + ridge), targets) for kernel in kernels(seen)], np.float32)
    blocks = [(kernels(unseen[block]) @ coefficients).argmax(axis=2) for block in gen_batches(len(unseen), BLOCK_ROWS)]
    return (classes[np.hstack(blocks)] == labels[split.test]).T
