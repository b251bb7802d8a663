"""The workflow from files to report, on synthetic cohorts."""

import os
import signal
import subprocess
import time

import nibabel
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from PIL import Image
from scipy import stats

import reference
from morphograph import log_jacobian, read_graph
from morphograph.demo.brains import LESION_CENTRE, LESION_RADIUS
from morphograph.io.tables import read_table
from running import COMMAND, assert_same_tables, make_cohort, run, save_config, save_sheet, stamps

HOSTILE = "<b>=1+1 $x_{a}$</script>"
QUICK = {"classify": {"splits": 3}, "cluster": {"starts": 2}}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One run of both tracks, in a folder with a space and an accent."""
    folder = tmp_path_factory.mktemp("run") / "étude 1"
    rows = make_cohort(folder / "cells", "swc", 8)
    rows[0]["sample"], rows[1]["sample"], rows[2]["sample"], rows[9]["group"] = HOSTILE, "007", "NA", ""
    for row in rows:
        row["group"] = HOSTILE if row["group"] == "polar" else row["group"]
    (folder / "cells/{empty}.swc").touch()
    save_sheet(folder / "cells", [*rows, {"sample": "broken", "path": "{empty}.swc", "group": "stellate"}])
    make_cohort(folder / "brains", "warp", 8)
    cells = {"kind": "swc", "samples": "cells/samples.tsv", "branch_table": True, **QUICK}
    cells |= {
        "feature_sets": ["invariant", "extended", "gromov_wasserstein"],
        "gromov_wasserstein": {"points": 20, "starts": 1},
    }
    brains = {
        "kind": "warp",
        "samples": "brains/samples.tsv",
        "labels": "brains/labels.nii.gz",
        "label_table": "brains/labels.tsv",
    }
    brains |= {
        "groups": ["control", "atrophy"],
        "parcel_voxels": [10],
        "thresholds": {"nearest": [50]},
        "communities": {},
        "permutations": 200,
    }
    save_config(folder, {"my cells": cells, "brains": brains}, results="résultats 1")
    return folder, run(folder)


@pytest.mark.xdist_group("study")
def test_graph_tables_hold_the_right_numbers(study):
    folder, console = study
    results = folder / "résultats 1/my cells"
    qc, features = (
        read_table(results / name).set_index("sample") for name in ("qc.tsv", "features/full/invariant.tsv")
    )
    assert qc["status"].value_counts().to_dict() == {"ok": 24, "excluded": 1}
    assert "no data rows" in qc["reason"]["broken"] and "Excluded broken" in console and "report.html" in console
    expected = reference.network_features(read_graph(folder / "cells/files/stellate_02.swc"))
    assert features.loc["007", list(expected)].to_dict() == pytest.approx(expected, rel=1e-5)
    assert read_table(results / "branches.tsv").groupby("sample")["length"].sum()["NA"] == pytest.approx(
        qc["length_kept"]["NA"]
    )
    differences = (
        read_table(results / "differences.tsv").set_index(["feature_set", "group_a", "group_b", "feature"]).sort_index()
    )
    circuity = features["circuity"][features["group"] != ""]
    scaled = ((circuity - circuity.min()) / np.ptp(circuity)).groupby(features["group"])
    row = differences.loc["invariant", "stellate", "tortuous", "circuity"]
    assert row["wasserstein"] == pytest.approx(
        stats.wasserstein_distance(scaled.get_group("stellate"), scaled.get_group("tortuous"))
    )
    assert row["q"] < 0.05 and row["hedges_g"] > 2
    assert read_table(results / "classification.tsv")["accuracy"].min() > 0.6
    assert read_table(results / "predictions.tsv")["predicted"].tolist() == ["tortuous"] * 2
    assert len(read_table(results / "clustering.tsv")) == 6


@pytest.mark.xdist_group("study")
def test_the_planted_lesion_is_recovered(study):
    results = study[0] / "résultats 1/brains/parcels/10"
    for measure in ("mean", "wasserstein", "reference"):
        tests = read_table(results / f"tests/{measure}.tsv")
        away = np.linalg.norm(tests[["x", "y", "z"]] - LESION_CENTRE, axis=1)
        core = tests[away < 0.6 * LESION_RADIUS]
        assert len(core) and (core["q"] < 0.05).all() and (core["hedges_g"] < 0).all()
        assert (away[tests["q"] < 0.05] < 2.5 * LESION_RADIUS).mean() > 0.8
    first = np.asarray(nibabel.load(results / "labels.nii.gz").dataobj) == 1
    means = [
        [log_jacobian(path).get_fdata()[first].mean() for path in (study[0] / "brains/files").glob(f"{group}*")]
        for group in ("atrophy", "control")
    ]
    t = stats.ttest_ind(*means, equal_var=False).statistic
    assert read_table(results / "tests/mean.tsv")["t"][0] == pytest.approx(t, rel=1e-4)
    assert nibabel.load(results / "maps/mean_t.nii.gz").get_fdata()[first] == pytest.approx(t, rel=1e-4)
    assert len(list((results / "communities").glob("*.gz"))) == 4 and (results / "tests/kl_k50.tsv").exists()


@pytest.mark.xdist_group("study")
def test_nothing_reruns_and_figures_reach_snakemake_s_report(study):
    assert "Nothing to be done" in run(study[0])
    run(study[0], "--report", "all.html")
    assert "gallery.svg" in (study[0] / "all.html").read_text()


def test_masks_reduction_objects_and_a_single_sample(tmp_path):
    make_cohort(tmp_path / "eyes", "mask")
    make_cohort(tmp_path / "town", "network", 1)
    (tmp_path / "town/one.csv").write_text("sample,path\nonly,files/grid_01.graphml\n")
    field = np.zeros((60, 200), bool)
    for k in range(4):
        field[10 : 30 + 5 * k, 20 + 40 * k : 23 + 40 * k] = True
    Image.fromarray(field).save(tmp_path / "field.png")
    (tmp_path / "fields.csv").write_text("sample,path,slide\nf1,field.png,A\nf2,field.png,B\n")
    eyes = {"kind": "mask", "samples": "eyes/samples.tsv", "feature_sets": ["summary17"], "analyses": ["classify"]}
    eyes |= {"reduce": {"resolutions": [0.5]}, "classify": {"models": ["svm"], "paper_grid": True}}
    fields = {"kind": "mask", "samples": "fields.csv", "objects": "each", "feature_sets": ["invariant"]}
    save_config(tmp_path, {"eyes": eyes, "town": {"kind": "network", "samples": "town/one.csv"}, "fields": fields})
    run(tmp_path)
    reduction = read_table(tmp_path / "results/eyes/reduction.tsv").set_index(["sample", "level"])
    exported = read_graph(tmp_path / "results/eyes/graphs/0.5/healthy_01.graphml")
    assert exported.length == pytest.approx(reduction["length"]["healthy_01", "0.5"])
    assert (
        read_table(tmp_path / "results/eyes/features/0.5/summary17.tsv")["n_nodes"].tolist()
        == reduction["n_nodes"][:, "0.5"].tolist()
    )
    assert read_table(tmp_path / "results/eyes/classification.tsv")["level"].tolist() == ["full", "trimmed", "0.5"]
    assert len(list((tmp_path / "results/eyes/overlays").glob("*.png"))) == 8
    assert len(read_table(tmp_path / "results/town/features/full/extended.tsv")) == 1
    objects = read_table(tmp_path / "results/fields/qc.tsv")
    assert objects["sample"].tolist()[:2] == ["f1#1", "f1#2"] and objects["slide"].tolist() == list("AAAABBBB")


@pytest.fixture
def cells(tmp_path):
    rows = make_cohort(tmp_path, "swc")
    save_config(
        tmp_path,
        {"d": {"kind": "swc", "samples": "samples.tsv", "feature_sets": ["boeing"], "analyses": ["compare"]}},
        batch_size=6,
    )
    return rows


def test_only_what_changed_is_recomputed(tmp_path, cells):
    def rerun_batches():
        before = stamps(tmp_path, "results/d/work/graphs/full/*")
        run(tmp_path, "results/d/distances.tsv")
        return sum(
            before.get(path) != stamp for path, stamp in stamps(tmp_path, "results/d/work/graphs/full/*").items()
        )

    save_sheet(tmp_path, cells[1:])
    assert rerun_batches() >= 2
    save_sheet(tmp_path, cells)
    assert rerun_batches() in (1, 2)
    save_sheet(tmp_path, [row | {"group": row["group"].replace("polar", "other")} for row in cells])
    assert rerun_batches() == 0
    assert "other" in read_table(tmp_path / "results/d/distances.tsv")["group_a"].tolist()
    replaced = tmp_path / cells[0]["path"]
    replaced.write_text("1 1 0 0 0 1 -1\n2 3 2 3 6 1 1\n")
    os.utime(replaced, (1e9, 1e9))
    assert rerun_batches() == 1
    assert read_table(tmp_path / "results/d/qc.tsv").set_index("sample")["length_kept"][cells[0]["sample"]] == 7


def test_a_killed_run_resumes_to_the_tables_of_any_other_order_batch_size_and_core_count(tmp_path, cells):
    process = subprocess.Popen(
        [COMMAND, "run", "my.yaml"], cwd=tmp_path, start_new_session=True, stderr=subprocess.DEVNULL
    )
    while not list(tmp_path.glob("results/d/logs/measure_graphs/*/*/*")) and process.poll() is None:
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL
    run(tmp_path)
    save_sheet(tmp_path, cells[::-1])
    run(
        tmp_path,
        "other/d/distances.tsv",
        "other/d/differences.tsv",
        "--cores",
        "1",
        "--config",
        "results=other",
        "batch_size=100",
    )
    assert_same_tables(tmp_path / "results", tmp_path / "other")


def test_mistakes_stop_the_run_without_a_traceback(tmp_path, cells):
    for row in cells[:2]:
        (tmp_path / row["path"]).write_text("nothing")
    console = run(tmp_path, succeeds=False)
    assert "2 of 12 samples would be excluded" in console and "Traceback" not in console
    save_config(tmp_path, {"d": {"kind": "swc", "samples": "gone.tsv", "subjct": "x"}})
    console = run(tmp_path, succeeds=False)
    assert "'subject'?" in console and "gone.tsv" in console and "Traceback" not in console
    assert 'File "' not in run(tmp_path, "--dry-run", succeeds=False)


def test_a_table_from_another_tool_with_the_lab_s_workbook(tmp_path):
    rng, animals = np.random.default_rng(0), [f"{k:03}" for k in range(12)]
    about = pd.DataFrame({"Mouse ID": range(12), "Dose": ["none", "high"] * 6, "Age": rng.uniform(8, 20, 12).round(1)})
    pd.concat([about, about[:1].assign(**{"Mouse ID": 99})]).to_excel(tmp_path / "mice.xlsx", index=False)
    cells = pd.DataFrame({"Sample": range(120), "mouse_id": np.repeat(animals, 10), "Layer": ["L2", "L5"] * 60})
    cells["Total Length"] = (
        rng.normal(100, 5, 120) + np.repeat(30 * (about["Dose"] == "high") + about["Age"], 10).to_numpy()
    )
    cells["=Tips"] = rng.normal(20, 2, 120)
    cells.to_csv(tmp_path / "cells.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    settings = {"kind": "table", "table": "cells.csv", "metadata": {"table": "mice.xlsx", "key": "Mouse ID"}}
    settings |= {"group": "dose", "groups": ["none", "high"], "covariates": ["age"], "where": {"layer": "L2"}}
    save_config(tmp_path, {"d": settings | {"features": {"primary": ["total length"]}, **QUICK}})
    console = " ".join(run(tmp_path).split())
    results = tmp_path / "results/d"
    kept = cells[cells["Layer"] == "L2"].groupby("mouse_id")["Total Length"].mean().to_numpy()
    expected = sm.OLS(kept, sm.add_constant(np.column_stack([about["Dose"] == "high", about["Age"]]))).fit().params[1]
    row = read_table(results / "differences.tsv").set_index("feature").loc["Total Length"]
    assert row[["contrast", "estimate", "n_a", "n_b"]].tolist() == ["high - none", pytest.approx(expected), 6, 6]
    subjects = read_table(results / "subjects/full/table.tsv")
    assert list(subjects) == ["subject", "group", "n", "Total Length", "=Tips"] and set(subjects["n"]) == {5}
    assert subjects["Total Length"].to_numpy() == pytest.approx(kept)
    scores = read_table(results / "classification.tsv").set_index("feature_set")["auc"]
    assert scores["table"] > 0.9 and 0 <= scores["covariates"] < scores["table"]
    for words in (
        "'mouse_id' was taken for it",
        "of mice.xlsx: 99",
        "Named in advance: high samples have",
        "The covariates alone",
    ):
        assert words in console


def test_three_animals_a_group_are_told_what_md_cannot_do(tmp_path):
    rows = make_cohort(tmp_path, "swc", 12)[:24]
    save_sheet(tmp_path, [row | {"Animal": f"rat{k // 4}"} for k, row in enumerate(rows)])
    save_config(tmp_path, {"d": {"kind": "swc", "samples": "samples.tsv", "analyses": ["compare"]}})
    console = " ".join(run(tmp_path).split())
    assert "cannot reach p < 0.05" in console and "not shown to differ" not in console
    assert "tortuous differs from stellate" in console and "3 and 3 animals" in console
    assert (
        "moderated variances" in console and "weighted Bonferroni" in (tmp_path / "results/d/report.html").read_text()
    )
