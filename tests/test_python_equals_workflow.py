"""The Python functions against one run of the workflow on the same awkward files."""

import shutil
import warnings

import nibabel
import numpy as np
import pandas as pd
import pytest

import morphograph as mg
from morphograph.io.tables import read_table
from running import make_cohort, run, save_config, save_sheet

pytestmark = [pytest.mark.folders, pytest.mark.xdist_group("python"), pytest.mark.filterwarnings("ignore::UserWarning")]
SEED = 7
DESIGN = {"groups": ["stellate", "polar", "tortuous"], "covariates": ["weight"]}


def awkward_cells(folder):
    """Axons in some cells, a group with longer steps, a copy, an empty file, a flat cell and an unlabelled one."""
    rows, rng = make_cohort(folder, "swc", 12), np.random.default_rng(0)
    for number, row in enumerate(rows):
        points = np.loadtxt(folder / row["path"])
        if number % 3 == 0:
            last_stem = np.flatnonzero(points[:, 6] == 1)[-1]
            points[last_stem:, 1] = 2
        points[:, 2:5] *= 1.6 if row["group"] == "polar" else 1
        points[:, 4] *= number != 4
        np.savetxt(folder / row["path"], points, "%d %d %.3f %.3f %.3f %.3f %d")
        row |= {"animal": f"rat{number // 2}", "weight": round(rng.normal(300, 20), 1)}
    rows[20]["group"] = ""
    shutil.copy(folder / rows[0]["path"], folder / "again.swc")
    (folder / "empty.swc").touch()
    save_sheet(folder, [*rows, *(rows[0] | {"sample": name, "path": f"{name}.swc"} for name in ("again", "empty"))])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    awkward_cells(folder / "cells")
    for name, kind in {"vessels": "mask", "streets": "network", "brains": "warp"}.items():
        make_cohort(folder / name, kind, 3)
    cells = {"kind": "swc", "feature_sets": ["extended", "gromov_wasserstein"], "branch_table": True, **DESIGN}
    cells |= {"classify": {"splits": 3}, "gromov_wasserstein": {"points": 20}}
    atlas = {"labels": "brains/labels.nii.gz", "label_table": "brains/labels.tsv"}
    datasets = {
        "cells": cells,
        "vessels": {"kind": "mask", "feature_sets": ["extended", "boxcount"], "analyses": []},
        "streets": {"kind": "network", "feature_sets": ["extended"], "analyses": []},
        "brains": {"kind": "warp", "groups": ["control", "atrophy"], "permutations": 19, **atlas},
    }
    save_config(folder, {name: own | {"samples": f"{name}/samples.tsv"} for name, own in datasets.items()}, seed=SEED)
    run(folder, "--cores", "1")
    return folder


@pytest.fixture(scope="module")
def cells(folder):
    with warnings.catch_warnings(action="ignore"):
        return mg.measure_all(folder / "cells/samples.tsv"), folder / "cells/samples.tsv"


def assert_equals_file(found, path, only=None, without=()):
    stored = read_table(path)
    stored = stored.query(only) if only else stored
    columns = [name for name in found if name not in without]
    if found.columns[0] == "sample":
        found, stored = (table.sort_values("sample", kind="stable") for table in (found, stored))
    found, stored = (pd.DataFrame(table[columns]).reset_index(drop=True) for table in (found, stored))
    assert len(found)
    found = found.astype(dict.fromkeys(found.select_dtypes("number"), float))
    pd.testing.assert_frame_equal(found, stored, check_dtype=False, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "feature_set"),
    [("cells", "extended"), ("vessels", "extended"), ("vessels", "boxcount"), ("streets", "extended")],
)
def test_features(folder, name, feature_set):
    found = mg.measure_all(folder / name / "samples.tsv", feature_set)
    stored = folder / "results" / name / f"features/full/{feature_set}.tsv"
    assert list(found) == list(read_table(stored).drop(columns="group"))
    assert_equals_file(found, stored)


def test_quality_curves_and_branches(folder, cells):
    results, qc = folder / "results/cells", mg.quality(*cells, **DESIGN)
    assert qc.query("status == 'excluded'")["sample"].tolist() == ["stellate_05", "empty"]
    assert_equals_file(qc[["sample", "status", "reason"]], results / "qc.tsv")
    assert_equals_file(qc.query("status == 'ok'"), results / "qc.tsv", "status == 'ok'")
    assert_equals_file(mg.sholl_curves(cells[1]), results / "sholl.tsv", without=["length_unit"])
    assert_equals_file(mg.branch_table(cells[1]), results / "branches.tsv", without=["length_unit"])


def test_effects_and_distances(folder, cells):
    found = mg.effects(*cells, **DESIGN, seed=SEED)
    assert found["threat"].str.contains("point spacing").any()
    assert_equals_file(found, folder / "results/cells/differences.tsv")
    assert_equals_file(mg.distances(*cells, **DESIGN, seed=SEED), folder / "results/cells/distances.tsv")


def test_clusters(folder, cells):
    results, found = folder / "results/cells", mg.cluster(*cells, **DESIGN, seed=SEED)
    assert_equals_file(found, results / "embedding.tsv", "feature_set == 'extended'", without=["subtype"])
    assert_equals_file(found[["sample", "subtype"]], results / "subtypes.tsv")
    assert_equals_file(found.scores, results / "clustering.tsv", "feature_set == 'extended'")
    by_distance = mg.cluster(mg.gromov_wasserstein(cells[1], points=20, seed=SEED), cells[1], seed=SEED)
    assert_equals_file(by_distance, results / "embedding.tsv", "feature_set == 'gromov_wasserstein'")


def test_classifiers(folder, cells):
    found = mg.classify(*cells, **DESIGN, splits=3, seed=SEED)
    assert found["feature_set"].tolist() == ["extended", "covariates"]
    assert_equals_file(found, folder / "results/cells/classification.tsv")
    for name in ("per_class", "confusion", "held_out", "importances", "families", "predictions"):
        assert_equals_file(getattr(found, name), folder / f"results/cells/{name}.tsv")


@pytest.mark.parametrize("metric", ["wasserstein", "kl", "median_iqr"])
def test_parcel_degrees(folder, metric):
    brains, results = folder / "brains", folder / "results/brains/parcels/15"
    warp = brains / "files/atrophy_02_1Warp.nii.gz"
    profiles = mg.parcel_profiles(warp, brains / "labels.nii.gz", metric, label_table=brains / "labels.tsv")
    with np.load(results / f"values/{metric}.npz") as stored:
        expected = stored["values"][stored["samples"].tolist().index("atrophy_02")]
    assert mg.weighted_degree(profiles, metric) == pytest.approx(expected, rel=1e-6)
    assert_equals_file(profiles.parcels.reset_index(), results / "parcels.tsv")
    assert np.array_equal(profiles.labels.dataobj, nibabel.load(results / "labels.nii.gz").dataobj)
