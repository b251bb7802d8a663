"""The one statistical engine: every contrast of a design in every column, with its interval, p, q and family-wise p."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.io.tables import stack
from morphograph.stats.blocks import layout_of
from morphograph.stats.family import Family
from morphograph.stats.fits import NUMBERS, fit_contrast
from morphograph.stats.searches import Search
from morphograph.study.contrasts import contrasts_of
from morphograph.study.design import Design
from morphograph.study.estimability import near_confounders

if TYPE_CHECKING:  # it needs numba
    from morphograph.stats.tfce import Neighbourhood

COLUMNS = ["contrast", "group_a", "group_b", "column", *NUMBERS, "q", "p_fwe", "relabellings", "note"]
# The families of columns, by their numbers, and the search among clusters of touching columns.
FAMILY_NAMES, CLUSTERS = ("exploratory", "primary"), "clusters"
EXPLORATORY, PRIMARY = FAMILY_NAMES


class Tests(NamedTuple):
    """A row for each contrast and column, and by name the searches that those rows were corrected in."""

    table: pd.DataFrame
    searches: dict[str, Search]


def effects_in_columns(
    means: Array,
    design: Design,
    permutations: int,
    seed: int,
    families: Array | None = None,
    units: Array | None = None,
    usable: Array | None = None,
    touching: "Neighbourhood | None" = None,
) -> Tests:
    """Test each column of `means`, which has a row for each of the design's blocks.

    Columns with one number in `families`, 0 or 1, are corrected together, over all contrasts; one with a negative
    number gets no q. For `units` and `usable`, see `fit_contrast`. With `touching`, there is a search by TFCE too.
    """
    count = means.shape[1]
    families = np.zeros(count, int) if families is None else families
    usable = np.ones(count, bool) if usable is None else usable
    units = np.full(count, np.nan) if units is None else units
    contrasts = contrasts_of(design) if design.blocks else []
    fitted = [fit_contrast(layout_of(design, contrast), means, usable, units, families) for contrast in contrasts]
    tables = [] if contrasts else [pd.DataFrame(columns=COLUMNS)]
    for contrast, own in zip(contrasts, fitted, strict=True):
        names = {"contrast": contrast.name, "group_a": contrast.group_a, "group_b": contrast.group_b}
        corrections = dict.fromkeys(("q", "p_fwe", "relabellings"), np.nan)
        numbers = {**names, "column": np.arange(count), **own.numbers, **corrections}
        tables.append(pd.DataFrame(numbers | {"note": _with_caveat(own.notes, near_confounders(design, contrast))}))
    table, searches = stack(tables), {}
    for family in np.unique(families[families >= 0]) if contrasts else ():
        found = Family(fitted, families == family, means, permutations, seed, touching).corrected()
        for name, values in {"q": found.q, "p_fwe": found.by_column.p_fwe, "relabellings": found.relabellings}.items():
            table[name] = np.fmax(table[name], values)
        searches[FAMILY_NAMES[family]] = found.by_column
        if found.by_cluster is not None:
            searches[CLUSTERS] = found.by_cluster
    for name in ("n_a", "n_b", "relabellings"):
        table[name] = table[name].astype("Int64")
    return Tests(table, searches)


def _with_caveat(notes: Array, caveat: str) -> Array:
    return np.where(notes == "", caveat, notes + f"; {caveat}") if caveat else notes
