"""Joining a lab's own table of variables to the sample sheet."""

import re
from collections.abc import Iterable

from morphograph.config.settings import Metadata
from morphograph.errors import InputError, counted, listing
from morphograph.io.sheets import Row, Sheet, number, read_sheet


def join_metadata(sheet: Sheet, settings: Metadata) -> tuple[Sheet, list[str]]:
    """The sheet with the table's columns, and notices that list the ids without a partner."""
    table = read_sheet(settings.table, [settings.key])
    own_key = settings.key if settings.key in sheet.columns else "sample"
    return join(sheet, own_key, table, settings.key, settings.table)


def join(sheet: Sheet, own_key: str, table: Sheet, key: str, path: str) -> tuple[Sheet, list[str]]:
    """Each row of the sheet with the row of the table at `path` whose `key` equals its `own_key`."""
    by_id = _rows_by_id(table, key, path)
    own_ids = dict.fromkeys(row[own_key] for row in sheet.rows)
    partner = match_ids(own_ids, by_id)
    if not partner:
        raise InputError(
            f"none of its '{key}' ids ({listing(by_id, 3)}) is in the sheet's '{own_key}' column "
            f"({listing(own_ids, 3)}). Spell them alike, or name another `key`.",
            path,
        )
    added = [name for name in table.columns if name != key or own_key != key]
    rows = [_merged(row, by_id.get(partner.get(row[own_key], ""), {}), added, path) for row in sheet.rows]
    notices = []
    name = path.replace("\\", "/").rpartition("/")[2]
    if lacking := [own for own in own_ids if own and own not in partner]:
        notices.append(f"{name} has no row for {counted(len(lacking), 'id')} of the sheet: {listing(lacking, 20)}.")
    if unused := sorted(set(by_id) - set(partner.values())):
        notices.append(f"The sheet has no sample for {counted(len(unused), 'id')} of {name}: {listing(unused, 20)}.")
    return Sheet(table.columns | sheet.columns, rows, sheet.lines), notices


def _rows_by_id(table: Sheet, key: str, path: str) -> dict[str, Row]:
    by_id: dict[str, Row] = {}
    for row, line in zip(table.rows, table.lines, strict=True):
        if row[key] and by_id.setdefault(row[key], row) != row:
            raise InputError(f"'{row[key]}' has two rows that differ. Keep one row for each {key}.", path, line)
    return by_id


def match_ids(own: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """Each id's partner: the same text, or else the only one that differs just in letter case or leading zeros.

    A spreadsheet turns 007 into 7 unasked.
    """
    own, others = set(own), set(others)
    partner = {name: name for name in own & others}
    loose_own, loose_others = _unambiguous(own), _unambiguous(others)
    return {name: loose_others[form] for form, name in loose_own.items() if form in loose_others} | partner


def _unambiguous(ids: set[str]) -> dict[str, str]:
    forms: dict[str, list[str]] = {}
    for name in ids:
        forms.setdefault(re.sub(r"^0+(?=\d+$)", "", name).casefold(), []).append(name)
    return {form: names[0] for form, names in forms.items() if len(names) == 1}


def _merged(row: Row, other: Row, columns: list[str], path: str) -> Row:
    """The table fills what the sheet leaves empty, as `init` leaves the group."""
    merged = dict(row)
    for name in columns:
        own, theirs = row.get(name, ""), other.get(name, "")
        if own and theirs and not same_value(own, theirs):
            raise InputError(
                f"gives {name} '{theirs}' for {row['sample']}, and the sheet gives '{own}'. Correct one, or keep the "
                "column in one table only.",
                path,
            )
        merged[name] = own or theirs
    return merged


def same_value(first: str, second: str) -> bool:
    """Whether two cells say the same, in any letter case and however a number is written."""
    return first.casefold() == second.casefold() or (number(first) is not None and number(first) == number(second))
