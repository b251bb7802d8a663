"""Which cell of a row holds what, by SWC's order or by the names in a header."""

import csv
import re
from typing import NamedTuple

from morphograph.errors import InputError

COLUMNS = ("id", "type", "x", "y", "z", "radius", "parent")
REQUIRED = ("id", "x", "y", "parent")
# What tools call each column, in lower case and without punctuation. Where a header has two, the earlier counts.
_NAMES = {
    "id": "nodeid treenodeid pointid sampleid samplenumber pointno rowid id node n sample point index idx no",
    "type": "swctype structureidentifier structureid structure label type nodetype typeid compartment t",
    "x": "x xpos posx xposition positionx xcoord",
    "y": "y ypos posy yposition positiony ycoord",
    "z": "z zpos posz zposition positionz zcoord",
    "radius": "radius radii r rad",
    "diameter": "diameter diam d w",
    "parent": "parentid parentnodeid parenttreenodeid parentnode parentnumber parentsample parentindex parent pid "
    "link p",
}
_KNOWN = {name for names in _NAMES.values() for name in names.split()}
_NAMES_X = re.compile(r"(?<![a-z])(pos|position)?x(pos|position|coord)?(?![a-z])", re.IGNORECASE)
_UNIT = re.compile(r"\s*[(\[].*?[)\]]|[_ ](um|µm|μm|nm|mm|px)\b")
_DELIMITERS = "\t;,"


class Layout(NamedTuple):
    """The place of each column in a row, and the `delimiter` of the cells where a header shows it."""

    places: dict[str, int]
    delimiter: str | None = None


STANDARD = Layout({name: place for place, name in enumerate(COLUMNS)})


def split(line: str, delimiter: str) -> list[str]:
    """The cells of a row, which may be empty or quoted."""
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def layout_of(preamble: list[str], first_row: str, n_cells: int) -> Layout:
    """The layout that the last header among the lines above the data gives, or else the standard one."""
    for number, line in reversed(list(enumerate(preamble, 1))):
        if not _NAMES_X.search(line):
            continue
        is_comment = line.lstrip().startswith("#")
        text = _UNIT.sub("", line.lstrip("# ").lower() if is_comment else line.lower())
        delimiter = next((mark for mark in _DELIMITERS if mark in text), None)
        names = [re.sub(r"[\W_]", "", cell) for cell in (split(text, delimiter) if delimiter else text.split())]
        places = _places(names)
        # A comment may be prose that merely mentions the columns.
        is_prose = is_comment and (names[0] not in _KNOWN or len(names) != n_cells)
        if is_prose or not {"x", "y"} <= places.keys():
            continue
        if places.items() <= STANDARD.places.items() and n_cells >= len(COLUMNS):
            return STANDARD
        if missing := [name for name in REQUIRED if name not in places]:
            if is_comment or (delimiter is None and len(names) != n_cells):
                continue
            message = f"the header names no {missing[0]} column. Name the columns {', '.join(COLUMNS)}, in any order."
            raise InputError(message, line=number)
        return Layout(places, delimiter if delimiter and delimiter in first_row else None)
    return STANDARD


def _places(names: list[str]) -> dict[str, int]:
    places = {}
    for column, aliases in _NAMES.items():
        if found := next((alias for alias in aliases.split() if alias in names), None):
            places[column] = names.index(found)
    if "radius" in places:
        places.pop("diameter", None)
    return places
