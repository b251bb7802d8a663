"""Result tables on disk: tidy TSV, with an empty cell for what is undefined. pandas is imported on first use."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from morphograph.errors import StrPath
from morphograph.io.files import atomic
from morphograph.io.sheets import guard, unguard

if TYPE_CHECKING:
    from pandas import DataFrame, Series

# Later digits are rounding noise, which would break ties between equal samples.
DIGITS = 10
_NUMBER_FORMAT = f".{DIGITS}g"
# Columns that hold names, so that `007` and `NA` survive reading.
TEXT_COLUMNS = (
    *("sample", "source", "group", "subject", "field", "group_a", "group_b", "predicted", "level", "reason"),
    *("duplicate_of", "checksum", "estimated", "region", "compartment", "dataset_a", "dataset_b", "supported_by"),
    *("contrast", "feature", "same_as", "note", "flags", "family", "neurite", "threat"),
    *("typical", "marked_by", "definition", "warning", "regions", "flag_details", "neurite_types", "goes_with"),
    "families",
)


def write_table(table: DataFrame, path: StrPath) -> None:
    """Text that looks like a formula gets a leading apostrophe, which `read_table` takes off again."""
    with atomic(path) as partial:
        _as_tsv(table, partial)


def table_text(table: DataFrame) -> str:
    """What `write_table` would write."""
    return _as_tsv(table, None)


def _as_tsv(table: DataFrame, path: StrPath | None) -> Any:
    from pandas import DataFrame

    cells = DataFrame({place: _cells(column) for place, (_, column) in enumerate(table.items())}, dtype=object)
    headings = [guard(str(column)) for column in table]
    return cells.to_csv(path, sep="\t", index=False, header=headings, lineterminator="\n")


def _cells(column: Series) -> Any:
    if column.dtype.kind == "f":  # pandas' `float_format` takes three times as long
        numbers = column.to_numpy(float, na_value=math.nan).tolist()
        return ["" if math.isnan(number) else format(number, _NUMBER_FORMAT) for number in numbers]
    return (_substitute(column, guard) if column.dtype.kind == "O" else column).to_numpy(object)


def read_table(path: StrPath) -> DataFrame:
    """A table as `write_table` wrote it."""
    from pandas import read_csv

    table = read_csv(path, sep="\t", dtype=dict.fromkeys(TEXT_COLUMNS, str), keep_default_na=False, na_values=[""])
    table = table.rename(columns=unguard)
    text = [column for column in TEXT_COLUMNS if column in table]
    return table.assign(**{column: _substitute(table[column].fillna(""), unguard) for column in text})


def stack(tables: Iterable[DataFrame]) -> DataFrame:
    """Concatenate; if all are empty, the columns of the first survive."""
    from pandas import concat

    parts = list(tables)
    return concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def labelled(table: DataFrame, **keys: object) -> DataFrame:
    """The table with constant columns in front."""
    return table.assign(**keys)[[*keys, *table.columns]]


def _substitute(column: Series, change: Callable[[str], str]) -> Series:
    changed = {text: new for text in column.unique() if isinstance(text, str) and (new := change(text)) != text}
    return column.map(lambda text: changed.get(text, text)) if changed else column
