"""Result tables on disk: tidy TSV, with an empty cell for what is undefined."""

from collections.abc import Callable, Iterable

import pandas as pd

from morphograph.errors import StrPath
from morphograph.io.files import atomic
from morphograph.io.sheets import guard, unguard

# Columns that hold names, so that `007` and `NA` survive reading.
TEXT_COLUMNS = (
    *("sample", "source", "group", "subject", "field", "group_a", "group_b", "predicted", "level", "reason"),
    *("duplicate_of", "checksum", "estimated", "region", "compartment", "dataset_a", "dataset_b", "supported_by"),
)


def write_table(table: pd.DataFrame, path: StrPath) -> None:
    """Text that looks like a formula gets a leading apostrophe, which `read_table` takes off again."""
    text = [column for column in table if table[column].dtype.kind == "O"]
    guarded = table.assign(**{column: _substitute(table[column], guard) for column in text})
    with atomic(path) as partial:
        guarded.to_csv(partial, sep="\t", index=False, float_format="%.10g", lineterminator="\n")


def read_table(path: StrPath) -> pd.DataFrame:
    table = pd.read_csv(path, sep="\t", dtype=dict.fromkeys(TEXT_COLUMNS, str), keep_default_na=False, na_values=[""])
    text = [column for column in TEXT_COLUMNS if column in table]
    return table.assign(**{column: _substitute(table[column].fillna(""), unguard) for column in text})


def stack(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate; if all are empty, the columns of the first survive."""
    parts = list(tables)
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def labelled(table: pd.DataFrame, **keys: object) -> pd.DataFrame:
    """The table with constant columns in front."""
    return table.assign(**keys)[[*keys, *table.columns]]


def _substitute(column: pd.Series, change: Callable[[str], str]) -> pd.Series:
    changed = {text: new for text in column.unique() if isinstance(text, str) and (new := change(text)) != text}
    return column.map(lambda text: changed.get(text, text)) if changed else column
