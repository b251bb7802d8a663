import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from morphograph.config.catalogue import MODELS
from morphograph.config.settings import Classify
from morphograph.demo.growth import Habit, grow
from morphograph.io.tables import labelled, read_table
from morphograph.learning.scores import score
from morphograph.learning.splits import random_splits
from morphograph.stats.cohort import Cohort
from running import make_cohort, run, save_config, save_sheet

pytestmark = pytest.mark.deep


def clouds(labels, rng):
    """Straight against wandering stems."""
    made = []
    for label in labels:
        points = grow(np.zeros(2), rng.normal(size=2), Habit(0, 80, 0.01 + label, 0), rng)[0][0][:33]
        made.append(np.column_stack([points[1:] - points.mean(axis=0), np.diff(points, axis=0), np.ones(32)]))
    return np.array(made)


@pytest.mark.parametrize("model", [name for name, model in MODELS.items() if model.neural])
def test_networks_learn_and_stay_at_chance_when_shuffled(model):
    from morphograph.learning.neural.training import fit_predict

    rng, labels = np.random.default_rng(0), np.arange(120) % 2
    train, test = clouds(labels, rng), clouds(labels, rng)
    assert (fit_predict(model, train, labels, test, 12, 0).argmax(axis=1) == labels).mean() > 0.8
    shuffled = rng.permutation(labels), rng.permutation(labels)
    assert (fit_predict(model, train, shuffled[0], test, 12, 0).argmax(axis=1) == shuffled[1]).mean() == pytest.approx(
        0.5, abs=0.13
    )


def test_svarm_does_not_see_a_branch_s_direction():
    import torch

    from morphograph.learning.neural.svarm import SVarM

    network, points = SVarM(2, 3), torch.randn(4, 10, 5)
    assert torch.allclose(network(points), network(points * torch.tensor([1, 1, -1, -1, 1])))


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
        read_table(held_out / "curves/svarm/held_out-1.tsv")["sample"].tolist()
        == read_table(held_out / "boeing/forest/held_out.tsv").query("split == 1")["sample"].tolist()
    )
