"""The text of an SWC file to its points, from rows as tracers, spreadsheets and other exporters leave them."""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.errors import InputError, StrPath, check_limit
from morphograph.readers.raw import read_bytes

MAX_POINTS = 5_000_000
COLUMNS = ("id", "type", "x", "y", "z", "radius", "parent")
REQUIRED = ("id", "x", "y", "z", "parent")
MAX_MAGNITUDE = 1e18
# Titles and headers end at the first row that has this many numbers.
MIN_NUMBERS_IN_ROW = 4

_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)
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
        return _line_of(self.lines, row)


def read_points(path: StrPath) -> Points:
    """The points in the file's order. A radius that is no number is NaN."""
    # Comments come in any encoding, and only the numbers matter.
    text = read_bytes(path).decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("is not plain text (it may be UTF-16 or compressed). Save it as UTF-8.")
    lines = text.splitlines()
    check_limit(len(lines), MAX_POINTS, "lines", "Resample the trace or cut it into smaller samples.")
    table = _table(lines)
    _require_finite(table, lines)
    ids, types, x, y, z, radii, parent_ids = table.T
    return Points(ids, np.nan_to_num(types).astype(np.int64), np.column_stack([x, y, z]), radii, parent_ids, lines)


def _table(lines: list[str]) -> Array:
    """NumPy reads a regular file fast; any other is read row by row."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            table = np.loadtxt(lines, usecols=range(len(COLUMNS)), ndmin=2)
    except ValueError:
        table = np.array([_numbers(cells, line) for line, cells in _data_rows(lines)])
    if not len(table):
        raise InputError("has no data rows up to its end. Export the trace again.", line=max(len(lines), 1))
    return table


def _require_finite(table: Array, lines: list[str]) -> None:
    required = table[:, [COLUMNS.index(name) for name in REQUIRED]]
    finite = np.abs(required) < MAX_MAGNITUDE
    if not finite.all():
        row, column = np.argwhere(~finite)[0]
        message = f"the {REQUIRED[column]} is missing or not a finite number. Correct that point."
        raise InputError(message, line=_line_of(lines, row))


def _data_rows(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells of each row after any title or header."""
    started = False
    for number, line in enumerate(lines, 1):
        cells = _cells(line)
        if not started:
            started = len([cell for cell in cells if _NUMBER.fullmatch(cell)]) >= MIN_NUMBERS_IN_ROW
        if started and any(cells):
            yield number, cells


def _cells(line: str) -> list[str]:
    """Commas are decimal marks where semicolons or spaces already part the cells, and separators otherwise."""
    content = line.replace('"', "").partition("#")[0].strip()
    parted_by_spaces = len(content.split()) >= len(COLUMNS) and not _COMMA_ENDS_CELL.search(content)
    if ";" in content or parted_by_spaces:
        return _SEMICOLON_OR_SPACE.split(content.replace(",", "."))
    return _COMMA_OR_SPACE.split(content)


def _numbers(cells: list[str], line: int) -> list[float]:
    if len(cells) < len(COLUMNS):
        message = f"has {len(cells)} values where SWC has {len(COLUMNS)} ({', '.join(COLUMNS)}). Correct that row."
        raise InputError(message, line=line)
    numbers = []
    for name, cell in zip(COLUMNS, cells, strict=False):
        try:
            numbers.append(float(cell))
        except ValueError:
            if name != "radius":
                message = f"the {name} is '{cell[:30]}', which is not a number. Correct it."
                raise InputError(message, line=line) from None
            numbers.append(np.nan)
    return numbers


def _line_of(lines: list[str], row: int) -> int | None:
    for number, _ in islice(_data_rows(lines), row, None):
        return number
    return None
