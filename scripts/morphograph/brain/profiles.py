"""Parcel profiles: how they are made and stored.

A profile is a row of 19 numbers about one parcel's log-Jacobians: 15 quantiles, mean, variance, median and IQR.
"""

import numpy as np

from morphograph.arrays import Array
from morphograph.errors import StrPath
from morphograph.io.archives import load_archive, save_archive

QUANTILES = (np.arange(15) + 0.5) / 15
MEAN, VARIANCE, MEDIAN, IQR = range(len(QUANTILES), len(QUANTILES) + 4)
# The columns of a profile that each edge metric reads.
COLUMNS = {"wasserstein": slice(0, MEAN), "kl": slice(MEAN, VARIANCE + 1), "median_iqr": slice(MEDIAN, IQR + 1)}
# A smaller variance or IQR is raised to this wherever it is divided by or its log is taken.
SPREAD_FLOOR = 1e-6


def parcel_profiles(values: Array, owner: Array, slot: Array) -> Array:
    """The profile of each parcel, from each voxel's value, parcel and place in it. NaN voxels are left out."""
    by_parcel = np.full((owner.max() + 1, slot.max() + 1), np.nan)
    by_parcel[owner, slot] = values
    by_parcel.sort(axis=1)  # which puts NaN last
    counts = np.isfinite(by_parcel).sum(axis=1, keepdims=True)
    quantiles = _hazen_quantiles(by_parcel, counts, QUANTILES)
    lower_quartile, median, upper_quartile = _hazen_quantiles(by_parcel, counts, np.array([0.25, 0.5, 0.75])).T
    with np.errstate(invalid="ignore"):
        mean = np.nansum(by_parcel, axis=1, keepdims=True) / counts
        variance = np.nansum((by_parcel - mean) ** 2, axis=1, keepdims=True) / counts
    return np.column_stack([quantiles, mean, variance, median, upper_quartile - lower_quartile])


def _hazen_quantiles(sorted_rows: Array, counts: Array, levels: Array) -> Array:
    """Quantile p of n sorted values lies at position p n - 1/2, counted from 0, and is interpolated linearly."""
    sizes = np.arange(sorted_rows.shape[1] + 1)[:, None]
    position = np.clip(levels * sizes - 0.5, 0, np.maximum(sizes - 1, 0))  # for each n that a row could have
    size, row_starts = counts[:, 0], np.arange(len(counts))[:, None] * sorted_rows.shape[1]
    below = sorted_rows.take(row_starts + np.floor(position).astype(np.int64)[size])
    above = sorted_rows.take(row_starts + np.ceil(position).astype(np.int64)[size])
    return below + (above - below) * (position % 1)[size]


def save_values(path: StrPath, values: dict[str, Array]) -> None:
    """Store an array for each sample: its profiles, or one measure."""
    # Arrays are named by number, since a sample's name may be any text.
    arrays = {str(number): array for number, array in enumerate(values.values())}
    save_archive(path, "parcel values", {"samples": list(values)}, arrays)


def load_values(path: StrPath) -> dict[str, Array]:
    """What `save_values` stored, by sample and in the same order."""
    header, arrays = load_archive(path, "parcel values")
    return {sample: arrays[str(number)] for number, sample in enumerate(header["samples"])}
