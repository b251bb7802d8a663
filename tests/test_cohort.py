from dataclasses import replace

import numpy as np
import ot
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from statsmodels.stats.multitest import multipletests

from builders import motion
from morphograph.io.tables import labelled, stack
from morphograph.learning.balance import adapted_smote
from morphograph.learning.classify import classify, paper_grid
from morphograph.learning.scores import score
from morphograph.learning.splits import random_splits, svm_folds
from morphograph.learning.svm import grid_predictions
from morphograph.stats import embedding
from morphograph.stats.cohort import codes, make_cohort
from morphograph.stats.dendrogram import cut
from morphograph.stats.distances import compare, wasserstein
from morphograph.stats.gromov import distance_part, gromov_wasserstein
from morphograph.stats.permutation import Relabeller


def cohort_of(sizes=(20, 20, 20), shift=0.0, seed=0, per_subject=1, width=5):
    """Only the first feature differs between groups; cells of one subject are nearly alike."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(len(sizes)), sizes)
    subject = np.arange(len(group)) // per_subject
    values = rng.normal(size=(len(group), width))[subject] + rng.normal(0, 0.1, (len(group), width))
    values[:, 0] += shift * group
    design = pd.DataFrame({"sample": [f"s{k:04}" for k in range(len(group))], "group": group, "subject": subject})
    return make_cohort(design, pd.DataFrame(values).assign(sample=design["sample"]))


def scored(cohort, model, splits=3, balance="weights"):
    found = classify(cohort, model, {"splits": splits, "balance": balance}, 0)
    return found, score(labelled(found.held_out, level="full", feature_set="x", model=model))


def test_wasserstein_matches_pot_with_ties_and_gaps():
    rng = np.random.default_rng(0)
    values, labels = rng.normal(size=(40, 4)).round(1), rng.random((6, 40)) < 0.3
    values[::7, 2] = np.nan
    for in_b, found in zip(labels, wasserstein(values, labels), strict=True):
        assert found == pytest.approx([ot.wasserstein_1d(c[in_b & (c == c)], c[~in_b & (c == c)]) for c in values.T])


@pytest.mark.parametrize("form", ["identity", "printed"])
def test_md_and_effect_sizes_follow_their_formulas(form):
    cohort = cohort_of(shift=2)
    found, scaled = compare(cohort, 199, form, 0), cohort.scaled()
    d = np.array([stats.wasserstein_distance(column[:20], column[20:40]) for column in scaled.T])
    r = stats.spearmanr(scaled).statistic
    assert found.distances["md"][0] ** 2 == pytest.approx(
        d @ ((r if form == "printed" else np.eye(5)) - np.abs(r - np.eye(5)) / 10) @ d
    )
    assert found.distances["p"].tolist() == pytest.approx(
        multipletests(found.distances["p_uncorrected"], method="holm")[1]
    )
    a, b = cohort.values[:20, 0], cohort.values[20:40, 0]
    first = found.differences.iloc[0]
    assert first.cliffs_delta == pytest.approx(stats.mannwhitneyu(b, a).statistic / 200 - 1)
    assert first.hedges_g == pytest.approx(stats.ttest_ind(b, a).statistic * np.sqrt(0.1) * (1 - 3 / 151))
    assert first.q < 0.05 and found.distances["p"][1] < 0.05


def test_subjects_keep_the_false_positive_rate():
    cohorts = [cohort_of((60, 60), seed=seed, per_subject=10) for seed in range(60)]

    def rate(cohorts):
        return np.mean([compare(cohort, 99, "identity", 0).distances["p"][0] <= 0.05 for cohort in cohorts])

    assert rate(cohorts) < 0.13
    assert rate([replace(cohort, subjects=cohort.samples) for cohort in cohorts]) > 0.8


def test_labels_that_vary_within_subjects_are_permuted_there_by_field():
    cohort = replace(cohort_of((24,), per_subject=8), fields=np.arange(24) // 2)
    labels = np.array([1, 1, 0, 0, 0, 0, 0, 0] + [1, 1, 1, 1, 0, 0, 0, 0] * 2, bool)
    draws = Relabeller(cohort, labels).draw(50, np.random.default_rng(0))
    assert (draws.reshape(50, 3, 8).sum(axis=2) == [2, 4, 4]).all()
    assert (draws[:, ::2] == draws[:, 1::2]).all() and len(np.unique(draws, axis=0)) > 20


def test_many_groups_can_still_reach_significance():
    assert (compare(cohort_of((10,) * 12, shift=30, width=1), 99, "identity", 0).distances["p"] < 0.05).all()


@pytest.mark.parametrize("crossed", [False, True])
def test_splits_keep_subjects_apart_and_groups_on_both_sides(crossed):
    cohort = cohort_of((50, 40, 30), per_subject=5)
    cohort = replace(cohort, subjects=np.arange(120) % 11) if crossed else cohort
    for train, test in random_splits(cohort, 10, 0):
        assert not set(cohort.subjects[train]) & set(cohort.subjects[test])
        assert len(set(cohort.groups[train])) == len(set(cohort.groups[test])) == 3
        assert len(test) == pytest.approx(36, abs=5)
    folds = svm_folds(cohort, 0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(120))
    assert not any(set(cohort.subjects[train]) & set(cohort.subjects[test]) for train, test in folds)


@pytest.mark.parametrize("model", ["forest", "svm", "auto"])
def test_models_learn_find_the_feature_and_predict_the_unlabelled(model):
    cohort = cohort_of((15, 15, 15), shift=7)
    cohort.values[::9, 3] = np.nan
    cohort.groups[[0, 44]] = ""
    found, scores = scored(cohort, model)
    assert scores.classification["accuracy"][0] > 0.9
    assert found.importances["permutation"].idxmax() == 0
    assert found.unlabelled["predicted"].tolist() == ["0", "2"]
    assert found.unlabelled.filter(like="p_").sum(axis=1).tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize("model", ["forest", "svm", "auto"])
@pytest.mark.parametrize("balance", ["weights", "smote", "adapted_smote"])
def test_noise_stays_at_chance(model, balance):
    cohorts = [cohort_of((160, 48), seed=seed, per_subject=2) for seed in range(12)]
    accuracies = [scored(cohort, model, 1, balance)[1].classification["balanced_accuracy"][0] for cohort in cohorts]
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("model", ["forest", "svm", "auto"])
@pytest.mark.parametrize("balance", ["weights", "smote"])
def test_tiny_groups_do_not_crash(model, balance):
    assert scored(cohort_of((2, 3, 1), shift=9), model, 2, balance)[1].per_class["group"].tolist() == ["0", "1"]
    assert scored(cohort_of((5, 1)), model, 2, balance)[1].classification.empty


def test_scores_match_scikit_learn_and_pair_the_models():
    cohort = cohort_of((30, 20, 12), shift=1.5)
    held_out = {
        model: labelled(scored(cohort, model, 1)[0].held_out, level="full", feature_set="x", model=model)
        for model in ("forest", "auto")
    }
    scores, own = score(stack(held_out.values())), held_out["forest"]
    assert scores.classification["balanced_accuracy"][0] == pytest.approx(
        metrics.balanced_accuracy_score(own["group"], own["predicted"])
    )
    assert scores.per_class["f1"][:3].tolist() == pytest.approx(
        metrics.f1_score(own["group"], own["predicted"], average=None)
    )
    accuracy = scores.classification["accuracy"]
    assert scores.classification["gap_to_best"].tolist() == pytest.approx(accuracy - accuracy.max())
    correct = own["group"] == own["predicted"]
    assert scores.classification["accuracy_low"][0] == pytest.approx(
        stats.t.interval(0.95, len(own) - 1, correct.mean(), correct.sem())[0]
    )


def test_adapted_smote_fills_each_class_near_its_mean():
    values, labels = np.random.default_rng(0).random((60, 3)), np.repeat([0, 1], [50, 10])
    filled, filled_labels = adapted_smote(values, labels, 0)
    assert np.bincount(filled_labels).tolist() == [50, 50]
    assert 0 < np.abs(filled[60:] - values[50:].mean(axis=0)).max() < 0.15


def test_grid_predictions_are_those_of_svc():
    cohort = cohort_of(shift=1.2)
    labels, penalties, gammas = codes(cohort.groups), np.array([0.5, 3, 29, 500, 5000]), np.array([1e-4, 0.03, 2.0])
    found = grid_predictions(cohort.values[::2], labels[::2], cohort.values[1::2], penalties, gammas)
    for g, c in np.ndindex(found.shape[:2]):
        model = SVC(C=penalties[c], gamma=gammas[g]).fit(cohort.values[::2], labels[::2])
        assert (found[g, c] == model.predict(cohort.values[1::2])).all()


def test_the_paper_grid_is_cross_validated():
    cohort = cohort_of((6, 6), shift=2)
    grid = paper_grid(cohort, 0)
    assert len(grid) == 4500
    for row in grid.iloc[::900].itertuples():
        model = make_pipeline(StandardScaler(), SVC(C=row.C, gamma=row.gamma))
        assert (
            row.accuracy
            == (cross_val_predict(model, cohort.values, cohort.groups, cv=svm_folds(cohort, 0)) == cohort.groups).mean()
        )


def test_clusters_with_labels_without_them_from_distances_and_from_a_subset(monkeypatch):
    cohort = cohort_of(shift=25, width=1)
    assert embedding.cluster(cohort, None, 2, 0).scores["ari"].tolist() == [1, 1]
    assert embedding.cluster(cohort, None, 1, 0, distances=cdist(cohort.values, cohort.values)).scores[
        "ari"
    ].tolist() == [1, 1]
    blind = embedding.cluster(replace(cohort, groups=np.full(60, "")), None, 1, 0)
    assert (
        blind.scores["ari"].isna().all() and metrics.adjusted_rand_score(cohort.groups, blind.embedding["cluster"]) == 1
    )
    monkeypatch.setattr(embedding, "MAX_EMBEDDED", 30)
    subset = embedding.cluster(cohort, None, 1, 0)
    assert (len(subset.embedding), subset.scores["n_embedded"][0], subset.scores["ari"][1]) == (60, 30, 1)


def test_a_dendrogram_of_ties_is_cut_exactly():
    from scipy.cluster.hierarchy import linkage

    tree = linkage(np.argwhere(np.ones((6, 6))), "complete")
    assert [len(set(cut(tree, k))) for k in (1, 16, 36)] == [1, 16, 36]


def test_gromov_wasserstein_is_blind_to_motion_and_splits_into_parts():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(30, 2)) * [3, 1]
    a, moved = cdist(points, points), motion(1, 2)(rng.permutation(points))
    assert gromov_wasserstein(a, cdist(moved, moved), 3) == pytest.approx(0, abs=1e-5)
    assert gromov_wasserstein(a, 1.5 * a, 3) == pytest.approx(0.5 * np.sqrt((a**2).mean()))
    spaces = np.array([a * k for k in (1, 2, 4, 7)])
    matrix = embedding.interleaved_matrix([distance_part(spaces, part, 4, 1, 0) for part in range(4)])
    assert matrix[0] == pytest.approx(np.array([0, 1, 3, 6]) * np.sqrt((a**2).mean()))
