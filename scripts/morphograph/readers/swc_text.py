"""The text of an SWC file to its points, from rows as tracers, spreadsheets and other exporters leave them."""

import csv
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.config.neurites import APICAL, AXON, BASAL, SOMA, UNDEFINED
from morphograph.errors import InputError
from morphograph.readers.swc_columns import COLUMNS, STANDARD, Layout, layout_of, split
from morphograph.readers.trace import MAX_MAGNITUDE, NO_PARENT, check_size

# Titles and headers end at the first row that has this many numbers.
MIN_NUMBERS_IN_ROW = 4
# From here on, a float cannot tell one whole number from the next.
MAX_FLOAT_ID = 2**53

_EMPTY = {"", "na", "nan", "n/a", "<na>", "none", "null"}
_TYPE_OF_WORD = {"soma": SOMA, "axon": AXON, "apical": APICAL, "basal": BASAL, "dend": BASAL}
_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)
_WORDS = re.compile(r"[a-z_ /()-]*", re.IGNORECASE)
_COMMA_ENDS_CELL = re.compile(r",(\s|$)")
_SEMICOLON_OR_SPACE = re.compile(r"\s*;\s*|\s+")
_COMMA_OR_SPACE = re.compile(r"\s*,\s*|\s+")


class Points(NamedTuple):
    """The columns of a file, with an entry for each data row, and the file's `lines` for error messages."""

    ids: Array
    types: Array
    positions: Array
    radii: Array
    parent_ids: Array
    lines: list[str]

    def line_of(self, row: int) -> int | None:
        """The line of the file, counted from 1, that holds a data row."""
        return next((number for number, _ in islice(_data_lines(self.lines), row, None)), None)


def parse_points(content: bytes) -> Points:
    """The points in the file's order. A radius that is no number is NaN, and an empty parent is -1."""
    # Comments come in any encoding, and only the numbers matter.
    text = content.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(
            "is not plain text. If it is SWC in UTF-16, save it as UTF-8. If it is a tracer's own binary format, "
            "export it as SWC."
        )
    lines = text.splitlines()
    check_size(len(lines), "lines")
    try:
        table = _table(lines)
    except csv.Error as error:
        raise InputError(f"is no table of points ({error}). Export the trace again.") from error
    ids, parent_ids = table[:, 0], table[:, -1]
    _, types, x, y, z, radii, _ = table.astype(float, copy=False).T
    parent_ids = np.where(np.isnan(parent_ids.astype(float)), NO_PARENT, parent_ids)
    types = np.where(np.abs(types) < MAX_MAGNITUDE, types, UNDEFINED).astype(np.int64)
    points = Points(ids, types, np.column_stack([x, y, z]), radii, parent_ids, lines)
    _require_finite(points)
    return points


def _table(lines: list[str]) -> Array:
    """The rows in SWC's order of columns. NumPy reads a regular file fast; any other is read row by row."""
    first_line, first_row = next(_data_lines(lines), (0, ""))
    if not first_line:
        raise InputError("has no data rows up to its end. Export the trace again.", line=max(len(lines), 1))
    layout = layout_of(lines[: first_line - 1], first_row, len(_cells(first_row)))
    if layout == STANDARD and (table := _regular_table(lines[first_line - 1 :])) is not None:
        return table
    rows = [_numbers(_named_cells(row, layout, line == first_line, line), line) for line, row in _data_lines(lines)]
    has_long_ids = any(abs(row[0]) >= MAX_FLOAT_ID for row in rows)
    return np.array(rows, object if has_long_ids else float)


def _regular_table(lines: list[str]) -> Array | None:
    try:
        table = np.loadtxt(lines, usecols=range(len(COLUMNS)), ndmin=2)
    except ValueError:
        return None
    return None if table[:, 0].max() >= MAX_FLOAT_ID else table


def _require_finite(points: Points) -> None:
    has_id, has_position = np.isfinite(points.ids.astype(float)), np.abs(points.positions) < MAX_MAGNITUDE
    if not (has_id.all() and has_position.all()):
        row, column = np.argwhere(~np.column_stack([has_id, has_position]))[0]
        message = f"the {('id', 'x', 'y', 'z')[column]} is missing or not a finite number. Correct that point."
        raise InputError(message, line=points.line_of(row))


def _data_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Each row after any title or header, and its line number."""
    started = False
    for number, line in enumerate(lines, 1):
        if not line.partition("#")[0].replace('"', "").replace(",", "").replace(";", "").strip():
            continue
        if not started:
            started = len([cell for cell in _cells(line) if _NUMBER.fullmatch(cell)]) >= MIN_NUMBERS_IN_ROW
        if started:
            yield number, line


def _cells(line: str) -> list[str]:
    """Commas are decimal marks where semicolons or spaces already part the cells, and separators otherwise."""
    content = line.replace('"', "").partition("#")[0]
    n_words = len(content.split())
    if n_words < len(COLUMNS) <= content.count("\t") + 1:  # only tabs can show that a cell is empty
        return split(content.replace(",", "."), "\t")
    content = content.strip()
    if ";" in content or (n_words >= len(COLUMNS) and not _COMMA_ENDS_CELL.search(content)):
        return _SEMICOLON_OR_SPACE.split(content.replace(",", "."))
    return _COMMA_OR_SPACE.split(content)


def _named_cells(row: str, layout: Layout, is_first: bool, line: int) -> dict[str, str]:
    if layout.delimiter is None:
        cells = _cells(row)
    else:
        cells = split(row if layout.delimiter == "," else row.replace(",", "."), layout.delimiter)
    # Spaces cannot show an empty last cell. In any row but the first, it is more likely that the row was cut short.
    if is_first and len(cells) == layout.places["parent"]:
        cells.append("")
    if len(cells) <= max(layout.places.values()):
        needed, names = max(layout.places.values()) + 1, ", ".join(layout.places)
        raise InputError(f"has {len(cells)} values where {needed} are needed ({names}). Correct that row.", line=line)
    return {name: cells[place] for name, place in layout.places.items()}


def _numbers(cells: dict[str, str], line: int) -> list[float]:
    def number(name: str) -> float:
        try:
            return float(cells.get(name, 0))
        except ValueError:
            message = f"the {name} is '{cells[name][:30]}', which is not a number. Correct it."
            raise InputError(message, line=line) from None

    def exact(name: str) -> float:
        if not MAX_FLOAT_ID <= (rounded := number(name)) < math.inf:
            return rounded
        if "e" in cells[name].lower():
            message = f"the {name} {cells[name][:30]} has lost its last digits. Export the ids as whole numbers."
            raise InputError(message, line=line)
        return int(Decimal(cells[name]))

    parent = NO_PARENT if cells["parent"].lower() in _EMPTY else exact("parent")
    type_cell = cells.get("type", "")
    point_type = _type_of(type_cell) if _WORDS.fullmatch(type_cell) else number("type")
    radius = _optional(cells["diameter"]) / 2 if "diameter" in cells else _optional(cells.get("radius", ""))
    return [exact("id"), point_type, number("x"), number("y"), number("z"), radius, parent]


def _optional(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def _type_of(words: str) -> int:
    """The code of a word such as "axon". Any other, such as "slab", leaves the type undefined."""
    return next((code for word, code in _TYPE_OF_WORD.items() if word in words.lower()), UNDEFINED)
