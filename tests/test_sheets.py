import openpyxl
import pandas as pd
import pytest

from morphograph import InputError
from morphograph.io.files import file_name
from morphograph.io.sheets import read_sheet, sheet_from_frame
from morphograph.io.tables import read_table, write_table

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
        (bytes(range(128, 256)), "is not text"),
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["célula 2", "µm", "Größe–1", "ÀÉÎÕÜ ±½°"])
def test_text_as_excel_saves_it(tmp_path, encoding, name):
    (tmp_path / "s.txt").write_bytes(SHEET.replace("célula 2", name).replace("\n", "\r\n").encode(encoding))
    assert read_sheet(tmp_path / "s.txt", ["sample"]).rows == [ROWS[0], ROWS[1] | {"sample": name}]


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    tab = book.create_sheet("cells")
    for row in (["Our cohort"], [], [None, "Sample", "Body Weight"], [None, "007", 21.5], [], [None, 8, 20]):
        tab.append(row)
    book.save(tmp_path / "s.xlsx")
    sheet = read_sheet(tmp_path / "s.xlsx", ["sample"])
    assert sheet.rows == [{"sample": "007", "body_weight": "21.5"}, {"sample": "8", "body_weight": "20"}]
    assert sheet.lines == [4, 6]
    tab.merge_cells("C4:C6")
    book.save(tmp_path / "s.xlsx")
    assert [row["body_weight"] for row in read_sheet(tmp_path / "s.xlsx", ["sample"]).rows] == ["21.5"] * 2
    book.copy_worksheet(tab)
    book.save(tmp_path / "s.xlsx")
    with pytest.raises(InputError, match="several worksheets"):
        read_sheet(tmp_path / "s.xlsx", ["sample"])
    (tmp_path / "s.xlsx").write_text(SHEET)
    with pytest.raises(InputError, match="not a readable workbook"):
        read_sheet(tmp_path / "s.xlsx", ["sample"])


def test_a_dataframe_reads_like_its_file():
    frame = pd.DataFrame({"Sample": [7, 8], "age": [61.0, None], "dose": [1e-5, -0.5]})
    assert sheet_from_frame(frame).rows == [
        {"sample": "7", "age": "61", "dose": "1e-05"},
        {"sample": "8", "age": "", "dose": "-0.5"},
    ]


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


def test_headings_stay_text(tmp_path):
    write_table(pd.DataFrame({"=1+1": [2]}), tmp_path / "t.tsv")
    assert (tmp_path / "t.tsv").read_text() == "'=1+1\n2\n" and list(read_table(tmp_path / "t.tsv")) == ["=1+1"]
