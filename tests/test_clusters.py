from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.spatial.distance import cdist
from sklearn.manifold import TSNE, trustworthiness
from sklearn.metrics import adjusted_rand_score

from builders import motion
from morphograph.config.settings import Cluster
from morphograph.stats import embedding
from morphograph.stats.cohort import make_cohort, on_unit_range
from morphograph.stats.dendrogram import cut, top_branches
from morphograph.stats.gromov import distance_part, gromov_wasserstein
from planning import design_of


def test_clusters_with_labels_without_them_from_distances_and_from_a_subset(monkeypatch):
    groups = np.repeat([0, 1, 2], 20)
    cohort = make_cohort(design_of({"group": groups}), pd.DataFrame(np.random.default_rng(0).normal(25 * groups)))
    once = Cluster(starts=1)
    assert embedding.cluster(cohort, Cluster(starts=2), 0).scores["ari"].tolist() == [1, 1]
    from_distances = embedding.cluster(cohort, once, 0, distances=cdist(cohort.values, cohort.values))
    assert from_distances.scores["ari"].tolist() == [1, 1]
    blind = embedding.cluster(replace(cohort, groups=np.full(60, "")), once, 0)
    assert blind.scores["ari"].isna().all() and adjusted_rand_score(groups, blind.embedding["cluster"]) == 1
    monkeypatch.setattr(embedding, "MAX_EMBEDDED", 30)
    subset = embedding.cluster(cohort, once, 0)
    assert (len(subset.embedding), subset.scores["n_embedded"][0], subset.scores["ari"][1]) == (60, 30, 1)


def test_the_brief_tsne_is_as_trustworthy_as_the_usual_one_whatever_the_threads():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(80, 6)) + 3 * rng.normal(size=(4, 6)).repeat(20, axis=0)
    values[1] = values[0]
    values = on_unit_range(values)
    cohort = make_cohort(design_of({"group": np.repeat([0, 1], 40)}), pd.DataFrame(values))
    found = embedding.cluster(cohort, Cluster(starts=3), 0)
    usual = TSNE(perplexity=79 / 3, init="random", random_state=0).fit_transform(values)
    assert trustworthiness(values, found.embedding[["x", "y"]]) > trustworthiness(values, usual) - 0.01
    assert found.embedding.equals(embedding.cluster(cohort, Cluster(starts=3), 0, threads=3).embedding)
    # The schedule rests on an attribute of scikit-learn's that is not public.
    assert TSNE._EXPLORATION_MAX_ITER > embedding._BriefTSNE._EXPLORATION_MAX_ITER


def test_a_large_cohort_gets_fewer_starts_unless_they_are_given(monkeypatch):
    monkeypatch.setattr(embedding, "COARSE_ABOVE", 20)

    def starts(samples, settings):
        cohort = make_cohort(design_of({"group": ["a"] * samples}), pd.DataFrame(np.arange(samples) ** 2))
        return embedding.cluster(cohort, settings, 0).scores["starts"][0]

    assert [starts(20, Cluster(starts=None)), starts(21, Cluster(starts=None)), starts(21, Cluster(starts=3))] == [
        5,
        2,
        3,
    ]


def test_the_top_branches_are_those_of_scipys_tree():
    tree = linkage(np.random.default_rng(0).normal(size=(30, 2)), "ward")
    nodes = to_tree(tree, rd=True)[1]
    expected = [sorted(nodes[int(branch)].pre_order()) for branch in tree[::-1, :2].ravel()[:9]]
    assert [np.flatnonzero(members).tolist() for members in top_branches(tree, 9).T] == expected


def test_a_dendrogram_of_ties_is_cut_exactly():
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
