"""`--sdm conda` from a bare clone, on a host that has only Snakemake."""

import os
import shutil

import nibabel
import numpy as np
import pytest
import yaml

from morphograph import log_jacobian
from morphograph.io.tables import read_table
from running import ROOT, assert_same_tables, call, clone, environment_with, run, save_config

pytestmark = pytest.mark.conda


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conda")
    binaries, variables = environment_with(folder / "host", "snakemake>=9.27")
    if not shutil.which("conda"):
        assert shutil.which("micromamba"), "this test needs conda or micromamba on the PATH"
        call(
            "micromamba",
            "create",
            "--yes",
            "--prefix",
            folder / "conda",
            "--channel",
            "conda-forge",
            "conda",
            cwd=folder,
        )
        variables["PATH"] += f"{os.pathsep}{folder / 'conda/condabin'}"
    checkout = clone(folder / "clone")

    def snakemake(config):
        call(
            binaries / "snakemake",
            "--cores",
            "all",
            "--sdm",
            "conda",
            "--configfile",
            config,
            cwd=checkout,
            env=variables,
        )
        return checkout

    yield snakemake
    shutil.rmtree(folder)


def test_every_kind_gives_the_same_tables(host, tmp_path):
    datasets = yaml.safe_load((ROOT / "config/config.yaml").read_text())["datasets"]
    datasets["streets"] |= {
        "feature_sets": ["invariant", "gromov_wasserstein"],
        "gromov_wasserstein": {"points": 16, "starts": 1},
    }
    datasets["streets"] |= {"classify": {"balance": "smote"}}
    datasets["brains"] |= {"communities": {}}
    results = host(save_config(tmp_path, datasets)) / "results"
    run(tmp_path)
    # t-SNE amplifies the last-digit differences between two builds of a library.
    assert_same_tables(tmp_path / "results", results, rtol=1e-5, skip=("embedding.tsv", "clustering.tsv"))


def test_networks_run_in_their_own_environment(host, tmp_path):
    settings = {
        "feature_sets": ["boeing"],
        "analyses": ["classify"],
        "classify": {"models": ["svarm"], "splits": 1, "epochs": 2},
    }
    checkout = host(
        save_config(tmp_path, {"deep": {"kind": "swc", "source": {"synthetic": {"per_group": 4}}, **settings}})
    )
    assert read_table(checkout / "results/deep/classification.tsv")["model"].tolist() == ["svarm"]


def test_box_counting_runs_in_its_own_environment(host, tmp_path):
    settings = {"kind": "mask", "source": {"synthetic": {"per_group": 3}}, "feature_sets": ["boxcount"], "analyses": []}
    checkout = host(save_config(tmp_path, {"boxes": settings}))
    assert read_table(checkout / "results/boxes/features/full/boxcount.tsv")["box_dimension"].between(1, 2).all()


def test_images_are_registered_and_composites_read(host, tmp_path, data):
    cohort, template = data / "oasis1_ageing", data / "template/T1w_3mm.nii.gz"
    sheet = read_table(cohort / "samples.tsv").query("group != 'rescan'").groupby("group").tail(3).set_index("sample")
    sheet.assign(image=[cohort / name for name in sheet["image"]]).drop(columns=["path", "affine"]).to_csv(
        tmp_path / "images.csv"
    )
    settings = {
        "kind": "warp",
        "samples": "images.csv",
        "template": str(template),
        "groups": ["young", "older"],
        "include_affine": True,
    }
    settings |= {"labels": str(data / "template/labels_3mm.nii.gz"), "label_table": str(data / "template/labels.tsv")}
    checkout = host(save_config(tmp_path, {"images": settings}))
    made = checkout / "results/images/registered"
    ventricles = np.isin(nibabel.load(settings["labels"]).get_fdata(), [41, 92])
    maps = {
        name: log_jacobian(made / f"{name}_1Warp.nii.gz", affine=made / f"{name}_0GenericAffine.mat").get_fdata()
        for name in sheet.index
    }
    volumes = [np.exp(values[ventricles]).sum() for values in maps.values()]
    assert np.corrcoef(volumes, sheet["manual_lateral_ventricles_ml"])[0, 1] > 0.95
    name, tool = sheet.index[0], next(checkout.glob(".snakemake/conda/*/bin/CompositeTransformUtil"))
    call(
        tool, "--assemble", "both.h5", made / f"{name}_0GenericAffine.mat", made / f"{name}_1Warp.nii.gz", cwd=tmp_path
    )
    assert np.allclose(
        log_jacobian(tmp_path / "both.h5").get_fdata(),
        log_jacobian(made / f"{name}_1Warp.nii.gz").get_fdata(),
        atol=1e-5,
    )
