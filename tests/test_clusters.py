from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from builders import motion
from morphograph.config.settings import Cluster
from morphograph.stats import embedding
from morphograph.stats.cohort import make_cohort
from morphograph.stats.dendrogram import cut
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
