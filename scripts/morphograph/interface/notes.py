"""What a table from `measure_all` remembers of its files, so that the analyses see what the workflow's would.

It is kept in the DataFrame's `attrs`, as text: pandas copies those at every step, and Parquet stores them as JSON.
"""

import json
from typing import NamedTuple

import pandas as pd

from morphograph.study.exclusions import Record

_KEY = "morphograph"


class Notes(NamedTuple):
    """A table from elsewhere has no feature set and no records."""

    feature_set: str | None
    records: list[Record]


def with_notes(table: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """The same table, which now carries the notes."""
    table.attrs[_KEY] = json.dumps(notes)
    return table


def notes_of(table: pd.DataFrame) -> Notes:
    """What `with_notes` left in the table."""
    feature_set, records = json.loads(table.attrs[_KEY]) if _KEY in table.attrs else (None, [])
    return Notes(feature_set, [Record(*record) for record in records])
