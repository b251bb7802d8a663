"""Numbers as a spreadsheet shows them, with marks between the thousands."""

import re
from collections.abc import Iterable, Mapping
from typing import TypeVar

Key = TypeVar("Key")

# 1,528.8 or 1.528,8 or 1 528,8 or 1'528.8
_GROUPED = re.compile(
    r"""[-+]?[1-9]\d{0,2}
    (?P<mark>[,. '’])\d{3} (?:(?P=mark)\d{3})*  # threes, always after the same mark
    (?:(?!(?P=mark))[.,]\d+)?                   # a fraction after another mark""",
    re.VERBOSE,
)
# 1,528 or 1.528, which may be a fraction or not.
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_FRACTION = re.compile(r"[-+]?\d*([.,])\d+")


def without_thousands(cells: Mapping[Key, str]) -> Mapping[Key, str]:
    """A column without its thousands marks, if some cell leaves no doubt which mark that is."""
    marks = {name: found["mark"] for name, cell in cells.items() if (found := _GROUPED.fullmatch(cell))}
    certain = {mark for name, mark in marks.items() if not _EITHER.fullmatch(cells[name])}
    if len(certain) != 1:
        return cells
    return {name: cell.replace(marks[name], "") if marks.get(name) in certain else cell for name, cell in cells.items()}


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that these cells use for fractions beyond doubt."""
    return {found[1] for cell in cells if (found := _FRACTION.fullmatch(cell)) and not _EITHER.fullmatch(cell)}


def doubtful(cells: Iterable[str], mark: str) -> str | None:
    """The first cell with `mark`, if all that have it could use it for thousands as well as for a fraction."""
    marked = [cell for cell in cells if mark in cell]
    return marked[0] if marked and all(_EITHER.fullmatch(cell) for cell in marked) else None
