"""What the numbers of a label volume mean."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from morphograph.errors import InputError, StrPath, reading, suggest
from morphograph.io.files import RESOURCES
from morphograph.io.sheets import ENCODINGS, MAX_MEGABYTES, Row, Sheet, column_name, number, read_sheet
from morphograph.study.label_names import LEFT, RIGHT, Sided, compartment_of, side_in, side_of_cell, split_sides


class Label(NamedTuple):
    """A region's name, and the larger part of the brain that it belongs to.

    `side` is "left", "right" or "". `structure` is the name without it, which a region shares with its counterpart.
    """

    name: str
    compartment: str
    side: str = ""
    structure: str = ""


# FreeSurfer's Destrieux and white-matter parcellations, known by their ranges alone.
_RANGES = {
    range(3000, 5003): Label("White matter", "white_matter"),
    range(11100, 11176): Label("Left cortex", "left_cortex", LEFT),
    range(12100, 12176): Label("Right cortex", "right_cortex", RIGHT),
}
_SIDE_COLUMNS = ("hemisphere", "hemi", "side")
_LOOKUP_ENDINGS = (".txt", ".lut", ".ctab", ".label")
# A line of a lookup table: as ITK-SNAP, FSLeyes and MRIcron write it, and FreeSurfer's with or without its colour.
_LOOKUP_LINES = (
    re.compile(r'(?P<index>\d+)(\s+[\d.]+){6}\s+"(?P<name>.*)"'),
    re.compile(r"(?P<index>\d+)(\s+[\d.]+){3}\s+(?P<name>[^\t]*[^\W\d][^\t]*)"),
    re.compile(r"(?P<index>\d+)\s+(?P<name>\S*_\S*)\s+\d+"),
    re.compile(r"(?P<index>\d+)\s+(?P<name>[^\t]*?[^\W\d][^\t]*?)((\s+\d+){3,4}|\t\d+)?(\s+#.*)?"),
)


def read_labels(path: StrPath | None) -> dict[int, Label]:
    """The user's table, or FreeSurfer and SynthSeg numbering when there is none."""
    source = path or RESOURCES / "freesurfer_labels.tsv"
    sheet = _lookup_table(source) or read_sheet(source, ("index", "name"))
    if "compartment" not in sheet.columns and (near := get_close_matches("compartment", sheet.columns, cutoff=0.8)):
        raise InputError(f"has a column '{near[0]}'. If it holds the compartments, name it compartment.", path)
    ranges = {} if path else _RANGES
    labels = {k: label._replace(name=f"{label.name} {k}") for span, label in ranges.items() for k in span}
    names = [row["name"] for row in sheet.rows]
    has_namesakes = len(set(names)) < len(names)
    for row, line, region in zip(sheet.rows, sheet.lines, split_sides(names), strict=True):
        index = number(row["index"])
        if index is None or not index.is_integer():
            raise InputError(f"the index '{row['index']}' is not a whole number. Correct it.", path, line)
        if int(index) in labels:
            raise InputError(f"index {row['index']} is repeated. Keep one row for it.", path, line)
        if index and row.get("compartment") == "":
            raise InputError("has no compartment. Name one, such as left_cortex or subcortical.", path, line)
        label = labels[int(index)] = _label(row, region, has_namesakes)
        if side_in(label.compartment) not in ("", label.side):
            raise InputError(f"puts '{label.name}' in {label.compartment}, on the other side. Correct it.", path, line)
    labels.pop(0, None)
    return labels


def _label(row: Row, region: Sided, has_namesakes: bool) -> Label:
    """Atlases often give both sides one name, and a column for the side, which then joins the name."""
    name = row["name"] or f"Label {row['index']}"
    stated = side_of_cell(next((row[column] for column in _SIDE_COLUMNS if column in row), ""))
    if stated and has_namesakes:
        name = f"{name} ({stated[0].upper()})"
    compartment = row.get("compartment", "")
    region = region._replace(side=stated or region.side or side_in(compartment))
    return Label(name, column_name(compartment) or compartment_of(region), region.side, region.structure)


def _lookup_table(path: StrPath) -> Sheet | None:
    """The rows of a text file in which every line is a number and a name, with or without a colour."""
    from charset_normalizer import from_path

    file = Path(path)
    if file.suffix.lower() not in _LOOKUP_ENDINGS or not file.is_file() or file.stat().st_size > MAX_MEGABYTES * 1e6:
        return None
    with reading(path, "table"):
        content = str(from_path(file, cp_isolation=ENCODINGS, threshold=1e9).best())
    sheet = Sheet({"index": "index", "name": "name"}, [], [])
    for line, text in enumerate(map(str.strip, content.splitlines()), 1):
        if not text or text.startswith("#"):
            continue
        match = next(filter(None, (form.fullmatch(text) for form in _LOOKUP_LINES)), None)
        if match is None and len(sheet.rows) < 2:  # a header, perhaps below a title
            return None
        if match is None:
            raise InputError("is not a number and a name, as the lines above it are. Correct it.", path, line)
        sheet.rows.append({"index": match["index"], "name": match["name"]})
        sheet.lines.append(line)
    return sheet if sheet.rows else None


def chosen_labels(labels: dict[int, Label], compartments: Sequence[str] | None) -> set[int]:
    """Those of the named compartments; by default, all but white matter."""
    known = sorted({label.compartment for label in labels.values()})
    wanted = [column_name(name) for name in compartments or []]
    for name in wanted:
        if name not in known:
            raise InputError(f"'{name}' is not a compartment of the label table. {suggest(name, known)}")
    wanted = wanted or [name for name in known if not ("white" in name or name == "wm")]
    return {index for index, label in labels.items() if label.compartment in wanted}
