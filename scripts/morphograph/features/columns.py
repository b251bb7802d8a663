"""Columns that depend on the whole cohort, which a sample that is measured alone cannot settle."""

import numpy as np
import pandas as pd

from morphograph.config.definitions import describe
from morphograph.errors import log

# Where fewer samples are trees, a test of tree descriptors would be about the few that happen to have no loops.
MIN_SHARE_OF_TREES = 0.75


def cohort_columns(table: pd.DataFrame) -> pd.DataFrame:
    """With basal columns for all cells or none, and without tree descriptors in a cohort of meshes."""
    return table.assign(**_basal_columns(table)).drop(columns=_stray_tree_descriptors(table))


def _basal_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Beside cells that have an apical dendrite, all dendrites of the other cells count as basal."""
    if "apical_total_length" not in table:
        return {}
    has_apical = table["apical_total_length"].notna()
    keys = [name.removeprefix("apical_") for name in table if name.startswith("apical_")]
    return {
        f"basal_{key}": table[f"dendrite_{key}"].mask(has_apical, table.get(f"basal_{key}", np.nan))
        for key in keys
        if f"dendrite_{key}" in table
    }


def _stray_tree_descriptors(table: pd.DataFrame) -> list[str]:
    if "n_stems" not in table:
        return []
    n_trees, n_measured = table["n_stems"].count(), table["n_edges"].count()
    if n_trees >= MIN_SHARE_OF_TREES * n_measured:
        return []
    log.warning(
        f"Tree descriptors are left out: only {n_trees:,} of {n_measured:,} samples are trees, or have no more than "
        "a few small loops."
    )
    return [name for name in table if describe(name).needs == "tree"]
