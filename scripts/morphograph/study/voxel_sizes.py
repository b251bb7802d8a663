"""A sheet's `voxel_size` column, and the `unit` column beside it."""

import re

from morphograph.config.units import IN_METRES, factor, unit_named
from morphograph.errors import InputError, listing
from morphograph.io.sheets import Row, number

COLUMN, UNIT_COLUMN = "voxel_size", "unit"
_SEPARATORS = re.compile(r"\s*[xX\N{MULTIPLICATION SIGN}*;]\s*|,?\s+")
# Either one number with a decimal comma, or two whole numbers.
_AMBIGUOUS = re.compile(r"[1-9]\d*,[1-9]\d*")


def voxel_size_in(cell: str) -> tuple[float, ...] | None:
    """The sizes in `0.5 x 0.5 x 2`, `0.5, 0.5, 2` or the like. One number is both x and y, and an empty cell None."""
    text = cell.strip("[]() ")
    if not text:
        return None
    parts = _SEPARATORS.split(text)
    if len(parts) == 1 and number(text) is None:
        parts = text.split(",")
    sizes = [size for part in parts if (size := number(part)) and 0 < size < float("inf")]
    if len(sizes) != len(parts) or len(sizes) > 3 or _AMBIGUOUS.fullmatch(text):
        raise InputError(f"the {COLUMN} '{cell}' is not clear. Write it as 0.5 x 0.5 x 2, and name its unit in `unit`.")
    return tuple(sizes * 2 if len(sizes) == 1 else sizes)


def voxel_size_of_row(row: Row, unit: str | None) -> tuple[float, ...] | None:
    """In the cohort's `unit`, where the row names another of its own."""
    sizes, own, wanted = voxel_size_in(row.get(COLUMN, "")), unit_named(row.get(UNIT_COLUMN)), unit_named(unit)
    if sizes is None or own is None or wanted is None or own == wanted:
        return sizes
    if own not in IN_METRES or wanted not in IN_METRES:
        raise InputError(f"its unit is {own}, which cannot be converted to {wanted}. Correct the row, or `unit`.")
    return tuple(size * factor(own, wanted) for size in sizes)


def check_row_units(rows: list[Row], unit: str | None, files_state_units: bool) -> None:
    """Stop at rows whose `unit` column says that they are on another scale, if nothing would convert them."""
    wanted = unit_named(unit)
    unconverted = [row for row in rows if (not wanted if row.get(COLUMN) else not files_state_units)]
    found = {own for own in (wanted, *(unit_named(row.get(UNIT_COLUMN)) for row in unconverted)) if own}
    if len(found) > 1:
        raise InputError(
            f"its lengths are in {listing(sorted(found))}. To convert them, set `unit`, and give each row in another "
            f"unit a {COLUMN}: 1 x 1 x 1 if its coordinates are lengths already."
        )
