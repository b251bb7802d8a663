"""A table of features from another tool, as `kind: table` reads it."""

import csv
from collections.abc import Collection, Iterable, Iterator, Mapping

from morphograph.config.settings import Study
from morphograph.errors import InputError, ProblemsError, StrPath, listing, reading
from morphograph.io.numbers import decimal_marks, doubtful, without_thousands
from morphograph.io.sheets import Sheet, column_name, is_missing, number, unguard
from morphograph.study.columns import SUBJECT_NAMES
from morphograph.study.variables import IN_FEATURES, read_numbers

# The name of the one feature set of such a dataset.
TABLE_SET = "table"
MAX_FEATURES = 5_000
# Our own tables have these columns beside the features.
RESERVED = ("sample", "group", "subject", "field", "feature", "level", "source", "region", "note", "reason")
# Usual names of numbers that describe a sample, and do not measure it.
DESCRIPTIVE = {"age", "sex", "site", "batch", "cohort", "litter", "cage", "dose", "visit", "timepoint", "id"}
# Rows that ImageJ's Summarize, or a hand in a spreadsheet, puts below the samples.
SUMMARY_ROWS = {"total", "grand total", "sum", "mean", "average", "median", "sd", "stdev", "sem", "min", "max"}


def design_columns(study: Study) -> set[str]:
    """The columns that the settings give another role than being a feature."""
    named = {study.group, study.subject, study.predictor, study.interaction, study.metadata and study.metadata.key}
    named |= {*study.covariates, *(study.categorical or ()), *map(column_name, study.where or {})}
    return {name for name in named if name}


def read_features(table: Sheet, not_features: Collection[str]) -> dict[str, list[float | None]]:
    """The columns that hold mostly numbers, by their headings. Raises ProblemsError for stray text in them."""
    candidates = {
        heading: without_thousands({row["sample"]: _finite(row[name]) for row in table.rows})
        for name, heading in table.columns.items()
        if name not in not_features and name not in RESERVED and not SUBJECT_NAMES.fullmatch(name)
    }
    columns = {heading: cells for heading, cells in candidates.items() if _mostly_numbers(cells.values())}
    features, problems = {}, list(_mark_problems(columns))
    for heading, cells in columns.items():
        try:
            features[heading] = read_numbers(f"column '{heading}'", cells, IN_FEATURES)
        except InputError as error:
            problems.append(str(error))
    if len(features) > MAX_FEATURES:
        problems.append(f"has {len(features):,} features, and the limit is {MAX_FEATURES:,}. Choose among them.")
    if not features and not problems:
        problems.append(f"has no column of numbers to analyse (its columns: {listing(table.columns)}). Add some.")
    if problems:
        raise ProblemsError(problems)
    return features


def with_plain_numbers(table: Sheet, columns: Iterable[str]) -> Sheet:
    """Without thousands marks in these columns, which a part of the rows may not suffice to tell from decimals."""
    rows = [dict(row) for row in table.rows]
    for column in columns:
        for index, cell in without_thousands(dict(enumerate(row[column] for row in rows))).items():
            rows[index][column] = cell
    return table._replace(rows=rows)


def without_summary_rows(table: Sheet) -> tuple[Sheet, list[str]]:
    """The table down to its last sample, and the names of the rows such as Total that stood below it."""
    end = len(table.rows)
    while end > 1 and table.rows[end - 1]["sample"].lower().rstrip(":") in SUMMARY_ROWS:
        end -= 1
    names = [row["sample"] for row in table.rows[end:]]
    if [name.lower() for name in names] in (["max"], ["min"]):  # alone, these are people's names
        return table, []
    return Sheet(table.columns, table.rows[:end], table.lines[:end]), names


def _mostly_numbers(cells: Iterable[str]) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(number(cell) is not None for cell in filled) > len(filled)


def _mark_problems(columns: Mapping[str, Mapping[str, str]]) -> Iterator[str]:
    """Columns such as 1.528 in a table whose other fractions are written 0,745, or the reverse."""
    used = decimal_marks(cell for cells in columns.values() for cell in cells.values())
    if len(used) == 1:
        (other,) = {".", ","} - used
        for heading, cells in columns.items():
            if example := doubtful(cells.values(), other):
                yield f"column '{heading}' holds {example}: thousands or decimals? Save it without thousands marks."


def _finite(cell: str) -> str:
    """Tools write these where a ratio is undefined."""
    return "" if cell.lower() in ("inf", "-inf", "infinity", "-infinity", "#div/0!", "#num!", "none") else cell


def stored_features(path: StrPath) -> list[str]:
    """The names of the features in one of morphograph's own tables, from its header alone."""
    with reading(path, "feature table", UnicodeError, csv.Error), open(path, encoding="utf-8", newline="") as file:
        header = next(csv.reader(file, delimiter="\t"), [])
        if header[:2] != ["sample", "group"]:
            raise InputError("is not a feature table as morphograph writes it. Restore it.")
    return [unguard(heading) for heading in header[2:]]
