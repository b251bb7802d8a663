from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from builders import lattice, motion, random_graph
from morphograph.config.catalogue import MODELS
from morphograph.config.settings import Classify
from morphograph.demo.growth import Habit, grow
from morphograph.features.frames import framed_cloud
from morphograph.io.tables import labelled, read_table
from morphograph.learning.scores import score
from morphograph.learning.splits import random_splits
from morphograph.stats.cohort import Cohort
from running import make_cohort, run, save_config, save_sheet

pytestmark = pytest.mark.deep
NETWORKS = [name for name, model in MODELS.items() if model.neural]


def moved(graph, move):
    return replace(graph, nodes=move(graph.nodes), points=move(graph.points))


def clouds(labels, rng):
    """Straight against wandering stems."""
    made = []
    for label in labels:
        points = grow(np.zeros(2), rng.normal(size=2), Habit(0, 80, 0.01 + label, 0), rng)[0][0][:33]
        made.append(np.column_stack([points[1:] - points.mean(axis=0), np.diff(points, axis=0), np.ones(32)]))
    return np.array(made)


@pytest.mark.parametrize("model", NETWORKS)
def test_networks_learn_and_stay_at_chance_when_shuffled(model):
    from morphograph.learning.neural.training import fit_predict

    rng, labels = np.random.default_rng(0), np.arange(120) % 2
    train, test = clouds(labels, rng), clouds(labels, rng)
    assert (fit_predict(model, train, labels, test, 12, 0).argmax(axis=1) == labels).mean() > 0.8
    shuffled = rng.permutation(labels), rng.permutation(labels)
    assert (fit_predict(model, train, shuffled[0], test, 12, 0).argmax(axis=1) == shuffled[1]).mean() == pytest.approx(
        0.5, abs=0.13
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_square_grid_s_frame_runs_along_its_streets(seed):
    tangents = framed_cloud(moved(lattice(), motion(seed, 2)), 64)[:, 2:4]
    assert np.abs(tangents).max(axis=1) == pytest.approx(1)


def test_a_3d_frame_has_the_longest_axis_first():
    covariance = np.cov(framed_cloud(moved(random_graph(0, 3), motion(0, 3)), 5000)[:, :3].T)
    assert covariance == pytest.approx(np.diag(np.sort(np.diag(covariance))[::-1]), abs=0.5)


@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize("model", NETWORKS)
def test_predictions_ignore_pose_and_branch_direction_and_the_other_test_samples(model, dim):
    from morphograph.learning.neural.training import fit_predict

    points = 19  # so that the parts are unequal
    graphs = [random_graph(seed, dim) for seed in range(12)]
    upright = np.array([framed_cloud(graph, points) for graph in graphs])
    turned = np.array([framed_cloud(moved(graph, motion(k, dim)), points) for k, graph in enumerate(graphs)])
    turned[:, ::2, dim : 2 * dim] *= -1

    def predict(test):
        return fit_predict(model, upright, np.arange(12) % 2, test, 3, 0)

    expected = predict(upright)
    assert np.ptp(expected[:, 0]) > 0.02
    assert predict(turned) == pytest.approx(expected, abs=1e-4)
    assert predict(upright[5:6]) == pytest.approx(expected[5:6], abs=1e-4)


def test_views_keep_to_the_cloud_s_own_points_and_cover_them_all():
    import torch

    from morphograph.learning.neural.views import Views

    torch.manual_seed(0)
    points = torch.rand(3, 18, 5)
    points[..., -1] = torch.arange(3 * 18).reshape(3, 18)  # no pose changes a length, so it can number the points
    views = Views(points, 4)
    shown = torch.cat([view[..., -1].flatten() for view in views.every(points)])
    assert shown.long().bincount().tolist() == [8] * 54

    drawn = views.drawn(points)
    numbers = drawn[..., -1].long()
    assert (numbers // 18).tolist() == [[0] * 5, [1] * 5, [2] * 5]
    assert len(numbers.unique()) == 15
    originals = points.flatten(0, 1)[numbers, :2]
    assert torch.allclose(torch.cdist(drawn[..., :2], drawn[..., :2]), torch.cdist(originals, originals), atol=1e-6)


@pytest.mark.parametrize("model", NETWORKS)
def test_the_smallest_cohort_and_cloud_give_probabilities(model):
    from morphograph.learning.neural.training import fit_predict

    few = np.array([framed_cloud(random_graph(seed), 16) for seed in range(3)])
    assert fit_predict(model, few[:2], np.arange(2), few[2:], 1, 0).sum() == pytest.approx(1)


def test_a_split_predicts_its_test_samples_and_the_one_after_the_last_the_unlabelled():
    from morphograph.learning.neural.split import run_split

    labels, samples = np.arange(122) % 2, np.array([f"s{k:03}" for k in range(122)])
    groups = np.array(["straight", "wandering"])[labels]
    groups[120:] = ""
    cohort = Cohort(
        samples=samples,
        groups=groups,
        subjects=samples,
        values=np.empty((122, 0)),
        features=np.empty(0),
    )
    by_sample = dict(zip(samples, clouds(labels, np.random.default_rng(0)), strict=True))
    settings = Classify(splits=2, epochs=20)

    held_out, unlabelled = run_split(cohort, by_sample, "svarm", 1, settings, 0)
    assert held_out["sample"].tolist() == samples[random_splits(cohort.rows(groups != ""), 2, 0)[1].test].tolist()
    assert unlabelled.empty
    auc = score(labelled(held_out, level="full", feature_set="curves", model="svarm")).classification["auc"][0]
    assert auc == pytest.approx(roc_auc_score(held_out["group"], held_out["score"]))
    assert auc > 0.7

    held_out, unlabelled = run_split(cohort, by_sample, "svarm", 2, settings, 0)
    assert unlabelled["sample"].tolist() == ["s120", "s121"]
    assert unlabelled[["p_straight", "p_wandering"]].sum(axis=1).tolist() == pytest.approx([1, 1])
    assert held_out.empty


def test_networks_share_splits_and_tables_with_the_forest(tmp_path):
    rows = make_cohort(tmp_path, "swc", 5)
    save_sheet(tmp_path, [rows[0] | {"group": ""}, *rows[1:]])
    classify = {"models": ["forest", "morphognn", "svarm"], "splits": 2, "epochs": 2, "points": 32}
    save_config(
        tmp_path,
        {
            "d": {
                "kind": "swc",
                "samples": "samples.tsv",
                "feature_sets": ["boeing"],
                "analyses": ["classify"],
                "classify": classify,
            }
        },
    )
    run(tmp_path)
    for table in ("classification", "predictions"):
        assert read_table(tmp_path / f"results/d/{table}.tsv")["model"].tolist() == classify["models"]
    held_out = tmp_path / "results/d/work/classify/full"
    assert (
        read_table(held_out / "curves/svarm/held_out-0.tsv").query("split == 1")["sample"].tolist()
        == read_table(held_out / "boeing/forest/held_out.tsv").query("split == 1")["sample"].tolist()
    )
