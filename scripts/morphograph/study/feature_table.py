"""A table of features from another tool, as `kind: table` reads it."""

from collections.abc import Collection, Iterable, Iterator

from morphograph.config.settings import Study
from morphograph.errors import InputError, ProblemsError, listing, suggest
from morphograph.io.sheets import Sheet, column_name, is_missing, number
from morphograph.study.columns import SUBJECT_NAMES
from morphograph.study.variables import read_numbers

# The name of the one feature set of such a dataset.
TABLE_SET = "table"
MAX_FEATURES = 5_000
# Our own tables have these columns beside the features.
RESERVED = ("sample", "group", "subject", "field", "feature", "level", "source", "region", "note", "reason")


def design_columns(study: Study) -> set[str]:
    """The columns that the settings give another role than being a feature."""
    named = {study.group, study.subject, study.predictor, study.interaction, study.metadata and study.metadata.key}
    named |= {*study.covariates, *(study.categorical or ()), *map(column_name, study.where or {})}
    return {name for name in named if name}


def read_features(table: Sheet, not_features: Collection[str]) -> dict[str, list[float | None]]:
    """The columns that hold mostly numbers, by their headings. Raises ProblemsError for stray text in them."""
    features, problems = {}, []
    for name, heading in table.columns.items():
        if name in not_features or name in RESERVED or SUBJECT_NAMES.fullmatch(name):
            continue
        cells = {row["sample"]: _finite(row[name]) for row in table.rows}
        filled = [cell for cell in cells.values() if not is_missing(cell)]
        if 2 * sum(number(cell) is not None for cell in filled) > len(filled):
            try:
                features[heading] = read_numbers(f"column '{heading}'", cells)
            except InputError as error:
                problems.append(str(error))
    if len(features) > MAX_FEATURES:
        problems.append(f"has {len(features):,} features, and the limit is {MAX_FEATURES:,}. Choose among them.")
    if not features and not problems:
        problems.append(f"has no column of numbers to analyse (its columns: {listing(table.columns)}). Add some.")
    if problems:
        raise ProblemsError(problems)
    return features


def _finite(cell: str) -> str:
    """Tools write these where a ratio is undefined."""
    return "" if cell.lower() in ("inf", "-inf", "infinity", "-infinity", "#div/0!", "#num!", "none") else cell


def primary_problems(primary: Iterable[str], features: Iterable[str]) -> Iterator[str]:
    """The names under `features.primary` that are none of the features, in any letter case."""
    known = [column_name(feature) for feature in features]
    for name in primary:
        if column_name(name) not in known:
            yield f"`features.primary` names '{name}', which is not a feature here. {suggest(column_name(name), known)}"
