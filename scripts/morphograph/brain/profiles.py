"""Parcel profiles: how they are made and stored, and what is drawn from many subjects' at once."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.errors import StrPath
from morphograph.io.archives import load_archive, save_archive
from morphograph.io.files import digest

QUANTILES = (np.arange(15) + 0.5) / 15
# The columns of a profile that each edge metric reads.
COLUMNS = {"wasserstein": slice(0, 15), "kl": slice(15, 17), "median_iqr": slice(17, 19)}
POOL_SIZE = 4096
OUTLIER_Z = 3.5


def parcel_profiles(values: Array, owner: Array, slot: Array) -> Array:
    """Hazen quantiles, mean, variance, median and IQR of each parcel. NaN voxels are left out."""
    table = np.full((owner.max() + 1, slot.max() + 1), np.nan)
    table[owner, slot] = values
    table.sort(axis=1)
    counts = np.isfinite(table).sum(axis=1, keepdims=True)
    position = np.clip(np.append(QUANTILES, [0.5, 0.25, 0.75]) * counts - 0.5, 0, np.maximum(counts - 1, 0))
    low, high = (np.take_along_axis(table, f(position).astype(np.int64), axis=1) for f in (np.floor, np.ceil))
    quantiles = low + (high - low) * (position % 1)
    with np.errstate(invalid="ignore"):
        mean = np.nansum(table, axis=1, keepdims=True) / counts
        variance = np.nansum((table - mean) ** 2, axis=1, keepdims=True) / counts
    return np.column_stack([quantiles[:, :15], mean, variance, quantiles[:, 15], quantiles[:, 17] - quantiles[:, 16]])


def save_values(path: StrPath, values: dict[str, Array]) -> None:
    """An array for each sample: its profiles, or one measure."""
    save_archive(
        path, "parcel values", {"samples": list(values)}, {str(k): array for k, array in enumerate(values.values())}
    )


def load_values(path: StrPath) -> dict[str, Array]:
    header, arrays = load_archive(path, "parcel values")
    return {sample: arrays[str(k)] for k, sample in enumerate(header["samples"])}


def each_subject(paths: Sequence[StrPath], samples: set[str]) -> Iterator[tuple[str, Array]]:
    for path in paths:
        yield from ((sample, values) for sample, values in load_values(path).items() if sample in samples)


def control_pool(paths: Sequence[StrPath], design: pd.DataFrame, reference: str, seed: int) -> dict[str, Array]:
    """An equal, random share of each control subject's parcels, keyed by subject."""
    controls = design[design["group"] == reference].sort_values("sample").drop_duplicates("subject")
    subject_of = dict(zip(controls["sample"], controls["subject"], strict=True))
    pool = {}
    for sample, profiles in each_subject(paths, set(subject_of)):
        quantiles = profiles[np.isfinite(profiles[:, 0]), COLUMNS["wasserstein"]]
        quantiles = quantiles[np.argsort(quantiles.mean(axis=1), kind="stable")]
        # Evenly through the range of means, which has far less sampling noise than a plain draw.
        count = min(-(-POOL_SIZE // len(subject_of)), len(quantiles))
        places = np.arange(count) + np.random.default_rng([seed, int(digest(sample), 16)]).random(count)
        pool[subject_of[sample]] = quantiles[(places * len(quantiles) / count).astype(np.int64)]
    return dict(sorted(pool.items()))


def subject_matrix(paths: Sequence[StrPath], design: pd.DataFrame) -> tuple[Array, pd.DataFrame]:
    """One row for each subject, its scans averaged, and the subjects' rows of the design."""
    values = dict(each_subject(paths, set(design["sample"])))
    subjects = design.sort_values("sample").groupby("subject")
    matrix = np.array([np.mean([values.pop(sample) for sample in rows["sample"]], axis=0) for _, rows in subjects])
    covariates = [column for column in design if column.startswith("covariate:")]
    return matrix, subjects[covariates].mean().assign(group=subjects["group"].first())


def mean_quantiles(paths: Sequence[StrPath], samples: set[str]) -> Array:
    return np.asarray(
        sum(profiles[:, COLUMNS["wasserstein"]].astype(float) for _, profiles in each_subject(paths, samples))
    ) / len(samples)


def outlier_scores(paths: Sequence[StrPath]) -> pd.DataFrame:
    """Each subject's root-mean-square distance from the cohort's median map of parcel means, and its robust z score."""
    maps = {
        sample: profiles[:, COLUMNS["kl"].start].copy()
        for path in paths
        for sample, profiles in load_values(path).items()
    }
    means = np.array(list(maps.values()))
    means = means[:, np.isfinite(means).all(axis=0)]
    distance = np.sqrt(np.mean((means - np.median(means, axis=0)) ** 2, axis=1))
    centred = distance - np.median(distance)
    z = centred / max(1.4826 * np.median(np.abs(centred)), 1e-12)
    return pd.DataFrame(
        {"sample": list(maps), "distance_from_median": distance, "outlier_z": z, "outlier": (z > OUTLIER_Z) * 1}
    )
