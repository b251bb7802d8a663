"""A lab's own table of variables beside the samples, which `init` offers as `metadata`."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from morphograph.errors import InputError
from morphograph.io.sheets import WORKBOOKS, Row, read_sheet
from morphograph.study.metadata import match_ids

# The share of the sheet's ids that the table must list.
MIN_LISTED = 0.5
# Larger tables, and more of them, are measurements.
MAX_BYTES, MAX_TABLES = 5_000_000, 10


class LabTable(NamedTuple):
    """Its column `key` holds the ids of the sheet's column `matches`, and `variables` are its other columns."""

    name: str
    key: str
    matches: str
    variables: list[str]


def find_lab_table(folder: Path, rows: list[Row]) -> LabTable | None:
    """Of the tables at the top of the folder, the narrowest that lists the samples or the subjects."""
    tables = [path for path in sorted(folder.iterdir()) if _may_be_variables(path)][:MAX_TABLES]
    found = [match for path in tables for match in _matches(path, rows)]
    return min(found, key=lambda table: len(table.variables), default=None)


def _may_be_variables(path: Path) -> bool:
    is_table = path.suffix.lower() in (".tsv", ".csv", *WORKBOOKS) and not path.name.startswith(".")
    return is_table and path.is_file() and path.stat().st_size <= MAX_BYTES


def _matches(path: Path, rows: list[Row]) -> Iterator[LabTable]:
    try:
        table = read_sheet(path, [])
    except InputError:  # nobody has asked for this table yet
        return
    own_ids = {column: {row[column] for row in rows} for column in ("subject", "sample") if column in rows[0]}
    for key in table.columns:
        ids, variables = [row[key] for row in table.rows if row[key]], [name for name in table.columns if name != key]
        if not variables or len(set(ids)) < len(ids):
            continue
        for column, own in own_ids.items():
            needed = MIN_LISTED * len(own)
            stands_for_it = key == column or key not in rows[0]
            if stands_for_it and len(ids) > needed and len(match_ids(own, ids)) > needed:
                yield LabTable(path.name, key, column, variables)
