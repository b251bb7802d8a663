import csv
import gzip
import json

import pytest

from morphograph import InputError, measure, read_graph
from morphograph.readers import raw

CELL = "1 1 0 0 0 5 -1\n2 1 0 5 0 5 1\n3 1 0 -5 0 5 1\n4 2 3 4 0 1 1\n5 2 3 4 2.5 1 4\n6 3 -6 0 8 1 1\n7 3 -6 1 8 1 6\n"


def read(tmp_path, text, name="cell.swc", **settings):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_graph(tmp_path / name, **settings)


def test_the_soma_is_one_node_that_stays(tmp_path):
    graph = read(tmp_path, CELL)
    assert (graph.n_nodes, graph.length, graph.info["length_read"]) == (3, 18.5, 28.5)
    assert graph.nodes[graph.root].tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CELL.replace("\n", "\r\n"),
        CELL.replace("\n", "\r"),
        CELL.replace(" ", ","),
        CELL.replace(" ", ", "),
        CELL.replace(" ", ";").replace(".", ","),
        CELL.replace(" ", "\t").replace(".", ","),
        "My cell, traced in 2024\n\nid type x y z r parent\n" + CELL.replace("\n", "\n\n"),
        "".join(reversed(CELL.splitlines(keepends=True))),
        CELL.replace("\n", " 0 0 7 # note\n"),
        CELL.replace(" -1\n", " 0\n").replace(" 5 1\n", " NA 1\n"),
        "# größe in µm\n".encode("latin-1") + CELL.encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    graph = read(tmp_path, text)
    assert (graph.n_nodes, graph.length) == (3, 18.5)


def test_settings(tmp_path):
    assert read(tmp_path, gzip.compress(CELL.encode()), "CELL.SWC.GZ").length == 18.5
    assert read(tmp_path, CELL, neurites=["dendrite"]).length == 11
    assert read(tmp_path, CELL, neurites="axon", voxel_size=(2, 2, 4)).length == 20
    assert (read(tmp_path, CELL, project_xy=True).dim, read(tmp_path, CELL, project_xy=True).length) == (2, 12)


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (CELL + "8 3 1 1 1 1 99\n", {}, "line 8: parent 99"),
        ("# note\n" + CELL + "7 3 1 1 1 1 6\n", {}, "line 9: id 7 is repeated"),
        (CELL + "8 3 1 1 1 1 9\n9 3 2 2 2 1 8\n", {}, "line 9.*cycle"),
        (CELL + "8 3 1 nan 1 1 7\n", {}, "line 8: the y"),
        (CELL + "8 3 1 1\n", {}, "line 8: has 4 values"),
        ("1 3 0 0 0 1 -1\n2 3 0 0 0 1 1\n", {}, "no branch"),
        ("", {}, "no data rows"),
        (CELL.encode("utf-16"), {}, "UTF-8"),
        (CELL, {"neurites": ["apical"]}, "its types are 2, 3"),
        (CELL, {"voxel_size": [1, 1]}, "Give x, y and z"),
    ],
)
def test_bad_files_name_the_line_and_cause(tmp_path, text, settings, message):
    with pytest.raises(InputError, match=rf"cell\.swc.*{message}"):
        read(tmp_path, text, **settings)


def test_pickles_missing_files_and_huge_files_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="write_graphml"):
        read(tmp_path, b"\x80\x04", "graph.pkl")
    with pytest.raises(InputError, match="cannot be opened"):
        read_graph(tmp_path / "absent.swc")
    monkeypatch.setattr(raw, "MAX_MEGABYTES", 1)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read(tmp_path, gzip.compress(b"#" * 2_000_000), "big.swc.gz")


@pytest.mark.parametrize("keyword", ["bending_scale", "alpha", "max_gpa"])
def test_keywords_that_are_not_reading_settings_are_refused(tmp_path, keyword):
    with pytest.raises(InputError, match=f"unknown key '{keyword}'"):
        read(tmp_path, CELL, **{keyword: 0.5})


def test_a_named_kind_reads_any_ending_and_refuses_other_kinds(tmp_path):
    assert read(tmp_path, CELL, "cell.txt", kind="SWC").length == 18.5
    with pytest.raises(InputError, match="of kind swc, not mask"):
        read(tmp_path, CELL, kind="mask")


ROWS = [line.split() for line in CELL.splitlines()]


def table(header, order, separator=",", rows=ROWS):
    return "".join(
        f"{separator.join(row)}\n" for row in [header.split("|"), *([row[k] for k in order] for row in rows)]
    )


@pytest.mark.parametrize(
    "text",
    [
        table("node_id|parent_id|x|y|z|radius|label", [0, 6, 2, 3, 4, 5, 1]),
        table("Parent ID|Z (µm)|Y (µm)|X (µm)|Node ID|Type", [6, 4, 3, 2, 0, 1], ";").replace(".", ","),
        table("|x|y|z|link|rowId|label", [0, 2, 3, 4, 6, 0, 1]).replace(",-1,", ",,"),
        table("x|y|z|parent|n|type|r", [2, 3, 4, 6, 0, 1, 5], "\t").replace("\t-1", "\t"),
        table("# n|parent|type|r|x|y|z", [0, 6, 1, 5, 2, 3, 4], " "),
        table("id|parent|x|y|z|type", [0, 6, 2, 3, 4, 1]).replace(",1\n", ",soma\n").replace(",2\n", ",Axon\n"),
        "# the parent id is last, after x y z\n" + CELL,
        "(my cell)\n" + CELL,
        *(CELL.replace(" -1\n", f" {empty}\n") for empty in ("", "NA", "nan", "None")),
        CELL.replace(" ", "\t").replace("-1\n", "\n"),
    ],
)
def test_named_columns_and_empty_parents(tmp_path, text):
    graph = read(tmp_path, text)
    assert (graph.n_nodes, graph.length, graph.nodes[graph.root].tolist()) == (3, 18.5, [0, 0, 0])


def test_a_diameter_is_halved(tmp_path):
    assert set(read(tmp_path, table("id|type|x|y|z|diameter|parent", range(7))).radii) == {0.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("name|x|y|z|r|type|mother", [0, 2, 3, 4, 5, 1, 6]), "line 1: the header names no id"),
        (CELL + "8 3 1 1 1 1\n", "line 8: has 6 values"),
        (f"{2**60} 1 0 0 0 1 -1\n{2**60 + 1} 3 1 0 0 1 {float(2**60)}\n", "line 2: .*lost its last digits"),
        (f"{2**60} 1 0 0 0 1 -1\n{2**60 + 1} 3 1 0 0 1 {2**60 + 2}\n", f"line 2: parent {2**60 + 2} of"),
    ],
)
def test_ambiguous_columns_and_ids_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_misread_traces(data):
    with (data / "misread_files/index.tsv").open() as index:
        rows = list(csv.DictReader(index, delimiter="\t", quoting=csv.QUOTE_NONE))
    traces = [row for row in rows if row["file"].endswith((".swc", ".csv", ".asc", ".h5", ".traces"))]
    assert len(traces) >= 14
    for row in traces:
        path, settings, right = data / "misread_files" / row["file"], *map(json.loads, (row["settings"], row["right"]))
        if right == "refused":
            with pytest.raises(InputError):
                read_graph(path, **settings)
            continue
        graph = read_graph(path, **settings)
        found = measure(graph, "extended") | {"length": graph.length}
        for name, value in right.items():
            if isinstance(value, list):
                assert value[0] <= found[name] <= value[1]
            else:
                assert found.get(name) == (value and pytest.approx(value, rel=0.02))


def test_real_formats(data):
    with (data / "swc_formats/index.tsv").open() as index:
        for row in csv.DictReader(index, delimiter="\t"):
            if row["expected"] == "should-read":
                length = read_graph(data / "swc_formats" / row["file"]).info["length_read"]
                assert length == pytest.approx(float(row["cable_length"]), abs=1e-3)
            else:
                with pytest.raises(InputError, match=r", line \d+: "):
                    read_graph(data / "swc_formats" / row["file"])
