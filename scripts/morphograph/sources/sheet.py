"""The sample sheet of a source. Users add to it and correct it, and fetching again must keep what they did."""

from pathlib import Path

from morphograph.errors import InputError, log
from morphograph.io.files import FileOwner, write_text
from morphograph.io.sheets import Row, read_sheet, write_sheet
from morphograph.plan.receipts import set_aside

# The second is the sheet as it was last fetched, against which the user's changes show.
SHEET, AS_FETCHED = "samples.tsv", "as_fetched.tsv"
Rows = dict[str, Row]


def update_sheet(fetched: list[Row], folder: Path, owner: FileOwner) -> None:
    """Write the sheet with the user's changes carried over. If one cannot be, the old sheet is kept beside it."""
    sheet, as_fetched = folder / SHEET, folder / AS_FETCHED
    fresh = {row["sample"]: row for row in fetched}
    merged = fresh
    if sheet.exists():
        edited, base = _rows(sheet), _rows(as_fetched)
        merged = merge_changes(base, edited, fresh)
        if not edited or _loses_something(base, edited, merged):
            log.warning(
                "The earlier %s had changes that no longer fit, and is kept as %s.", SHEET, set_aside(sheet).name
            )
    owner.release(sheet)
    if merged == fresh:
        sheet.unlink(missing_ok=True)
        owner.claim(sheet)
    write_text(sheet, write_sheet(list(merged.values())))
    write_text(owner.claim(as_fetched), write_sheet(fetched))


def _rows(path: Path) -> Rows:
    try:
        rows = read_sheet(path, ["sample"]).rows
    except InputError:
        return {}
    by_name = {row["sample"]: row for row in rows}
    return by_name if len(by_name) == len(rows) else {}


def merge_changes(base: Rows, edited: Rows, fresh: Rows) -> Rows:
    """`fresh`, with the columns, cells and rows that `edited` added to, changed in or removed from `base`.

    Without a `base`, as in a folder of the first release, only added columns can be told from what was fetched.
    """
    if not edited:
        return fresh
    merged = {name: row | _changes(base.get(name, row), edited.get(name, {})) for name, row in fresh.items()}
    if not base:
        return {name: row | fresh[name] for name, row in merged.items()}
    added = {name: row for name, row in edited.items() if name not in base and name not in fresh}
    return {name: row for name, row in merged.items() if name in edited or name not in base} | added


def _changes(before: Row, after: Row) -> Row:
    return {column: cell for column, cell in after.items() if cell != before.get(column)}


def _loses_something(base: Rows, edited: Rows, merged: Rows) -> bool:
    return any(
        cell and merged.get(name, {}).get(column) != cell
        for name, row in edited.items()
        for column, cell in _changes(base.get(name, {}), row).items()
    )
