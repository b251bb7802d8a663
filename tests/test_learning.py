import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from morphograph.config.catalogue import MODELS, Model, load
from morphograph.config.settings import Classify
from morphograph.io.tables import labelled, stack
from morphograph.learning import auto, libsvm, pipelines, svm
from morphograph.learning.balance import adapted_smote
from morphograph.learning.classify import classify
from morphograph.learning.grid import paper_grid
from morphograph.learning.kernels import grid_predictions, solve_with_svc
from morphograph.learning.scores import score
from morphograph.learning.splits import folds, paper_folds, random_splits
from morphograph.stats.cohort import Cohort, codes

TABLE_MODELS = [name for name, model in MODELS.items() if not model.neural]


def cohort_of(sizes=(20, 20, 20), shift=0.0, seed=0, per_subject=1, width=5):
    """Only the first feature differs between groups; cells of one subject are nearly alike."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(len(sizes)), sizes)
    subject = np.arange(len(group)) // per_subject
    values = rng.normal(size=(len(group), width))[subject] + rng.normal(0, 0.1, (len(group), width))
    values[:, 0] += shift * group
    samples = np.array([f"s{k:04}" for k in range(len(group))])
    return Cohort(
        samples=samples,
        groups=group.astype(str),
        subjects=subject.astype(str),
        values=values,
        features=np.arange(width).astype(str),
    )


def keyed(held_out, model):
    return labelled(held_out, level="full", feature_set="x", model=model)


def scored(cohort, model, splits=3, balance="weights"):
    found = classify(cohort, model, Classify(splits=splits, balance=balance), 0)
    return found, score(keyed(found.held_out, model))


@pytest.mark.parametrize("crossed", [False, True])
def test_splits_keep_subjects_apart_and_groups_on_both_sides(crossed):
    cohort = cohort_of((50, 40, 30), per_subject=5)
    cohort = replace(cohort, subjects=np.arange(120) % 11) if crossed else cohort
    for train, test in random_splits(cohort, 10, 0):
        assert not set(cohort.subjects[train]) & set(cohort.subjects[test])
        assert len(set(cohort.groups[train])) == len(set(cohort.groups[test])) == 3
        assert len(test) == pytest.approx(36, abs=5)
    splits = paper_folds(cohort, 0)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(120))
    assert not any(set(cohort.subjects[train]) & set(cohort.subjects[test]) for train, test in splits)


@pytest.mark.parametrize("model", TABLE_MODELS)
def test_models_learn_find_the_feature_and_predict_the_unlabelled(model):
    cohort = cohort_of((15, 15, 15), shift=7)
    cohort.values[::9, 3] = np.nan
    cohort.values[~np.isin(np.arange(45), [1, 2]), 4] = np.nan  # undefined in the whole of some training folds
    cohort.groups[[0, 44]] = ""
    found, scores = scored(cohort, model)
    assert scores.classification["accuracy"][0] > 0.9
    assert found.importances["permutation"].idxmax() == 0
    assert found.unlabelled["predicted"].tolist() == ["0", "2"]
    assert found.unlabelled.filter(like="p_").sum(axis=1).tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize("model", TABLE_MODELS)
@pytest.mark.parametrize("balance", ["weights", "smote", "adapted_smote"])
def test_noise_stays_at_chance(model, balance):
    draws = 4 if MODELS[model].cross_validated else 12  # folds test three times as many samples as one split
    cohorts = [cohort_of((160, 48), seed=seed, per_subject=2) for seed in range(draws)]
    accuracies = [scored(cohort, model, 1, balance)[1].classification["balanced_accuracy"][0] for cohort in cohorts]
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("model", TABLE_MODELS)
@pytest.mark.parametrize("balance", ["weights", "smote"])
def test_tiny_groups_do_not_crash(model, balance):
    assert scored(cohort_of((2, 3, 1), shift=9), model, 2, balance)[1].per_class["group"].tolist() == ["0", "1"]
    assert scored(cohort_of((5, 1)), model, 2, balance)[1].classification.empty


@pytest.mark.parametrize("model", TABLE_MODELS)
def test_threads_change_no_table(model):
    cohort = cohort_of((6, 6), shift=1)
    alone, shared = (classify(cohort, model, Classify(splits=2), 0, threads) for threads in (1, 2))
    assert all(one.equals(other) for one, other in zip(alone, shared, strict=True))


@pytest.mark.parametrize("model", TABLE_MODELS)
def test_models_are_scikit_learn_estimators(model):
    estimator = load(MODELS[model].target)("weights", 3)
    assert repr(clone(estimator)) == repr(estimator)


def test_a_new_classifier_is_one_module_and_one_registration(monkeypatch):
    def tree(balance, seed):
        return pipelines.pipeline(StandardScaler(), DecisionTreeClassifier(random_state=seed), balance, seed)

    monkeypatch.setitem(sys.modules, "morphograph.learning.tree", SimpleNamespace(tree=tree))
    monkeypatch.setitem(MODELS, "tree", Model("learning.tree:tree", "a decision tree", cross_validated=True))
    found, scores = scored(cohort_of((8, 6), shift=9), "tree", balance="smote")
    assert scores.classification.loc[0, ["accuracy", "protocol"]].tolist() == [1, "leave-one-out"]
    assert found.importances["impurity"].tolist() == [1, 0, 0, 0, 0]


@pytest.mark.parametrize("module", [svm, auto])
def test_inner_folds_keep_subjects_whole(module, monkeypatch):
    cohort, shared = cohort_of((24, 24), per_subject=4), []

    def watched_folds(labels, subjects, count, seed):
        assert set(subjects) < set(cohort.subjects)
        splits = folds(labels, subjects, count, seed)
        shared.extend(set(subjects[train]) & set(subjects[test]) for train, test in splits)
        return splits

    monkeypatch.setattr(module, "folds", watched_folds)
    scored(cohort, module.__name__.rpartition(".")[2], 1)
    assert shared and not any(shared)


def test_svm_chooses_the_settings_that_a_grid_search_does():
    cohort = cohort_of((20, 20, 20), shift=1.5, per_subject=2)
    cohort.values[::7, 1] = np.nan
    labels = codes(cohort.groups)
    search = GridSearchCV(
        make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), SVC()),
        [{"svc__gamma": [gamma / 5], "svc__C": svm.PENALTIES} for gamma in svm.RELATIVE_GAMMAS],
        cv=folds(labels, cohort.subjects, 5, 0),
    ).fit(cohort.values, labels)
    machine = svm.svm("weights", 0).fit(cohort.values, labels, cohort.subjects).pipeline_[-1]
    assert {"svc__C": machine.penalty, "svc__gamma": machine.gamma} == search.best_params_


def test_logistic_regression_is_blind_to_units_and_to_the_groups_sizes():
    cohort = cohort_of((270, 30), shift=1.5, width=1)
    found, scores = scored(cohort, "logistic", 10)
    assert scores.per_class["recall"].tolist() == pytest.approx([stats.norm.cdf(1.5 / 2)] * 2, abs=0.12)
    rescaled, _ = scored(replace(cohort, values=cohort.values / 1000 + 5), "logistic", 10)
    assert rescaled.held_out["score"].tolist() == pytest.approx(found.held_out["score"].tolist())


def test_a_large_training_set_is_thinned_in_its_large_groups(monkeypatch):
    monkeypatch.setattr(pipelines, "MAX_FITTED", 30)
    labels = np.repeat([0, 1, 2], [100, 4, 50])
    assert np.bincount(labels[pipelines.affordable_rows(labels, 0)]).tolist() == [13, 4, 13]


def test_normal_scores_are_quantiles_of_mid_ranks():
    values = np.random.default_rng(0).exponential(size=(30, 2)).round(1)
    expected = stats.norm.ppf((stats.rankdata(values, axis=0) - 0.5) / 30)
    assert auto.NormalScores().fit_transform(values) == pytest.approx(expected)


def test_scores_match_scikit_learn_and_pair_the_models():
    cohort = cohort_of((30, 20, 12), shift=1.5)
    held_out = {model: keyed(scored(cohort, model, 1)[0].held_out, model) for model in ("forest", "auto")}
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


def guesses(subjects_by_group, is_right, cells=15):
    """The held-out table of a classifier that is right or wrong about whole subjects."""
    groups = np.repeat(["a", "b"], subjects_by_group)
    subjects = np.repeat(np.arange(len(groups)), cells)
    cohort = pd.DataFrame({"sample": np.arange(len(subjects)), "subject": subjects, "group": groups[subjects]})
    wrong = np.where(cohort["group"] == "a", "b", "a")
    predicted = np.where(is_right[subjects], cohort["group"], wrong)
    return keyed(cohort.assign(split=0, predicted=predicted, score=np.nan, score_split=0), "forest")


def test_the_balanced_interval_has_welch_s_error_and_the_small_group_s_degrees_of_freedom():
    a, b = np.array([1, 1, 0, 1, 0, 1, 1, 1, 0] * 3), np.array([1, 0, 1, 0, 0, 1, 0, 1, 0])
    row = score(guesses((27, 9), np.concatenate([a, b]))).classification.iloc[0]
    freedom = (1 / 27 + 1 / 9) ** 2 / (1 / (27**2 * 26) + 1 / (9**2 * 8))
    expected = stats.t.interval(0.95, freedom, (a.mean() + b.mean()) / 2, np.hypot(stats.sem(a), stats.sem(b)) / 2)
    assert (row.balanced_low, row.balanced_high) == pytest.approx(expected)


@pytest.mark.parametrize("subjects", [(3, 3), (9, 3)])
def test_the_interval_covers_chance_when_few_subjects_differ_and_groups_do_not(subjects):
    outside = []
    for seed in range(60):
        cohort = cohort_of([8 * count for count in subjects], seed=seed, per_subject=8)
        noisy = replace(cohort, values=cohort.values + np.random.default_rng(seed).normal(size=cohort.values.shape))
        row = scored(noisy, "logistic", 5)[1].classification.iloc[0]
        outside.append(row.balanced_low > row.chance or row.balanced_high < row.chance)
    assert np.mean(outside) < 0.09


def test_three_subjects_a_group_can_beat_chance_but_one_tested_subject_has_no_interval():
    cohort = cohort_of((30, 30), shift=20, per_subject=10, width=1)
    cohort.values[0] += 20  # one cell that looks like the other group
    assert scored(cohort, "logistic", 10)[1].classification["balanced_low"][0] > 0.5
    assert scored(cohort, "logistic", 1)[1].classification[["balanced_low", "balanced_high"]].isna().all(axis=None)


def test_gaps_pair_the_samples_of_unlike_protocols():
    cohort = cohort_of((12, 12), shift=1)
    held_out = [keyed(scored(cohort, model, 1)[0].held_out, model) for model in ("svm", "logistic")]
    gaps = score(stack(held_out)).classification
    svm_right, logistic_right = (table.set_index("sample").eval("group == predicted").astype(int) for table in held_out)
    differences = (svm_right - logistic_right).dropna()
    width = 2 * stats.t.ppf(0.975, len(differences) - 1) * differences.sem()
    assert width > 0
    assert sorted(gaps["gap_high"] - gaps["gap_low"]) == pytest.approx([0, width])


@pytest.mark.parametrize("model", TABLE_MODELS)
def test_auc_is_the_mean_of_scikit_learn_s_over_the_fits(model):
    found, scores = scored(cohort_of((14, 8), shift=2), model)
    fits = found.held_out.groupby("score_split")
    expected = np.mean([metrics.roc_auc_score(fit["group"], fit["score"]) for _, fit in fits])
    assert scores.classification["auc"][0] == pytest.approx(expected)
    assert expected > 0.7


def test_auc_counts_ties_as_half_and_is_empty_for_three_groups():
    found, scores = scored(cohort_of((5, 5, 5)), "forest", 1)
    assert scores.classification["auc"].isna().all()
    two_groups = found.held_out.query("group != '2'").assign(score=0.3)
    assert score(keyed(two_groups, "forest")).classification["auc"][0] == 0.5


def test_leave_one_out_does_not_vote_against_the_group_left_out():
    cohort = cohort_of((12, 10), per_subject=2)
    for train, _ in paper_folds(cohort, 0):
        assert np.bincount(codes(cohort.groups)[train]).tolist() == [10, 8]
    assert {len(train) for train, _ in paper_folds(cohort_of((12, 6)), 0)} == {17}
    accuracies = [scored(cohort_of((4, 4), seed=seed), "svm")[1].classification["accuracy"][0] for seed in range(6)]
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.15)


def test_leave_one_out_auc_is_not_biased_by_the_group_left_out(monkeypatch):
    """Scores that are just the training shares know nothing, yet pooled over the folds their AUC would be 0."""
    monkeypatch.setitem(sys.modules, "morphograph.learning.prior", SimpleNamespace(prior=lambda *_: DummyClassifier()))
    monkeypatch.setitem(MODELS, "prior", Model("learning.prior:prior", "the groups' shares", cross_validated=True))
    found, scores = scored(cohort_of((21, 9), per_subject=3), "prior")
    assert scores.classification.loc[0, ["auc", "protocol"]].tolist() == [0.5, "leave-one-out"]
    assert (found.held_out.groupby("subject")["score_split"].nunique() == 1).all()


def test_adapted_smote_fills_each_class_near_its_mean():
    values, labels = np.random.default_rng(0).random((60, 3)), np.repeat([0, 1], [50, 10])
    filled, filled_labels = adapted_smote(values, labels, 0)
    assert np.bincount(filled_labels).tolist() == [50, 50]
    assert 0 < np.abs(filled[60:] - values[50:].mean(axis=0)).max() < 0.15


@pytest.mark.parametrize("shortcut", [False, True])
def test_grid_predictions_are_those_of_svc(shortcut):
    cohort, solve = cohort_of(shift=1.2), libsvm.fastest_solver() if shortcut else solve_with_svc
    labels, penalties, gammas = codes(cohort.groups), np.array([0.5, 3, 29, 500, 5000]), np.array([1e-4, 0.03, 2.0])
    found = grid_predictions(cohort.values[::2], labels[::2], cohort.values[1::2], penalties, gammas, solve)
    for g, c in np.ndindex(found.shape[:2]):
        model = SVC(C=penalties[c], gamma=gammas[g]).fit(cohort.values[::2], labels[::2])
        assert (found[g, c] == model.predict(cohort.values[1::2])).all()


def test_the_paper_grid_is_cross_validated():
    cohort = cohort_of((6, 6), shift=2)
    grid = paper_grid(cohort, 0)
    assert len(grid) == 4500
    for row in grid.iloc[::900].itertuples():
        model = make_pipeline(StandardScaler(), SVC(C=row.C, gamma=row.gamma))
        predicted = cross_val_predict(model, cohort.values, cohort.groups, cv=paper_folds(cohort, 0))
        assert row.accuracy == (predicted == cohort.groups).mean()


@pytest.mark.parametrize("change", ["absent", "other arguments", "other answers"])
def test_the_paper_grid_is_the_same_without_the_private_binding(change, monkeypatch, caplog, request):
    binding = pytest.importorskip(libsvm.BINDING)
    monkeypatch.setattr("morphograph.learning.grid.GAMMAS", np.array([1e-4, 0.02, 0.1]))
    cohort = cohort_of((4, 4, 4), shift=2)
    assert libsvm.fastest_solver() is not solve_with_svc, "this scikit-learn has outgrown the shortcut"
    expected = paper_grid(cohort, 0)

    changed = SimpleNamespace(**vars(binding))
    if change == "other arguments":
        changed.fit = lambda problem: None
    if change == "other answers":
        changed.predict = lambda *arguments, **keywords: 1 - binding.predict(*arguments, **keywords)
    monkeypatch.setitem(sys.modules, libsvm.BINDING, None if change == "absent" else changed)
    libsvm.fastest_solver.cache_clear()
    request.addfinalizer(libsvm.fastest_solver.cache_clear)
    assert libsvm.fastest_solver() is solve_with_svc
    pd.testing.assert_frame_equal(paper_grid(cohort, 0), expected)
    assert "slower" in caplog.text


def test_the_default_classifiers_load_neither_the_shortcut_nor_a_sampler():
    program = """
import sys
import morphograph.learning.classify
from morphograph.config.catalogue import MODELS, load
for name in ["forest", "auto"]:
    load(MODELS[name].target)("weights", 0)
print(sorted({"imblearn", "morphograph.learning.libsvm"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
