"""The samples of a study: the sheet's rows after `metadata`, `where` and `groups`, and their Design."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from morphograph.config.settings import Query, Study
from morphograph.errors import InputError, ProblemsError, counted, listing, suggest
from morphograph.io.sheets import Row, Sheet, column_name
from morphograph.study.columns import missing_column, missing_columns, read_design
from morphograph.study.design import Design
from morphograph.study.metadata import join_metadata, same_value
from morphograph.study.variables import spelling_problems, synonym_problems

MAX_SAMPLES = 500_000


class Samples(NamedTuple):
    """`design` is None if `problems` stand in its way.

    `unmatched` says which ids found no partner in `metadata`, and `left_out` which rows `where` and `groups` took out.
    """

    sheet: Sheet
    design: Design | None
    unmatched: list[str]
    left_out: list[str]
    problems: list[str]

    @property
    def notices(self) -> list[str]:
        """All that is said about the rows."""
        return self.unmatched + self.left_out


def choose_samples(sheet: Sheet, study: Study, keep_unlabelled: bool = True) -> Samples:
    """The rows that the study is about. Mistakes are returned, so that callers can list theirs with them."""
    if len(sheet.rows) > MAX_SAMPLES:
        raise InputError(f"has more than the limit of {MAX_SAMPLES:,} samples. Split it into datasets.")
    problems = list(_name_problems(sheet))
    unmatched: list[str] = []
    left_out: list[str] = []
    if study.metadata:
        sheet, unmatched = join_metadata(sheet, study.metadata)
    if blocking := [*missing_columns(sheet, study), *_where_problems(sheet, study.where or {})]:
        return Samples(sheet, None, unmatched, left_out, problems + blocking)
    if study.where:
        sheet = _rows_where(sheet, study.where, left_out)
    if study.groups and study.group:
        if blocking := list(_groups_problems(sheet, study.group, study.groups)):
            return Samples(sheet, None, unmatched, left_out, problems + blocking)
        sheet = _rows_in_groups(
            sheet, study.group, {*study.groups, ""} if keep_unlabelled else {*study.groups}, left_out
        )
    try:
        design = read_design(_named_by_line(sheet) if problems else sheet, study)
    except ProblemsError as error:
        return Samples(sheet, None, unmatched, left_out, problems + error.problems + unmatched + left_out)
    return Samples(sheet, design, unmatched, left_out, problems)


def _named_by_line(sheet: Sheet) -> Sheet:
    """With names that are sure to differ, so that the rest can be checked in the same pass."""
    rows = [row | {"sample": f"line {line}"} for row, line in zip(sheet.rows, sheet.lines, strict=True)]
    return sheet._replace(rows=rows)


def _name_problems(sheet: Sheet) -> Iterator[str]:
    first_line: dict[str, int] = {}
    for row, line in zip(sheet.rows, sheet.lines, strict=True):
        name = row["sample"]
        if not name:
            yield f"line {line}: the sample has no name. Fill it in."
        elif (earlier := first_line.setdefault(name, line)) != line:
            yield f"line {line}: sample '{name}' is also on line {earlier}. Give each row its own name."


def _subset(sheet: Sheet, wanted: Callable[[Row], bool]) -> Sheet:
    kept = [index for index, row in enumerate(sheet.rows) if wanted(row)]
    return Sheet(sheet.columns, [sheet.rows[index] for index in kept], [sheet.lines[index] for index in kept])


def _where_problems(sheet: Sheet, where: Query) -> Iterator[str]:
    for heading, values in where.items():
        column = column_name(heading)
        if column not in sheet.columns:
            yield missing_column(sheet, column, "where")
            continue
        known = sorted({row[column] for row in sheet.rows} - {""})
        yield from synonym_problems(f"'{column}'", known)
        for value in values:
            if not any(same_value(value, cell) for cell in known):
                yield f"no row has the {column} '{value}' that `where` names. {suggest(value, known[:50])}"


def _rows_where(sheet: Sheet, where: Query, notices: list[str]) -> Sheet:
    accepted = {
        column: {cell for cell in {row[column] for row in sheet.rows} if any(same_value(v, cell) for v in values)}
        for column, values in ((column_name(heading), values) for heading, values in where.items())
    }
    chosen = _subset(sheet, lambda row: all(row[column] in cells for column, cells in accepted.items()))
    if not chosen.rows:
        raise InputError("has no row that meets all the conditions of `where`. Loosen them.")
    notices.append(f"`where` keeps {len(chosen.rows):,} of {counted(len(sheet.rows), 'row')}.")
    return chosen


def _groups_problems(sheet: Sheet, column: str, groups: tuple[str, ...]) -> Iterator[str]:
    known = sorted({row[column] for row in sheet.rows} - {""})
    # Before other groups are left out, or a misspelt row would go with them.
    yield from spelling_problems(f"'{column}'", known)
    yield from synonym_problems(f"'{column}'", known)
    for name in groups:
        if name not in known:
            yield f"no row has the group '{name}' that `groups` names. {suggest(name, known[:50])}"


def _rows_in_groups(sheet: Sheet, column: str, groups: set[str], notices: list[str]) -> Sheet:
    if others := Counter(row[column] for row in sheet.rows if row[column] not in groups):
        named = listing(f"'{name}' ({count:,})" for name, count in sorted(others.items()))
        notices.append(f"Left out, as not among `groups`: {named}.")
    return _subset(sheet, lambda row: row[column] in groups)
