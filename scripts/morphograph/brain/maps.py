"""Columns of the parcel tests as NIfTI maps."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from morphograph.brain.parcellation import Parcellation
from morphograph.config.parcel_measures import VOLUME
from morphograph.io.files import file_name


class Shown(NamedTuple):
    """The column that a map shows, and its value outside the tested parcels."""

    column: str
    background: float


MAPS = {
    "t": Shown("t", 0),
    "g": Shown("hedges_g", 0),
    "q": Shown("q", 1),
    "effect": Shown("estimate", 0),
    "percent": Shown("percent", 0),
    "p_fwe": Shown("p_fwe", 1),
    "p_tfce": Shown("p_tfce", 1),
    "p_study": Shown("p_study", 1),
}


def paint_tests(
    tests: pd.DataFrame, measure: str, names: Iterable[str], parcels: Parcellation, place_of: Callable[[str], Path]
) -> None:
    """Save the maps of these names for each contrast. The first contrast's files do not name it."""
    names = [name for name in names if name != "percent" or measure == VOLUME]
    for index, (contrast, rows) in enumerate(tests.groupby("contrast", sort=False)):
        stem = f"{measure}_{_in_file_name(str(contrast))}" if index else measure
        for name in names:
            column, background = MAPS[name]
            parcels.paint(rows[column].to_numpy(float), place_of(f"{stem}_{name}.nii.gz"), background)


def _in_file_name(contrast: str) -> str:
    """`(year) x (arm: b - a)` becomes `year_by_arm_b-vs-a`."""
    for mark, words in {"(": "", ")": "", " - ": "-vs-", " x ": "_by_", ": ": "_"}.items():
        contrast = contrast.replace(mark, words)
    return file_name(contrast)
