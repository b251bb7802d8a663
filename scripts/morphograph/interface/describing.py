"""What a table of features says about itself: how its samples were read, and what its columns mean."""

from typing import Unpack

import pandas as pd

from morphograph.config.definitions import describe, unit_text
from morphograph.config.settings import Features
from morphograph.errors import InputError, StrPath
from morphograph.interface.keywords import StudyKeywords, study_of
from morphograph.interface.notes import notes_of
from morphograph.interface.notices import with_warnings
from morphograph.interface.tables import analysed, check_order, checked_table
from morphograph.io.tables import stack
from morphograph.study.quality import EXCLUDED


@with_warnings
def quality(
    table: pd.DataFrame, sheet: pd.DataFrame | StrPath | None = None, **study: Unpack[StudyKeywords]
) -> pd.DataFrame:
    """Show how each sample of a cohort was read, which were left out and why, and which are unlike the rest.

    Parameters
    ----------
    table
        What `measure_all` returned.
    sheet, **study
        As for `effects`. With a sheet, each sample's shape is held against its own group, not against all.

    Returns
    -------
    pandas.DataFrame
        The workflow's qc.tsv: `status`, the `reason` for an exclusion, `flags` and their details, the lengths read,
        added and lost, and `duplicate_of`. The excluded samples come first.

    Raises
    ------
    InputError
        If the table is not from `measure_all`, or has been merged or saved as text since.

    Examples
    --------
    >>> import morphograph as mg
    >>> sheet = mg.synthetic_cohort("swc")
    >>> mg.quality(mg.measure_all(sheet, "invariant"), sheet)["status"].value_counts().to_dict()
    {'ok': 36}
    """
    check_order(table, sheet)
    records = notes_of(checked_table(table)).records
    if not records:
        raise InputError("`table` does not remember its files. Give it as measure_all returned it, before any merge.")
    kept = analysed(table, sheet, study_of(quality, study), Features()).quality_table()
    excluded = [
        {"sample": record.sample, "status": EXCLUDED, "reason": record.reason, **record.facts}
        for record in records
        if record.reason
    ]
    whole = stack([pd.DataFrame(excluded), kept]).reindex(columns=kept.columns)
    return whole.fillna(dict.fromkeys(kept.select_dtypes("str"), ""))


def describe_features(table: pd.DataFrame) -> pd.DataFrame:
    """Say what each column of a table of features means.

    Parameters
    ----------
    table
        What `measure_all` returned, or a table with the same names for its features.

    Returns
    -------
    pandas.DataFrame
        A row for each column of numbers: `feature`, `family`, a `title` for an axis, `unit` and `definition`.

    Raises
    ------
    InputError
        If `table` is no DataFrame with a `sample` column.

    Examples
    --------
    >>> import morphograph as mg
    >>> table = mg.measure_all(mg.synthetic_cohort("swc")[:3], unit="um")
    >>> mg.describe_features(table[["sample", "total_length"]]).drop(columns="definition")
            feature family         title unit
    0  total_length   size  Total length   µm
    """
    table = checked_table(table)
    feature_set, records = notes_of(table)
    facts = next((record.facts for record in records if not record.reason), {})
    rows = []
    for name in map(str, table.select_dtypes("number").columns.drop("sample", errors="ignore")):
        meaning, unit = describe(name, feature_set), unit_text(name, facts.get("unit"), facts.get("dim"), feature_set)
        rows.append((name, meaning.family, meaning.title, unit, meaning.definition))
    return pd.DataFrame(rows, columns=["feature", "family", "title", "unit", "definition"])
