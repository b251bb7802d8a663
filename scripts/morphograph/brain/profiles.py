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
    counts = np.bincount(owner, ~np.isnan(values), len(by_parcel))
    profiles = np.full((len(by_parcel), IQR + 1), np.nan)
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)
        profiles[rows] = _profiles_of_sorted(by_parcel[rows, : int(count)])
    return profiles


def _profiles_of_sorted(rows: Array) -> Array:
    quantiles = _hazen_quantiles(rows, QUANTILES)
    lower_quartile, median, upper_quartile = _hazen_quantiles(rows, np.array([0.25, 0.5, 0.75])).T
    return np.column_stack([quantiles, rows.mean(axis=1), rows.var(axis=1), median, upper_quartile - lower_quartile])


def _hazen_quantiles(sorted_rows: Array, levels: Array) -> Array:
    """Quantile p of n sorted values lies at position p n - 1/2, counted from 0, and is interpolated linearly."""
    count = sorted_rows.shape[1]
    position = np.clip(levels * count - 0.5, 0, count - 1)
    below, above = (sorted_rows[:, rounded(position).astype(np.int64)] for rounded in (np.floor, np.ceil))
    return below + (above - below) * (position % 1)


def save_values(path: StrPath, values: dict[str, Array]) -> None:
    """Store an array for each sample: its profiles, or one measure."""
    # Arrays are named by number, since a sample's name may be any text.
    arrays = {str(number): array for number, array in enumerate(values.values())}
    save_archive(path, "parcel values", {"samples": list(values)}, arrays)


def load_values(path: StrPath) -> dict[str, Array]:
    """What `save_values` stored, by sample and in the same order."""
    header, arrays = load_archive(path, "parcel values")
    return {sample: arrays[str(number)] for number, sample in enumerate(header["samples"])}
