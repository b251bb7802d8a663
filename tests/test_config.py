import dataclasses

import pytest
import yaml

from morphograph import InputError, read_graph
from morphograph.config.fields import schema_of
from morphograph.config.files import check_config_file
from morphograph.config.schema import mistakes, tidy
from morphograph.config.settings import Config
from morphograph.plan import graphs
from morphograph.plan.project import load_project
from planning import SHEET, load
from running import ROOT


def test_defaults_and_forgiving_values(tmp_path):
    dataset = load(tmp_path, kind="SWC", group="Group", max_gap="1e-6", feature_sets="Invariant", reduce=None)
    assert (dataset.settings.reading.max_gap, dataset.settings.measuring.feature_sets) == (1e-6, ("invariant",))
    assert dataset.levels == ["full", "trimmed", "0.8", "0.6", "0.4"]
    with pytest.raises(dataclasses.FrozenInstanceError):
        dataset.settings.reading.max_gap = 1


def test_all_mistakes_are_listed_at_once(tmp_path):
    sheet = SHEET + "007\tgone.swc\tna\nx\ts.tsv\t\n\tb.swc\t\n"
    with pytest.raises(InputError) as caught:
        load(
            tmp_path,
            sheet,
            voxelsize=[1, 1],
            closing=2,
            feature_sets=["extnded"],
            reduce={"resolutions": [1.2], "theta_tag": 2},
        )
    expected = [
        "'voxel_size'?",
        "applies to kind mask",
        "'extended'?",
        "resolutions.0",
        "theta_tag",
        "also on line 2",
        "gone.swc",
        "only in case",
        "no name",
    ]
    assert [part for part in expected if part not in str(caught.value)] == []


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"datasets": []},
        {"datasets": {"a": 3}},
        {"datasets": {"../a": {"kind": "swc"}}},
        {"kind": "swc"},
        {"datasets": {"a": {"kind": ["swc"]}}},
    ],
)
def test_malformed_configs_are_input_errors(settings):
    with pytest.raises(InputError, match="Please correct"):
        load_project(settings)


def test_a_network_without_pytorch_is_refused_up_front(tmp_path, monkeypatch):
    monkeypatch.setattr(graphs, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"needs PyTorch.*\[deep\]"):
        load(tmp_path, classify={"models": ["svarm"]})


@pytest.mark.parametrize("keyword", ["bending_scale", "alpha", "subject"])
def test_a_python_call_refuses_settings_that_it_would_ignore(tmp_path, keyword):
    with pytest.raises(InputError, match=f"unknown key '{keyword}'"):
        read_graph(tmp_path / "a.swc", **{keyword: 0.5})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"datasets:\n  a: {kind: swc}\n  b: {kind: swc}\n  a: {kind: mask}\n", "line 4: the key 'a' is given twice"),
        (b"datasets:\n  a:\n    closing: 1\n    closing: 2\n", "'closing' is given twice, first on line 3"),
        ("datasets:\n  # célula\n".encode("cp1252"), "line 2: is not UTF-8"),
        ("datasets: {}".encode("utf-16"), "is not UTF-8"),
        (b'datasets:\n  a:\n    samples: "C:\\Users\\me\\s.tsv"\n', "line 3: has a backslash"),
        (b"datasets:\n\ta: 1\n", "not tabs"),
        (b"", "holds no settings"),
    ],
)
def test_config_files_that_yaml_cannot_read_whole(tmp_path, content, message):
    (tmp_path / "c.yaml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        check_config_file(tmp_path / "c.yaml")


def test_a_windows_path_that_happens_to_be_valid_yaml(tmp_path):
    with pytest.raises(InputError, match="took a backslash"):
        load(tmp_path, samples=yaml.safe_load(r'"C:\temp\new.tsv"'))


@pytest.mark.parametrize("path", sorted((ROOT / "config").glob("*.yaml")), ids=lambda path: path.name)
def test_example_configs_fit_the_schema(path):
    check_config_file(path)
    assert list(mistakes(tidy(yaml.safe_load(path.read_text()), schema_of(Config)), schema_of(Config))) == []


def test_the_schema_file_is_what_the_settings_give():
    assert yaml.safe_load((ROOT / "resources/config.schema.yaml").read_text()) == schema_of(Config), "run make format"
