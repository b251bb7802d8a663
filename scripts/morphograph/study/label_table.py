"""What the numbers of a label volume mean."""

from collections.abc import Sequence
from typing import NamedTuple

from morphograph.errors import InputError, StrPath, suggest
from morphograph.io.files import RESOURCES
from morphograph.io.sheets import column_name, number, read_sheet


class Label(NamedTuple):
    """A region's name, and the larger part of the brain that it belongs to."""

    name: str
    compartment: str


# FreeSurfer's Destrieux and white-matter parcellations, known by their ranges alone.
_RANGES = {
    range(3000, 5003): Label("White matter", "white_matter"),
    range(11100, 11176): Label("Left cortex", "left_cortex"),
    range(12100, 12176): Label("Right cortex", "right_cortex"),
}


def read_labels(path: StrPath | None) -> dict[int, Label]:
    """The user's table, or FreeSurfer and SynthSeg numbering when there is none."""
    sheet = read_sheet(path or RESOURCES / "freesurfer_labels.tsv", ("index", "name", "compartment"))
    labels = {} if path else {k: Label(f"{name} {k}", part) for span, (name, part) in _RANGES.items() for k in span}
    # Atlases often give both sides one name, and a column for the side.
    sided = len({row["name"] for row in sheet.rows}) < len(sheet.rows)
    for row, line in zip(sheet.rows, sheet.lines, strict=True):
        index = number(row["index"])
        if index is None or not index.is_integer():
            raise InputError(f"the index '{row['index']}' is not a whole number. Correct it.", path, line)
        if int(index) in labels:
            raise InputError(f"index {row['index']} is repeated. Keep one row for it.", path, line)
        if index and not row["compartment"]:
            raise InputError("has no compartment. Name one, such as left_cortex or subcortical.", path, line)
        side = row.get("hemisphere", "")[:1].upper() if sided else ""
        name = row["name"] or f"Label {row['index']}"
        labels[int(index)] = Label(f"{name} ({side})" if side in ("L", "R") else name, column_name(row["compartment"]))
    labels.pop(0, None)
    return labels


def chosen_labels(labels: dict[int, Label], compartments: Sequence[str] | None) -> set[int]:
    """Those of the named compartments; by default, all but white matter."""
    known = sorted({label.compartment for label in labels.values()})
    wanted = [column_name(name) for name in compartments or []]
    for name in wanted:
        if name not in known:
            raise InputError(f"'{name}' is not a compartment of the label table. {suggest(name, known)}")
    wanted = wanted or [name for name in known if not ("white" in name or name == "wm")]
    return {index for index, label in labels.items() if label.compartment in wanted}
