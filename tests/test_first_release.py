"""What the first release (commit 476546b, format 1) stored. Its archives of synthetic data are in format_1/."""

import os
import subprocess
import sys

import numpy as np
import pytest

from builders import random_graph
from morphograph import load_graphs, measure
from morphograph.brain.profiles import load_values
from morphograph.io.tables import read_table
from running import FIRST_RELEASE, ROOT, call, contents, first_release, make_cohort, run, save_config, save_sheet


def test_its_archives_load_whole():
    graphs, expected = load_graphs(ROOT / "tests/format_1/graphs.npz"), random_graph(1, 3, 6, neuron=True)
    assert (graphs["y"].length, graphs["y"].n_edges, graphs["y"].info["unit"]) == (13, 3, "m")
    for field in ("nodes", "edges", "points", "offsets", "radii", "types", "root"):
        assert np.allclose(getattr(graphs["neuron"], field), getattr(expected, field))
    assert measure(graphs["neuron"]) == pytest.approx(measure(expected))
    values = load_values(ROOT / "tests/format_1/values.npz")
    assert {name: own.tolist() for name, own in values.items()} == {"007": [0, 1, 2], "b": [1, 1, 1]}


@pytest.mark.folders
def test_its_results_folders_are_taken_over(tmp_path):
    if subprocess.run(["git", "cat-file", "-e", FIRST_RELEASE], cwd=ROOT, check=False).returncode:
        pytest.skip("the first release is not in this clone's history")
    old = first_release(tmp_path / "old")
    tool = old / "antsRegistration"  # stands in for ANTs: the "image" is a finished warp, which it copies
    tool.write_text(
        f"#!/bin/sh\necho >> {tmp_path}/calls\ncp moving.nii.gz out_1Warp.nii.gz\n: > out_0GenericAffine.mat\n"
    )
    tool.chmod(0o755)
    variables = os.environ | {"PATH": f"{old}{os.pathsep}{os.environ['PATH']}"}
    rows = make_cohort(tmp_path / "brains", "warp", 3)
    save_sheet(tmp_path / "brains", [{"sample": r["sample"], "image": r["path"], "group": r["group"]} for r in rows])
    brains = {
        "kind": "warp",
        "samples": "brains/samples.tsv",
        "template": "brains/labels.nii.gz",
        "parcel_voxels": [200],
    }
    brains |= {"labels": "brains/labels.nii.gz", "label_table": "brains/labels.tsv", "groups": ["control", "atrophy"]}
    eyes = {
        "kind": "mask",
        "source": {"synthetic": {"per_group": 3}},
        "feature_sets": ["boeing"],
        "analyses": ["compare"],
    }
    save_config(tmp_path, {"eyes": eyes | {"reduce": {"resolutions": [0.5], "method": "prune"}}, "brains": brains})
    command = [sys.executable, "-m", "snakemake", "-c2", "-s", old / "Snakefile", "--configfile", "my.yaml"]
    call(*command, cwd=tmp_path, env=variables | {"PYTHONPATH": str(old / "scripts")})
    results = tmp_path / "results"
    features = read_table(results / "eyes/features/full/boeing.tsv")
    mine = ["eyes/figures/mine.svg", "eyes/overlays/mine.png", "eyes/graphs/0.5/mine.swc", "brains/notes.txt"]
    for name in mine:
        (results / name).write_text("mine")
    sheet = read_table(results / "eyes/source/samples.tsv").assign(camera="x")
    save_sheet(results / "eyes/source", sheet.to_dict("records"))
    save_config(tmp_path, {"eyes": eyes, "brains": brains})
    run(tmp_path, env=variables)
    assert (tmp_path / "calls").read_text() == "\n" * 6
    assert set(read_table(results / "eyes/qc.tsv")["camera"]) == {"x"}
    assert read_table(results / "eyes/features/full/boeing.tsv").equals(features)
    run(tmp_path, "--config", "results=fresh", env=variables)
    assert contents(results).keys() - contents(tmp_path / "fresh").keys() == set(mine)
