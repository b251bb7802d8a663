"""Tables that people type: TSV, CSV or an Excel workbook, however a spreadsheet saved them."""

import csv
import io
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from morphograph.errors import InputError, StrPath, check_limit, listing, reading

MAX_MEGABYTES = 200
MAX_UNPACKED_MEGABYTES, MAX_CELLS = 1_000, 50_000_000
# The header is looked for this far down.
MAX_TITLE_ROWS = 200
SEPARATORS = "\t,;|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
WORKBOOKS = (".xlsx", ".xlsm", ".xls")
PATH_COLUMNS = ("path", "image", "affine")
MISSING = {"", "na", "n/a", "nan", "null", "#n/a", "-", "."}
_INVISIBLE = {0xA0: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE](-\d{1,3}|\+?\d{1,2}))?")
# What a spreadsheet would run as a formula. Genotypes such as +/+ and -/- are left alone.
_FORMULA = r"[=@]|[+-].*[(|!]|[+-][\w.]+[-+*/^&]\w"
_UNGUARDED, _GUARDED = re.compile(f"^(?='*(?:{_FORMULA}))"), re.compile(f"^'(?='*(?:{_FORMULA}))")

Row = dict[str, str]


class Sheet(NamedTuple):
    """Every cell is text. `columns` maps each name in lower case to its heading as typed.

    `lines[k]` is the line on which `rows[k]` starts.
    """

    columns: dict[str, str]
    rows: list[Row]
    lines: list[int]


class _Line(NamedTuple):
    number: int
    cells: list[str]


def read_sheet(path: StrPath, required: Sequence[str]) -> Sheet:
    """The header is the first row that has the `required` columns, whatever stands above it."""
    with reading(path, "table", csv.Error):
        check_limit(Path(path).stat().st_size / 1e6, MAX_MEGABYTES, "MB", "Is this really the table?")
        is_workbook = Path(path).suffix.lower() in WORKBOOKS
        return _sheet(_workbook_lines(path, required) if is_workbook else _text_lines(path, required))


def sheet_from_frame(frame: Any) -> Sheet:
    """A pandas DataFrame, as if it had been saved and read."""
    cells = frame.astype(object).where(frame.notna(), "").itertuples(index=False, name=None)
    rows = [frame.columns, *cells]
    return _sheet(_Line(number, [_cell_text(cell) for cell in row]) for number, row in enumerate(rows, 1))


def _sheet(lines: Iterator[_Line]) -> Sheet:
    """`lines` begin with the header."""
    first = next(lines)
    header = [column_name(cell) for cell in first.cells]
    if repeated := sorted(name for name, count in Counter(header).items() if name and count > 1):
        raise InputError(f"the header repeats {listing(repeated)}. Give each column its own name.", line=first.number)
    headings = {name: _as_seen(unguard(cell.strip())) for name, cell in zip(header, first.cells, strict=True) if name}
    sheet = Sheet(headings, [], [])
    for number, raw in lines:
        cells = [unguard(cell.strip()) for cell in raw]
        if not any(cells) or _is_remark(cells) or _repeats(header, cells):
            continue
        cells += [""] * (len(header) - len(cells))
        named = ((name, cell) for name, cell in zip(header, cells, strict=False) if name)
        sheet.rows.append({name: cell if name in PATH_COLUMNS else _as_seen(cell) for name, cell in named})
        sheet.lines.append(number)
    if not sheet.rows:
        raise InputError("has a header but no rows. Add them below it.", line=first.number)
    return sheet


def _is_remark(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not any(cells[1:])


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Whether this is the header again, as it is where tables were pasted together."""
    return len(cells) >= len(header) and all(name == column_name(cells[k]) for k, name in enumerate(header))


def _has_columns(cells: Sequence[str], required: Sequence[str]) -> bool:
    return set(required) <= {column_name(cell) for cell in cells}


def _no_header(required: Sequence[str], start: str, remedy: str) -> InputError:
    return InputError(f"has no header with the columns {' and '.join(required)} (it starts with {start!r}). {remedy}")


def _text_lines(path: StrPath, required: Sequence[str]) -> Iterator[_Line]:
    from charset_normalizer import from_bytes

    decoded = from_bytes(Path(path).read_bytes(), cp_isolation=ENCODINGS, threshold=1e9).best()
    if decoded is None:
        raise InputError("is not text in UTF-8, UTF-16 or Windows-1252. Save it as 'CSV UTF-8' or .xlsx.")
    lines = io.StringIO(str(decoded), newline=None).readlines()
    start, separator = _find_header(lines, required)
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    header = next(reader)
    yield _Line(start + 1, header)
    number = start + reader.line_num + 1
    for cells in reader:
        if any(cell.strip() for cell in cells[len(header) :]):
            message = f"has more cells than the header. Put quotes around text that holds {separator!r}."
            raise InputError(message, line=number)
        swallowed_rows = (cell.strip().partition("\n")[2] for cell in cells if "\n" in cell)
        if any(rest.count(separator) >= max(len(header) - 1, 1) for rest in swallowed_rows):
            raise InputError("opens a quote that runs into the next rows. Close or remove it.", line=number)
        yield _Line(number, cells)
        number = start + reader.line_num + 1


def _find_header(lines: list[str], required: Sequence[str]) -> tuple[int, str]:
    """The header's index, and the separator that cuts it into the most columns."""
    for index, line in enumerate(islice(lines, MAX_TITLE_ROWS)):
        cuts = {sep: next(csv.reader([line], delimiter=sep, skipinitialspace=True), []) for sep in SEPARATORS}
        if fitting := [separator for separator, cells in cuts.items() if _has_columns(cells, required)]:
            return index, max(fitting, key=lambda separator: len(cuts[separator]))
    start = next((line.strip()[:80] for line in lines if line.strip()), "")
    raise _no_header(required, start, "Name the columns so, separated by tabs, commas or semicolons.")


def _workbook_lines(path: StrPath, required: Sequence[str]) -> Iterator[_Line]:
    """Those of the one visible worksheet that has the required columns."""
    tabs = _worksheets(path)
    found = {}
    for name, rows in tabs.items():
        headers = [index for index, cells in enumerate(rows[:MAX_TITLE_ROWS]) if _has_columns(cells, required)]
        if headers:
            found[name] = [_Line(index + 1, rows[index]) for index in range(headers[0], len(rows))]
    if len(found) > 1:
        raise InputError(f"has several worksheets that could be the table ({listing(found)}). Keep or show only one.")
    if not found:
        start = next((" ".join(cells).strip() for rows in tabs.values() for cells in rows if any(cells)), "")
        raise _no_header(required, start[:80], "Name the columns so.")
    return iter(*found.values())


def _worksheets(path: StrPath) -> dict[str, list[list[str]]]:
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
    except ImportError:
        raise InputError("is a workbook. Install python-calamine beside Snakemake, or save it as CSV.") from None
    if zipfile.is_zipfile(path):
        with reading(path, "workbook", zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
        check_limit(unpacked / 1e6, MAX_UNPACKED_MEGABYTES, "MB unpacked", "Is this really the table?")
    with reading(path, "workbook", CalamineError), CalamineWorkbook.from_path(path) as book:
        visible = [tab.name for tab in book.sheets_metadata if tab.visible == SheetVisibleEnum.Visible]
        return {name: _worksheet_rows(book.get_sheet_by_name(name, load_merged_cells=True)) for name in visible}


def _worksheet_rows(tab: Any) -> list[list[str]]:
    """A cell that is merged downwards, as a group often is over its animals, counts in each of its rows."""
    if not tab.height:
        return []
    check_limit((tab.end[0] + 1) * (tab.end[1] + 1), MAX_CELLS, "cells", "Remove stray cells far from the table.")
    rows = [[_cell_text(cell) for cell in cells] for cells in tab.to_python(skip_empty_area=False)]
    for (top, column), (bottom, _) in tab.merged_cell_ranges:
        for cells in rows[top + 1 : bottom + 1]:
            if any(cells) and column < len(cells):
                cells[column] = rows[top][column]
    return rows


def _cell_text(value: object) -> str:
    """Spreadsheets and pandas hold the id 7 as 7.0."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def guard(text: str) -> str:
    """With the apostrophe that keeps a spreadsheet from running it, if it looks like a formula."""
    return text if _NUMBER.fullmatch(text) else _UNGUARDED.sub("'", text)


def unguard(text: str) -> str:
    """Without the apostrophe that `guard` added."""
    return _GUARDED.sub("", text) if text.startswith("'") else text


def column_name(text: str) -> str:
    """The form in which headings are compared: `Body Weight` is `body_weight`."""
    return re.sub(r"\s+", "_", _as_seen(text).strip().lower())


def _as_seen(text: str) -> str:
    """Without differences that nobody can see, which would split one group or subject in two."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, or holds a usual word for that."""
    return cell.lower() in MISSING


def number(text: str) -> float | None:
    """A cell's value, with a decimal point or comma; None if it is no plain number."""
    plain = text.replace("\N{MINUS SIGN}", "-")
    return float(plain.replace(",", ".")) if _NUMBER.fullmatch(plain) else None


def write_sheet(rows: Sequence[Mapping[str, object]]) -> str:
    """The rows as tab-separated text."""
    text = io.StringIO()
    columns = list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow([guard(column) for column in columns])
    writer.writerows([guard(str(row.get(column, ""))) for column in columns] for row in rows)
    return text.getvalue()
