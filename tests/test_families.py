"""The families' scores, the marks on unlike samples, held_out.tsv, and the trees. All data are synthetic."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from sklearn.covariance import ledoit_wolf
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.class_weight import compute_sample_weight

from morphograph.learning import auto, families
from morphograph.learning.auto import RIDGE, Discriminant
from morphograph.learning.forest import OneVsRestForest
from morphograph.learning.novelty import novelty_table
from morphograph.learning.pipelines import NormalScores
from morphograph.learning.scores import score
from morphograph.learning.splits import random_splits
from morphograph.stats.cohort import codes
from test_learning import cohort_of, keyed, scored

FEATURES = np.array(["radius_p50", "taper", "n_tips", "n_edges", "total_length"])


def named(cohort):
    return replace(cohort, features=FEATURES)


def test_the_family_with_the_effect_is_the_one_that_is_missed():
    table = families.family_table(named(cohort_of((120, 120), shift=4, per_subject=2)), 5, 0).set_index("family")
    calibre, others = table.loc["calibre"], table.drop("calibre")
    assert calibre["alone"] > 0.9 and calibre["without"] < 0.65 and calibre["loss_low"] > 0.1
    assert (others["alone"] < 0.65).all() and (others["loss_low"] < 0).all()
    assert table["n_features"].to_dict() == {"size": 1, "topology": 2, "calibre": 2}


def test_a_family_that_another_repeats_is_good_alone_and_no_loss():
    cohort = named(cohort_of((30, 30), shift=6))
    cohort.values[:, 4] = np.exp(cohort.values[:, 0])
    table = families.family_table(cohort, 3, 0).set_index("family").loc[["calibre", "size"]]
    assert (table["alone"] > 0.9).all() and (table["loss"].abs() < 0.05).all()
    assert (table["loss_high"] > table["loss"]).all()


def test_the_stand_in_is_scikit_learn_s_kernel_ridge():
    cohort = named(cohort_of((40, 25, 15), shift=1.5))
    (split,), labels = random_splits(cohort, 1, 0), codes(cohort.groups)
    ranks = ndtr(NormalScores().fit(cohort.values[split.train]).transform(cohort.values))

    def accuracy(keep):
        model = KernelRidge(families.RIDGE, kernel="laplacian", gamma=families.DECAY / keep.sum())
        known = labels[split.train]
        model.fit(ranks[split.train][:, keep], np.eye(3)[known] - 1 / 3, compute_sample_weight("balanced", known))
        return np.mean(model.predict(ranks[split.test][:, keep]).argmax(axis=1) == labels[split.test])

    for row in families.family_table(cohort, 1, 0).itertuples():
        own = cohort.families == row.family
        assert (row.all, row.alone, row.without) == pytest.approx([accuracy(own | ~own), accuracy(own), accuracy(~own)])


def test_one_family_or_nothing_to_test_gives_no_rows():
    assert families.family_table(cohort_of(), 2, 0).empty
    assert families.family_table(named(cohort_of((5, 1))), 2, 0).empty


def test_new_subjects_of_the_same_kind_are_seldom_marked_and_another_kind_always():
    train, new = (cohort_of((200, 200), seed=seed, per_subject=4, width=12) for seed in (0, 1))
    assert novelty_table(train, new, 0)["unlike_training"].mean() < 0.04
    new.values[:, :6] += 8
    new.values[0], new.values[1, 3:] = np.nan, np.nan
    assert novelty_table(train, new, 0)["unlike_training"].all()


def test_unlabelled_samples_of_the_same_sheet_are_marked_too():
    cohort = cohort_of((20, 20), shift=4)
    cohort.groups[:2], cohort.values[0] = "", 50
    assert scored(cohort, "logistic", 1)[0].unlabelled["unlike_training"].tolist() == [1, 0]


def test_held_out_counts_each_sample_s_tests_and_gives_a_tie_to_the_mistake():
    tests = pd.DataFrame({"sample": list("xxxyyz"), "group": list("aaaaab"), "predicted": list("abaabb")})
    tests = tests.assign(subject=tests["sample"], split=[0, 1, 2, 0, 1, 0], score=np.nan, score_split=0)
    found = score(keyed(tests, "forest")).held_out.iloc[:, 3:]
    assert found.to_numpy().tolist() == [["x", "a", "a", 3, 2], ["y", "a", "b", 2, 1], ["z", "b", "b", 1, 1]]


def test_the_extra_trees_are_scikit_learn_s():
    cohort = cohort_of((20, 12, 8), shift=1)
    values, labels = cohort.values[::2], codes(cohort.groups)[::2]
    own = auto.Members(20, "balanced", 3).fit(values, labels).trees_
    theirs = ExtraTreesClassifier(20, class_weight="balanced", random_state=3).fit(values, labels)
    assert own.predict(cohort.values) == pytest.approx(theirs.predict_proba(cohort.values))
    assert own.importances() == pytest.approx(theirs.feature_importances_)


@pytest.mark.parametrize("sizes", [(20, 12), (20, 12, 8)])
def test_the_forest_is_scikit_learn_s_but_for_tied_splits(sizes):
    cohort = cohort_of(sizes, shift=1)
    values, labels = cohort.values[::2], codes(cohort.groups)[::2]
    theirs = OneVsRestClassifier(RandomForestClassifier(class_weight="balanced", random_state=3)).fit(values, labels)
    own = OneVsRestForest("balanced", 3).fit(values, labels)
    assert own.predict_proba(cohort.values) == pytest.approx(theirs.predict_proba(cohort.values), abs=0.025)


@pytest.mark.parametrize("n_features", [1, 5, 60])
def test_the_discriminant_divides_by_the_ledoit_wolf_covariance(n_features):
    rng, labels = np.random.default_rng(0), np.arange(18) % 3
    values = rng.normal(size=(18, n_features)) + rng.normal(size=(18, 1)) + labels[:, None]
    means = np.array([values[labels == label].mean(axis=0) for label in range(3)])
    covariance = ledoit_wolf(values - means[labels], assume_centered=True)[0] + RIDGE * np.eye(n_features)
    np.testing.assert_allclose(Discriminant().fit(values, labels).coef_, means @ np.linalg.inv(covariance))
