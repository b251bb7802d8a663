"""Synthetic feature tables: single populations with the quirks of real features, and subtypes planted in them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array

Rng = np.random.Generator


class Population(NamedTuple):
    """A row for each sample. `kinds` are the true subtypes."""

    values: Array
    subjects: Array
    kinds: Array


Quirk = Callable[[Array, Array, Rng], Array]


def _through_size(values: Array, subjects: Array, rng: Rng) -> Array:
    size = rng.normal(size=(len(values), 1))
    return values + size * rng.uniform(0, 5, values.shape[1])


def _skewed(values: Array, subjects: Array, rng: Rng) -> Array:
    return np.exp(values / values.std(axis=0) * rng.uniform(0.3, 1.2, values.shape[1]))


def _heavy_tailed(values: Array, subjects: Array, rng: Rng) -> Array:
    return values / np.sqrt(rng.chisquare(2, (len(values), 1)) / 2)


def _discrete(values: Array, subjects: Array, rng: Rng) -> Array:
    """Every third feature is a small count, and every sixth is yes or no."""
    values = values.copy()
    scores = (values - np.median(values, axis=0)) / values.std(axis=0)
    values[:, ::3] = np.round(scores[:, ::3]).clip(-1, None)
    values[:, ::6] = scores[:, ::6] > 0
    return values


def _missing(values: Array, subjects: Array, rng: Rng) -> Array:
    """A twentieth at random, and a third of the features together in a fifth of the samples."""
    is_missing = rng.random(values.shape) < 0.05
    is_missing[rng.random(len(values)) < 0.2, 1::3] = True
    return np.where(is_missing, np.nan, values)


def _outliers(values: Array, subjects: Array, rng: Rng) -> Array:
    values = values.copy()
    values[rng.choice(len(values), max(3, len(values) // 50), replace=False)] += 20 * np.nanstd(values, axis=0)
    return values


def _by_animal(spread: float, directions: int | None = None) -> Quirk:
    """Each animal is moved, by `spread` SDs in each feature: independently, or along a few `directions`."""

    def quirk(values: Array, subjects: Array, rng: Rng) -> Array:
        width = values.shape[1]
        loadings = rng.normal(size=(directions, width)) / np.sqrt(directions) if directions else np.eye(width)
        return values + spread * (rng.normal(size=(subjects.max() + 1, len(loadings))) @ loadings)[subjects]

    return quirk


def _flat(values: Array, subjects: Array, rng: Rng) -> Array:
    """An even continuum, which is as near to two peaks as one can be."""
    return values + rng.uniform(0, 10, (len(values), 1)) * rng.normal(size=values.shape[1])


QUIRKS: dict[str, list[Quirk]] = {
    "normal": [],
    "size": [_through_size],
    "skewed": [_through_size, _skewed],
    "heavy tails": [_heavy_tailed],
    "discrete": [_through_size, _discrete],
    "missing": [_through_size, _skewed, _missing],
    "outliers": [_outliers],
    "animals differ": [_by_animal(0.5)],
    "animals differ much": [_by_animal(1.5)],
    "animals differ in one way": [_by_animal(1, directions=1)],
    "all at once": [_by_animal(0.5), _through_size, _heavy_tailed, _discrete, _outliers, _missing],
    "continuum": [_flat],
}


def population(
    rng: Rng,
    animals: int,
    cells: int,
    features: int,
    quirks: str = "normal",
    shares: Array | tuple[float, ...] = (1,),
    distance: float = 8,
) -> Population:
    """`shares` are those of the subtypes, in all animals or with a row for each.

    Any two subtypes are `distance` SDs apart in all, and each is marked by its own fifth of the features.
    """
    subjects = np.repeat(np.arange(animals), cells)
    limits = np.cumsum(np.broadcast_to(shares, (animals, np.shape(shares)[-1])), axis=1)
    kinds = (rng.random((len(subjects), 1)) > limits[subjects, :-1]).sum(axis=1)
    marks = features // 5
    is_marker = np.arange(features) // marks == kinds[:, None]
    values = rng.normal(size=is_marker.shape) + is_marker * distance / np.sqrt(2 * marks)
    for quirk in QUIRKS[quirks]:
        values = quirk(values, subjects, rng)
    return Population(values, subjects, kinds)
