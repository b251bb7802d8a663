"""What is drawn from many subjects' profiles at once. Batches are read one at a time, to bound the memory."""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.profiles import COLUMNS, MEAN, load_values
from morphograph.errors import StrPath
from morphograph.io.archives import save_archive
from morphograph.io.files import digest
from morphograph.stats.deviations import control_rows
from morphograph.study.design import Design
from morphograph.study.exclusions import Record

POOL_SIZE = 4096
OUTLIER_Z = 3.5
# The median absolute deviation of a normal distribution, times this, is its SD.
_MAD_TO_SD = 1.4826


def each_sample(batches: Sequence[StrPath], samples: Collection[str]) -> Iterator[tuple[str, Array]]:
    """The stored array of each of these samples, in the batches' order."""
    for path in batches:
        yield from ((sample, values) for sample, values in load_values(path).items() if sample in samples)


def stacked_values(batches: Sequence[StrPath], samples: Sequence[str]) -> Array:
    """One measure, with a row for each of the samples."""
    values = dict(each_sample(batches, set(samples)))
    return np.array([values.pop(sample) for sample in samples])


def save_block_values(means: Array, design: Design, path: StrPath) -> None:
    """A measure as the tests saw it, for users' own models: a row for each subject in each condition."""
    arrays = {
        "subjects": np.array([block.subject for block in design.blocks]),
        "groups": np.array([design.groups[block.rows[0]] for block in design.blocks]),
        "samples": np.array([design.samples[block.rows[0]] for block in design.blocks]),
    }
    save_archive(path, "a parcel measure", {}, arrays | {"values": means})


def control_pool(batches: Sequence[StrPath], design: Design, seed: int) -> dict[str, Array]:
    """An equal, random share of each control subject's parcels, from its first scan, by subject."""
    subject_of = {design.samples[row]: subject for subject, row in control_rows(design).items()}
    share = math.ceil(POOL_SIZE / len(subject_of))
    pool = {subject_of[scan]: pool_share(own, share, scan, seed) for scan, own in each_sample(batches, subject_of)}
    return dict(sorted(pool.items()))


def pool_share(profiles: Array, count: int, sample: str, seed: int) -> Array:
    """The quantiles of `count` parcels, drawn evenly through the range of means: far less noisy than a plain draw."""
    quantiles = profiles[np.isfinite(profiles[:, 0]), COLUMNS["wasserstein"]]
    quantiles = quantiles[np.argsort(quantiles.mean(axis=1), kind="stable")]
    count = min(count, len(quantiles))
    places = np.arange(count) + np.random.default_rng([seed, int(digest(sample), 16)]).random(count)
    return quantiles[(places * len(quantiles) / count).astype(np.int64)]


def pool_without(pool: dict[str, Array], design: Design, sample: str) -> Array:
    """The pool that a sample is compared with. Its own subject is left out, or controls would seem more typical."""
    subject = design.subjects[design.samples.index(sample)]
    return np.concatenate([quantiles for owner, quantiles in pool.items() if owner != subject])


def mean_quantiles(batches: Sequence[StrPath], design: Design) -> Iterator[tuple[str, Array]]:
    """Each group's mean quantiles in every parcel. Samples without a group are called `all`."""
    for group in sorted(set(design.groups)):
        samples = {sample for sample, own in zip(design.samples, design.groups, strict=True) if own == group}
        total = sum(profiles[:, COLUMNS["wasserstein"]].astype(float) for _, profiles in each_sample(batches, samples))
        yield group or "all", np.asarray(total) / len(samples)


def with_outlier_scores(records: list[Record], batches: Sequence[StrPath]) -> list[Record]:
    """Adds each sample's root-mean-square distance from the median map of parcel means, and its robust z score."""
    read = {record.sample for record in records if not record.reason}
    maps = {sample: profiles[:, MEAN].copy() for sample, profiles in each_sample(batches, read)}
    if not maps:
        return records
    means = np.array(list(maps.values()))
    means = means[:, np.isfinite(means).all(axis=0)]
    distances = np.sqrt(np.mean((means - np.median(means, axis=0)) ** 2, axis=1))
    centred = distances - np.median(distances)
    scores = centred / max(_MAD_TO_SD * np.median(np.abs(centred)), 1e-12)
    facts = {
        sample: {"distance_from_median": distance, "outlier_z": z, "outlier": int(z > OUTLIER_Z)}
        for sample, distance, z in zip(maps, distances.tolist(), scores.tolist(), strict=True)
    }
    return [record._replace(facts=record.facts | facts.get(record.sample, {})) for record in records]
