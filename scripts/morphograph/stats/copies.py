"""Columns that repeat another column, and rows that repeat another row."""

import hashlib

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.study.design import Design

NEAR_COPY = 0.99
# With fewer samples in common, unrelated features correlate that well by chance, so they must agree to rounding.
MIN_SHARED_SAMPLES, EXACT_COPY = 12, 1 - 1e-9
MAX_COMPARED_COLUMNS = 5_000
# Rows that agree in so many measurements that are not whole numbers do not agree by chance.
MIN_FRACTIONS = 3


def near_copies(design: Design, values: Array, preferred: Array) -> Array:
    """For each column, the one that stands for it: itself, or one with which it says the same.

    Two features say the same if they correlate almost perfectly, both in rank and within the groups. The second
    keeps apart two features that merely share a large effect. Of such a set the `preferred` stands for the others,
    or else the one defined in most samples, or else the first.
    """
    stands_for = np.arange(values.shape[1])
    if len(stands_for) > MAX_COMPARED_COLUMNS or not design.tested:
        return stands_for
    table = pd.DataFrame(values[list(design.tested)])
    groups = np.array(design.groups)[list(design.tested)]
    # A repeated row is no further evidence that two columns agree.
    is_new = ~table.assign(subject=np.array(design.subjects)[list(design.tested)], group=groups).duplicated()
    table, groups = table[is_new], groups[is_new]
    defined = table.notna().to_numpy(float)
    threshold = np.where(defined.T @ defined >= MIN_SHARED_SAMPLES, NEAR_COPY, EXACT_COPY)
    within = table - table.groupby(groups).transform("mean")
    alike = (np.abs(_correlations(table.rank().to_numpy())) >= threshold) & (
        np.abs(_correlations(within.to_numpy())) >= threshold
    )
    is_taken = np.zeros(len(stands_for), bool)
    for column in np.lexsort((-defined.sum(axis=0), ~preferred)):
        if not is_taken[column]:
            copies = alike[column] & ~is_taken & (preferred == preferred[column])
            stands_for[copies] = column
            is_taken |= copies
            is_taken[column] = True
    return stands_for


def _correlations(values: Array) -> Array:
    """Pearson's, each over the rows where both columns are defined; NaN where one is constant there."""
    defined = np.isfinite(values).astype(float)
    values = np.nan_to_num(values)
    count, sums, squares = defined.T @ defined, values.T @ defined, np.square(values).T @ defined
    with np.errstate(divide="ignore", invalid="ignore"):
        variances = squares - sums**2 / count
        variances[variances <= 1e-12 * squares] = np.nan
        return (values.T @ values - sums * sums.T / count) / np.sqrt(variances * variances.T)


def row_checksums(values: Array) -> list[str]:
    """Equal for rows that are exact copies, and empty for a row that could equal another by chance."""
    fractions = (np.nan_to_num(values) % 1 != 0).sum(axis=1)
    return [
        hashlib.sha256(np.nan_to_num(row, nan=np.inf).tobytes()).hexdigest()[:20] if count >= MIN_FRACTIONS else ""
        for row, count in zip(values, fractions, strict=True)
    ]
