"""Which columns are worth a cohort's table. Each sample is measured alone, and so cannot tell."""

import pandas as pd

from morphograph.config.definitions import describe
from morphograph.errors import log

# Where fewer samples are trees, a test of tree descriptors would be about the few that happen to have no loops.
MIN_SHARE_OF_TREES = 0.75


def worthwhile_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Without basal columns that only repeat the dendrites', and without tree descriptors in a cohort of meshes."""
    return table.drop(columns=[*_basal_copies(table), *_stray_tree_descriptors(table)])


def _basal_copies(table: pd.DataFrame) -> set[str]:
    return set() if "apical_total_length" in table else {name for name in table if name.startswith("basal_")}


def _stray_tree_descriptors(table: pd.DataFrame) -> set[str]:
    if "n_stems" not in table:
        return set()
    n_trees, n_measured = table["n_stems"].count(), table["n_edges"].count()
    if n_trees >= MIN_SHARE_OF_TREES * n_measured:
        return set()
    log.warning(
        f"Tree descriptors are left out: only {n_trees:,} of {n_measured:,} samples are trees, or have no more than "
        "a few small loops."
    )
    return {name for name in table if describe(name).needs == "tree"}
