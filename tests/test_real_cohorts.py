"""Whole runs on real cohorts, held to floors a little under the figures in docs/validation.md."""

import pandas as pd
import pytest

from morphograph.io.tables import read_table
from running import run, save_config

pytestmark = pytest.mark.real


def test_streets_and_retinas_are_classified(tmp_path, data):
    kinds = {"streets_100": "network", "retina_hrf": "mask"}
    save_config(
        tmp_path, {name: {"kind": kind, "samples": str(data / name / "samples.tsv")} for name, kind in kinds.items()}
    )
    run(tmp_path)
    streets, retinas = (
        read_table(tmp_path / "results" / name / "classification.tsv").set_index("model")["accuracy"] for name in kinds
    )
    assert streets["forest"] > 0.68 and streets["auto"] > 0.75 and retinas["auto"] > 0.93


def test_astrocytes_give_the_same_features_from_swc_and_graphml(tmp_path, data):
    kinds = {"astrocyte_accumbens": "swc", "astrocyte_graphs": "network"}
    save_config(
        tmp_path,
        {
            name: {"kind": kind, "samples": str(data / name / "samples.tsv"), "analyses": []}
            for name, kind in kinds.items()
        },
    )
    run(tmp_path)
    for name in ("invariant", "extended"):
        tables = [read_table(tmp_path / "results" / cohort / f"features/full/{name}.tsv") for cohort in kinds]
        # The two sheets spell one region's prefix differently.
        tables = [table.set_index(table.pop("sample").str.replace("vm_", "m_")).sort_index() for table in tables]
        # Networks get no Sholl curves unless they are asked for.
        summaries = ["sholl_peak", "sholl_peak_radius", "sholl_area"]
        tables = [table.drop(columns=summaries, errors="ignore") for table in tables]
        pd.testing.assert_frame_equal(*tables, rtol=1e-6, atol=1e-7)


def test_dementia_enlarges_the_ventricles(tmp_path, data):
    settings = {"kind": "warp", "samples": str(data / "oasis1_dementia/samples.tsv"), "groups": ["young", "dementia"]}
    save_config(
        tmp_path,
        {
            "oasis": settings
            | {"labels": str(data / "template/labels_1mm.nii.gz"), "label_table": str(data / "template/labels.tsv")}
        },
    )
    run(tmp_path)
    ventricles = read_table(tmp_path / "results/oasis/regions.tsv").query(
        "measure == 'mean' and region.str.startswith('Lateral Ventricle')"
    )
    assert ventricles["higher"].sum() > 0.8 * ventricles["parcels"].sum() > 0
    volumes = read_table(tmp_path / "results/oasis/region_tests.tsv").query("measure == 'mean'").set_index("region")
    volumes = volumes.loc[["Lateral Ventricle (L)", "Lateral Ventricle (R)"]]
    assert (volumes["p_study"] < 0.05).all() and (volumes["percent_low"] > 100).all()
