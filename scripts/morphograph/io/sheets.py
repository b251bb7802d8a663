"""Tables that people type: TSV or CSV, however a spreadsheet saved them. Needs only the standard library."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from morphograph.errors import InputError, StrPath, check_limit, listing, reading

MAX_MEGABYTES = 200
PATH_COLUMNS = ("path", "image", "affine")
_INVISIBLE = {0xA0: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None}
MISSING = {"", "na", "n/a", "nan", "null", "#n/a", "-", "."}
# What a spreadsheet would run as a formula. Genotypes such as +/+ and -/- are left alone.
_FORMULA = r"[=@]|[+-].*[(|!]|[+-][\w.]+[-+*/^&]\w"
_UNGUARDED, _GUARDED = re.compile(f"^(?='*(?:{_FORMULA}))"), re.compile(f"^'(?='*(?:{_FORMULA}))")


class Sheet(NamedTuple):
    """Column names are in lower case. `lines[k]` is the line on which `rows[k]` starts."""

    columns: list[str]
    rows: list[dict[str, str]]
    lines: list[int]


def guard(text: str) -> str:
    """With the apostrophe that keeps a spreadsheet from running it, if it looks like a formula."""
    return _UNGUARDED.sub("'", text)


def unguard(text: str) -> str:
    return _GUARDED.sub("", text) if text.startswith("'") else text


def column_name(text: str) -> str:
    return re.sub(r"\s+", "_", _as_seen(text).strip().lower())


def _as_seen(text: str) -> str:
    """Without differences that nobody can see, which would split one group or subject in two."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()


def read_sheet(path: StrPath, required: Sequence[str]) -> Sheet:
    """Every cell is text. The header is the first row that has the `required` columns, whatever stands above it."""
    with reading(path, "table", csv.Error):
        check_limit(Path(path).stat().st_size / 1e6, MAX_MEGABYTES, "MB", "Is this really the table?")
        try:
            text = Path(path).read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError("is not UTF-8 text. Save it as 'CSV UTF-8'.", line=line) from None
        lines = io.StringIO(text).readlines()
        start, separator = _find_header(lines, required)
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
        header = [column_name(cell) for cell in next(reader)]
        if repeated := sorted({name for name in header if name and header.count(name) > 1}):
            raise InputError(f"the header repeats {listing(repeated)}. Give each column its own name.", line=start + 1)
        sheet = Sheet([name for name in header if name], [], [])
        line = start + reader.line_num + 1
        for raw in reader:
            cells = [unguard(cell.strip()) for cell in raw]
            if any(cells[len(header) :]):
                raise InputError(
                    f"has more cells than the header. Put quotes around text that holds {separator!r}.", line=line
                )
            if any(cell.partition("\n")[2].count(separator) >= max(len(header) - 1, 1) for cell in cells):
                raise InputError("opens a quote that runs into the next rows. Close or remove it.", line=line)
            remark = cells and cells[0].startswith("#") and not any(cells[1:])
            if any(cells) and not remark and [column_name(cell) for cell in cells[: len(header)]] != header:
                cells += [""] * (len(header) - len(cells))
                named = zip(header, cells, strict=False)
                sheet.rows.append(
                    {name: cell if name in PATH_COLUMNS else _as_seen(cell) for name, cell in named if name}
                )
                sheet.lines.append(line)
            line = start + reader.line_num + 1
        if not sheet.rows:
            raise InputError("has a header but no rows. Add them below it.", line=start + 1)
        return sheet


def _find_header(lines: list[str], required: Sequence[str]) -> tuple[int, str]:
    for index, line in enumerate(islice(lines, 200)):
        rows = {sep: next(csv.reader([line], delimiter=sep, skipinitialspace=True), []) for sep in "\t,;|"}
        fitting = [sep for sep, cells in rows.items() if set(required) <= {column_name(cell) for cell in cells}]
        if fitting:
            return index, max(fitting, key=lambda sep: len(rows[sep]))
    first = next((line.strip()[:80] for line in lines if line.strip()), "")
    raise InputError(
        f"has no header with the columns {' and '.join(required)} (it starts with {first!r}). "
        "Name the columns so, separated by tabs, commas or semicolons."
    )


def number(text: str) -> float | None:
    """A cell's value, with a decimal point or comma; None if it is no plain number."""
    plain = text.replace("\N{MINUS SIGN}", "-")
    return (
        float(plain.replace(",", "."))
        if re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", plain)
        else None
    )


def write_sheet(rows: Sequence[dict[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(
        text, list(dict.fromkeys(key for row in rows for key in row)), delimiter="\t", lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows({key: guard(str(value)) for key, value in row.items()} for row in rows)
    return text.getvalue()
