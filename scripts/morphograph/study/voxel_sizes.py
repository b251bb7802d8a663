"""A sheet's `voxel_size` column."""

import re

from morphograph.errors import InputError
from morphograph.io.sheets import number

COLUMN = "voxel_size"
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
