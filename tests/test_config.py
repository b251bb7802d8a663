import subprocess
import sys

import pandas as pd
import pytest

from morphograph import InputError
from morphograph.io.files import file_name
from morphograph.io.sheets import read_sheet
from morphograph.io.tables import read_table, write_table
from morphograph.plan import config
from morphograph.plan.batches import Member, make_batches
from morphograph.plan.config import load_project
from morphograph.plan.fingerprint import _needs, code_of
from morphograph.study.quality import assess

SHEET = "sample\tpath\tgroup\n007\ta.swc\tNA\ncélula 2\tb.swc\twild type\n"
ROWS = [
    {"sample": "007", "path": "a.swc", "group": "NA"},
    {"sample": "célula 2", "path": "b.swc", "group": "wild type"},
]


@pytest.mark.parametrize(
    "text",
    [
        SHEET,
        "\ufeff" + SHEET.replace("\n", "\r\n"),
        SHEET.replace("\n", "\r"),
        SHEET.replace("\t", ";"),
        SHEET.replace("wild type", "wild\xa0type\u200b").replace("é", "e\u0301"),
        "sep=,\n" + SHEET.replace("\t", " , "),
        SHEET.replace("sample\tpath\tgroup", " Sample\tPATH \tGroup\t\t"),
        "Our cohort, 2026\t\t\n\n" + SHEET.replace("\n", "\n\t\t\n\n") + "# the end\n",
        '"' + SHEET.replace("\t", '","').replace("\n", '"\n"')[:-1],
    ],
)
def test_sheets_as_people_save_them(tmp_path, text):
    (tmp_path / "s.csv").write_bytes(text.encode())
    assert read_sheet(tmp_path / "s.csv", ["sample", "path"]).rows == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SHEET.encode("cp1252"), "line 3: is not UTF-8"),
        (b"name,file\na,b\n", "no header with the columns sample and path"),
        (b"sample,path,Path\n", "repeats path"),
        (b"sample,path\na,b,c\n", "line 2: has more cells"),
        (b'sample\tpath\tnote\na\tb\t"x\nc\td\ty\n', "line 2: .*quote"),
        (b'sample,path,note\na,b,"x\nc,d,y\n', "line 2: .*quote"),
        (b"sample,path\n", "no rows"),
    ],
)
def test_bad_sheets(tmp_path, content, message):
    (tmp_path / "s.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_sheet(tmp_path / "s.csv", ["sample", "path"])


def load(folder, sheet=SHEET, **settings):
    for name in ("a.swc", "b.swc"):
        (folder / name).touch()
    (folder / "s.tsv").write_text(sheet)
    return load_project(
        {"datasets": {"d": {"kind": "swc", "samples": "s.tsv", **settings}}}, [folder / "config.yaml"]
    ).datasets["d"]


def test_defaults_and_forgiving_values(tmp_path):
    dataset = load(tmp_path, kind="SWC", group="Group", max_gap="1e-6", feature_sets="Invariant", reduce=None)
    assert dataset.pick("max_gap", "feature_sets") == {"max_gap": 1e-6, "feature_sets": ["invariant"]}
    assert (dataset.levels, dataset.classifiers) == (
        ["full", "trimmed", "0.8", "0.6", "0.4"],
        [("invariant", "forest")],
    )
    assert load(tmp_path, "sample,path\na,a.swc\n").analyses == ["cluster"]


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
    monkeypatch.setattr(config, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"needs PyTorch.*\[deep\]"):
        load(tmp_path, classify={"models": ["svarm"]})


@pytest.mark.parametrize(
    ("column", "groups", "message"),
    [
        ("1 5 2 7 3 n/a 4 9", "aaaabbbb", "missing for s5"),
        ("1 5 2 7 3 old 4 9", "aaaabbbb", "mixes numbers with text"),
        ("1 5 2 7 3.5 8 4.066 9", "aaaabbbｂ", "differ only in case or form"),
        ("x x x x y y y y", "aaaabbbb", "confounded"),
        ("3 3 3 3 3 3 3 3", "aaaabbbb", "constant"),
        ("x x x y x x x x", "aaaabbbb", "single subject"),
        ("1 5 2 7 3 8 4 9", "aaaaaabb", "under the three"),
        ("1 5 2 7 3 8 4 9", "aaaacccc", "no row has the group 'b'"),
    ],
)
def test_warp_designs_are_checked_up_front(tmp_path, column, groups, message):
    rows = [f"s{k},a.swc,{group},{value}" for k, (group, value) in enumerate(zip(groups, column.split(), strict=True))]
    with pytest.raises(InputError, match=message):
        load(
            tmp_path,
            "\n".join(["sample,path,group,Age", *rows]),
            kind="warp",
            labels="a.swc",
            groups=["a", "b"],
            covariates=["age"],
        )


def test_one_more_sample_changes_one_batch():
    members = [Member({"sample": f"s{k}", "path": f"{k}.swc"}, f"{k}.swc", 1000, "") for k in range(2697)]
    before, after = (make_batches(some, "swc", 500) for some in (members[1:], members[::-1]))
    assert max(len(batch.members) for batch in after.values()) <= 500
    assert sum(batch != before.get(name) for name, batch in after.items()) == 1


def test_a_rule_s_hash_covers_the_code_that_it_reaches():
    from morphograph.io.files import PACKAGE

    assert PACKAGE / "readers/swc.py" in _needs(PACKAGE / "readers/__init__.py")
    assert PACKAGE / "brain/kernels.py" in _needs(PACKAGE / "brain/degree.py")
    assert code_of("read_graphs") != code_of("classify")


def test_planning_needs_no_scientific_library():
    code = (
        "import sys, morphograph.project.config, morphograph.cli; sys.exit(bool({'numpy', 'pandas'} & "
        "set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def quality(tmp_path, excluded, flat=()):
    dataset = load(tmp_path, "sample,path,group\n" + "".join(f"s{k:02},a.swc,{'ab'[k > 0]}\n" for k in range(20)))
    good = {"status": "ok", "reason": "", "n_nodes": 2, "n_edges": 1, "checksum": "same"}
    records = [
        {
            "sample": f"s{k:02}",
            "source": f"s{k:02}",
            **({"status": "excluded", "reason": "bad"} if k in excluded else good | {"dim": 3 - (k in flat)}),
        }
        for k in range(20)
    ]
    return assess(records, dataset.sheet, dataset.settings)


def test_exclusions_go_on_up_to_a_tenth_and_never_take_a_group(tmp_path):
    qc, design = quality(tmp_path, [3], flat=[4])
    assert len(design) == 18 and "project_xy" in qc["reason"][4] and qc["duplicate_of"][1] == "s00"
    with pytest.raises(InputError, match="3 of 20"):
        quality(tmp_path, [1, 2, 3])
    with pytest.raises(InputError, match="group a"):
        quality(tmp_path, [0])


def test_names_stay_text_in_tables_and_paths(tmp_path):
    names = ["007", "NA", "=1+1", "@x", "-cmd|x", "'=1", "+/+", "-/-", "<b>=1+1", 'a "b"\tc', "../x", "é", "è"]
    write_table(pd.DataFrame({"sample": names, "x": float("nan")}), tmp_path / "t.tsv")
    assert read_table(tmp_path / "t.tsv")["sample"].tolist() == names
    assert (tmp_path / "t.tsv").read_text().splitlines()[3:9] == [
        "'=1+1\t",
        "'@x\t",
        "'-cmd|x\t",
        "''=1\t",
        "+/+\t",
        "-/-\t",
    ]
    assert len({file_name(name) for name in names}) == len(names)
    assert not any("/" in file_name(name) or file_name(name).startswith(".") for name in names)
