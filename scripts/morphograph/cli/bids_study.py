"""The comparison that the rows of a BIDS dataset suggest: of groups, of visits, or of the groups' change."""

from collections import Counter
from typing import Any, NamedTuple

from morphograph.cli.bids import OWN_COLUMNS
from morphograph.cli.questions import ask_groups, control_first
from morphograph.cli.sessions import add_visits, in_order_of_time
from morphograph.errors import InputError, listing
from morphograph.io.sheets import Row, number
from morphograph.study.contrasts import MIN_SUBJECTS

# The usual names of a column of groups, the likeliest first.
_GROUP_COLUMNS = ("group", "diagnosis", "dx", "dx_group", "condition", "treatment", "genotype", "status")
# Sessions are compared by name if the common names cover this share of the scans. Dates as names do not.
MIN_NAMED_ALIKE = 0.75
_CHECK_ORDER = {
    "session": "If another came first, put it first under `groups` in the config.",
    "visit": "Check the column `visit` of the sheet.",
}


class Comparison(NamedTuple):
    """The config's `settings` for it, and `lines` that explain them."""

    settings: dict[str, Any]
    lines: list[str]


def plan_comparison(rows: list[Row], wanted: list[str] | None) -> Comparison:
    """`wanted` are groups or sessions, the reference first. Repeated scans gain the columns `visit` and `years`."""
    sessions = {(row["subject"], row["session"]) for row in rows if "session" in row}
    if len(sessions) == len(dict(sessions)):
        return _of_groups(rows, wanted)
    add_visits([row for row in rows if "session" in row])
    as_sessions = [f"ses-{name.removeprefix('ses-')}" for name in wanted or []]
    names_sessions = bool(wanted) and set(as_sessions) <= {session for _, session in sessions}
    time, visits = ("session", as_sessions) if names_sessions else _visits_to_compare(rows)
    if len(visits) < 2:
        return _of_groups(rows, wanted)
    lines = [f"Sessions are repeated measures: {listing(visits[1:])} will be tested against {visits[0]} (`{time}`)."]
    if not names_sessions and not all("years" in row for row in rows if row.get(time) in visits):
        lines.append(f"Sessions without an `acq_time` were ordered by their names. {_CHECK_ORDER[time]}")
    if left_out := [row["sample"] for row in rows if row.get(time) not in visits]:
        lines.append(f"That leaves out {listing(left_out, 5)}.")
    compared = [row for row in rows if row.get(time) in visits]
    by_group = _interaction(compared, time, None if names_sessions else wanted)
    return Comparison({"group": time, "groups": visits} | by_group.settings, lines + by_group.lines)


def _subjects_by(rows: list[Row], column: str) -> Counter[str]:
    return Counter(value for value, _ in {(row[column], row["subject"]) for row in rows if row.get(column)})


def _testable(rows: list[Row], column: str) -> list[str]:
    return sorted(value for value, count in _subjects_by(rows, column).items() if count >= MIN_SUBJECTS)


def _variables(rows: list[Row]) -> list[str]:
    return [column for column in dict.fromkeys(key for row in rows for key in row) if column not in OWN_COLUMNS]


def _group_column(rows: list[Row], wanted: list[str] | None) -> str | None:
    """The column that holds the wanted groups, or else one with a usual name and two groups that can be tested."""
    if not wanted:
        return next((column for column in _GROUP_COLUMNS if len(_testable(rows, column)) > 1), None)
    for column in (*_GROUP_COLUMNS, *_variables(rows)):
        if set(wanted) <= set(_subjects_by(rows, column)):
            return column
    if not _variables(rows):
        return None
    raise InputError(f"No column holds all of {listing(wanted)}. The columns are {listing(_variables(rows), 20)}.")


def _of_groups(rows: list[Row], wanted: list[str] | None) -> Comparison:
    column = _group_column(rows, wanted)
    if column is None:
        choice = f"Choose `group` or `predictor` from the columns {listing(_variables(rows), 20)}."
        return Comparison({"groups": wanted}, [choice if _variables(rows) else "Add a group column to the sheet."])
    found = _testable(rows, column)
    groups = wanted or control_first(found) or ask_groups(found)
    lines = [f"The groups are those of `{column}`: {listing(groups or found)}."]
    if groups and (left_out := [row["sample"] for row in rows if row.get(column) not in groups]):
        lines.append(f"That leaves out {listing(left_out, 5)}.")
    return Comparison({"group": column, "groups": groups}, lines)


def _interaction(rows: list[Row], time: str, wanted: list[str] | None) -> Comparison:
    column = _group_column(rows, wanted)
    if column is None:
        return Comparison({}, ["To test whether the change differs between groups, name their column `interaction`."])
    found = _testable(rows, column)
    groups = wanted or control_first(found) or found
    cells = {(row[time], row[column]) for row in rows if row.get(column) in groups}
    if len(cells) < len(groups) * len({row[time] for row in rows}):
        return Comparison({}, [f"Not every group of `{column}` has every {time}, so their changes are not compared."])
    settings: dict[str, Any] = {"interaction": column}
    if groups != sorted(groups):  # the first that `where` lists is the reference
        settings["where"] = {column: groups}
    lines = [f"The change will also be compared between the groups of `{column}`: {listing(groups)}."]
    if any(number(group) is not None for group in groups):
        settings["categorical"] = [column]
    if left_out := sorted({row["subject"] for row in rows if row.get(column) not in groups}):
        settings["where"] = {column: groups}
        lines.append(f"`where` leaves out {listing(left_out, 5)}, in none of those groups.")
    return Comparison(settings, lines)


def _visits_to_compare(rows: list[Row]) -> tuple[str, list[str]]:
    """The column that tells a subject's scans apart, and those of its values that can be tested, in order of time."""
    sessions = _testable(rows, "session")
    named_alike = [row for row in rows if row.get("session") in sessions]
    if len(sessions) < 2 or len(named_alike) < MIN_NAMED_ALIKE * sum("session" in row for row in rows):
        return "visit", sorted(_testable(rows, "visit"), key=int)
    return "session", in_order_of_time(named_alike)
