"""`morphograph init`."""

import os
import re
import shutil
from itertools import product

import h5py
import pytest
import yaml

from morphograph import InputError
from morphograph.cli.finding import files_by_kind, files_in
from morphograph.cli.questions import control_first
from morphograph.cli.scaffold import Options, scaffold
from morphograph.io.sheets import read_sheet
from morphograph.plan.project import load_project
from running import COMMAND, call, contents, make_cohort


def init(folder, paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).touch()
    scaffold(folder, Options())
    config = yaml.safe_load((folder / "config.yaml").read_text())
    (dataset,) = load_project(config, [folder / "config.yaml"]).datasets.values()
    return dataset, list(read_sheet(folder / "samples.tsv", ["sample"]).columns)[2:]


@pytest.mark.parametrize(
    ("pattern", "columns", "subjects"),
    [
        ("{g}/{s}/{g}{s}{a}/{c}.swc", ["group", "sex", "subject"], 12),
        ("S1/{g}/{s}/{a}/{c}.swc", ["group", "sex", "subject", "subject_in_group"], 6),
        ("{g}/{g}{s}{a}/layer{c}/1.swc", ["group", "subject", "folder_3"], 12),
        ("{g}/layer{c}/{g}{a}/{s}.swc", ["group", "folder_2", "subject"], 6),
        ("{g}/{s}/{a}{c}.swc", ["group", "sex"], 24),
        ("{g}/{s}{a}{c}.swc", ["group"], 24),
    ],
)
def test_every_folder_level_is_a_column_and_one_is_the_subject(tmp_path, pattern, columns, subjects):
    cells = product(["wt", "ko"], "FM", "123", "12")
    dataset, found = init(tmp_path, [pattern.format(g=g, s=s, a=a, c=c) for g, s, a, c in cells])
    assert (found, dataset.checked.design.count_subjects()) == (columns, subjects)


@pytest.mark.parametrize(
    ("table", "subject"),
    [
        ("Mouse ID,weight\n" + "".join(f"{k},{20.5 + k}\n" for k in range(6)), "mouse_id"),
        ("weight,file\n" + "".join(f"{20.5 + k},{k}{cell}\n" for k in range(6) for cell in "ab"), "subject"),
    ],
    ids=["by subject", "by sample"],
)
def test_the_hints_join_a_table_that_lies_beside_the_files(tmp_path, table, subject):
    (tmp_path / "lab notes.csv").write_text(table)
    (tmp_path / "other.csv").write_text("x,y\nq,r\n")
    (tmp_path / "broken.xlsx").touch()
    init(tmp_path, [f"{'wt' if k < 3 else 'ko'}/0{k}/{k}{cell}.swc" for k in range(6) for cell in "ab"])
    text = re.sub(r"# (metadata|groups):", r"\1:", (tmp_path / "config.yaml").read_text())
    config = yaml.safe_load(text + "    covariates: [weight]\n")
    (dataset,) = load_project(config, [tmp_path / "config.yaml"]).datasets.values()
    design = dataset.checked.design
    assert (design.subject_column, design.count_subjects(), design.compared) == (subject, 6, ("wt", "ko"))
    assert design.covariates[0].values[:3] == (20.5, 20.5, 21.5)


@pytest.mark.parametrize(
    ("groups", "reference"),
    [
        *((f"1xKXA {name}", name) for name in ("3xSaline", "3xsaline", "3XSALINE", "sham_op", "day7Vehicle")),
        ("control_diet saline", "saline"),
        ("drug negative_control positive_control", "negative_control"),
        ("drug saline_7d saline_14d", None),
        ("drug shampoo uncontrolled non-healthy", None),
    ],
)
def test_a_control_is_known_by_a_word_of_its_name(groups, reference):
    assert (control_first(groups.split()) or [None])[0] == reference


def test_an_example_overwrites_nothing(tmp_path):
    (tmp_path / "cells").mkdir()
    (tmp_path / "cells/mice.tsv").write_text("mine")
    assert "is there already" in call(COMMAND, "example", "cells", cwd=tmp_path, succeeds=False)
    assert contents(tmp_path) == {"cells/mice.tsv": b"mine"}


def test_init_tells_traces_from_transforms_and_lists_a_cell_once(tmp_path):
    contents = {"inverse_cell.h5": ["points", "structure"], "s_Composite.h5": ["TransformGroup"], "s_Inverse.h5": []}
    for name, groups in contents.items():
        with h5py.File(tmp_path / name, "w") as file:
            for group in groups:
                file.create_group(group)
    for name in ("a.ASC", "b.traces", "c.asc", "c.swc"):
        (tmp_path / name).touch()
    found = {kind: [path.name for path in paths] for kind, paths in files_by_kind(files_in(tmp_path)).items()}
    assert found == {
        "swc": ["a.ASC", "b.traces", "c.swc", "inverse_cell.h5"],
        "warp": ["s_Composite.h5"],
        "inverse": ["s_Inverse.h5"],
    }


def test_folders_of_one_name_give_datasets_of_different_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for experiment in ("exp1", "exp2"):
        (tmp_path / experiment / "swc").mkdir(parents=True)
    assert [init(tmp_path / name / "swc", ["a.swc"])[0].name for name in ("exp1", "exp2")] == ["exp1_swc", "exp2_swc"]


def test_init_takes_groups_from_subfolders_and_overwrites_nothing(tmp_path):
    for group in ("wild type", "mutant"):
        make_cohort(tmp_path / "my data" / group, "swc", 1)
    assert "6 samples of kind swc in the groups mutant, wild type" in call(COMMAND, "init", "my data", cwd=tmp_path)
    assert "read_graphs" in call(COMMAND, "run", "my data/config.yaml", "-n", cwd=tmp_path)
    assert "Nothing was written" in call(COMMAND, "init", "my data", cwd=tmp_path, succeeds=False)


def test_init_asks_what_it_cannot_know_about_warps(tmp_path):
    for row in make_cohort(tmp_path, "warp", 3):
        (tmp_path / "warps" / row["group"]).mkdir(parents=True, exist_ok=True)
        shutil.copy(tmp_path / row["path"], tmp_path / "warps" / row["group"])
    shutil.copytree(tmp_path / "warps", tmp_path / "silent")
    call(COMMAND, "init", "warps", cwd=tmp_path, input="labels.nii.gz\nlabels.tsv\ncontrol\n")
    assert '["control", "atrophy"]' in (tmp_path / "warps/config.yaml").read_text()
    assert "test_parcels" in call(COMMAND, "run", "warps/config.yaml", "-n", cwd=tmp_path)
    assert "Set `labels`" in call(COMMAND, "init", "silent", cwd=tmp_path, input="")


def test_only_the_systems_folders_are_skipped_and_an_unreadable_one_is_refused(tmp_path, monkeypatch):
    for name in ("__MACOSX", "__pilot"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.swc").touch()
    assert files_in(tmp_path) == [tmp_path / "__pilot/a.swc"]

    def scandir(path, original=os.scandir):
        if path.endswith("__pilot"):
            raise PermissionError(13, "Permission denied", path)
        return original(path)

    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(InputError, match=r"__pilot.*Permission denied"):
        files_in(tmp_path)


def test_init_says_what_it_passed_over(tmp_path):
    for name in ("a.swc", "a.asc", "b.hoc", "c.DAT", "d.xyz", "animals.xlsx"):
        (tmp_path / name).touch()
    lines = [line for line in scaffold(tmp_path, Options()).splitlines() if line.startswith("Passed over")]
    causes = {"a.asc": "another format", "b.hoc": "xyz2swc", "c.DAT": "Neurolucida", "d.xyz": "not that of"}
    assert all(name in line and cause in line for line, (name, cause) in zip(lines, causes.items(), strict=True))


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["a.hoc"], "NEURON hoc"), (["s_1InverseWarp.nii.gz"], "inverse"), (["s_1InverseWarp.nii", "s.nii"], "inverse")],
)
def test_init_says_why_a_folder_has_no_samples(tmp_path, names, cause):
    for name in names:
        (tmp_path / name).touch()
    with pytest.raises(InputError, match=cause):
        scaffold(tmp_path, Options())
