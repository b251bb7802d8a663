"""Subtypes that the data themselves suggest: who belongs to each, what marks it, and whether its share differs."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from morphograph.arrays import Array
from morphograph.config.catalogue import MAX_EMBEDDED
from morphograph.stats.blocks import subject_means
from morphograph.stats.cohort import codes
from morphograph.stats.subtypes_description import MARKER_COLUMNS, few_subjects_warning, markers, typical_members
from morphograph.stats.subtypes_shares import membership, share_tests
from morphograph.stats.subtypes_space import MAX_FEATURES, comparable
from morphograph.stats.subtypes_tree import MIN_MEMBERS, grow_tree, leaf_numbers, stabilities
from morphograph.study.design import Design

SUMMARY_COLUMNS = ["subtype", "n", "share", "n_subjects", "stability", "marked_by", "typical", "warning", "note"]
NO_VALLEY = "no gap divides the samples"
TOO_FEW = f"subtypes cannot be shown in fewer than {2 * MIN_MEMBERS} distinct samples"
NO_FEATURES = "no feature is defined in most samples and takes enough different values"
FORCED = "cut to reach `cluster.clusters`, where the data show no gap"
SEPARATOR = "; "
RIDGE = 1e-3


class Subtypes(NamedTuple):
    """Each table is named as its file is. Subtypes are numbered from 1, the largest first."""

    subtypes: pd.DataFrame
    subtype_summary: pd.DataFrame
    subtype_markers: pd.DataFrame
    subtype_shares: pd.DataFrame
    subtype_tests: pd.DataFrame


def find_subtypes(features: pd.DataFrame, design: Design, count: int | None, permutations: int, seed: int) -> Subtypes:
    """Divide the samples wherever a gap runs between them, without a look at their groups.

    `features` has the design's samples as its rows, in order. With no `count`, one subtype is a possible answer: then
    there are no markers and no tests. Exact copies count once, and share their subtype.
    """
    rng = np.random.default_rng(seed)
    original_of = dict(design.copy_of)
    stands_for, _ = pd.factorize(np.array([original_of.get(sample, sample) for sample in design.samples], object))
    rows = np.unique(stands_for, return_index=True)[1]
    values = features.to_numpy(float, na_value=np.nan)[rows]
    distinct = pd.DataFrame(np.where(np.isfinite(values), values, np.nan), columns=features.columns.astype(str))
    samples, subjects = (np.array(column, str)[rows] for column in (design.samples, design.subjects))
    ranks = distinct.rank()
    quantiles = (ranks / (ranks.count() + 1)).fillna(0.5).to_numpy()

    numbers, about = _divide(distinct.to_numpy(), quantiles, codes(subjects), count, rng)
    marks = markers(distinct, ranks, numbers) if len(about) > 1 else pd.DataFrame(columns=MARKER_COLUMNS)
    summary = []
    for subtype, (stability, note) in enumerate(about, start=1):
        own = numbers == subtype
        marked_by = SEPARATOR.join(marks["feature"][marks["subtype"] == subtype])
        typical = SEPARATOR.join(samples[own][typical_members(quantiles[own], subjects[own])])
        warning = few_subjects_warning(subjects[own]) if len(about) > 1 else ""
        sizes = (own.sum(), own.mean(), len(set(subjects[own])))
        summary.append((subtype, *sizes, stability, marked_by, typical, warning, note))
    subtypes = numbers[stands_for]
    return Subtypes(
        pd.DataFrame({"sample": design.samples, "subtype": subtypes}),
        pd.DataFrame(summary, columns=SUMMARY_COLUMNS),
        marks,
        subject_means(design, membership(subtypes)),
        share_tests(subtypes, design, permutations, seed),
    )


def _divide(
    values: Array, quantiles: Array, subjects: Array, count: int | None, rng: np.random.Generator
) -> tuple[Array, list[tuple[float, str]]]:
    """Each row's subtype, and each subtype's stability and note. In a large cohort a random part decides."""
    searched = np.sort(rng.permutation(len(values))[:MAX_EMBEDDED])
    root = grow_tree(values[searched], subjects[searched], count, rng)
    leaves = root.leaves()
    if len(leaves) == 1:
        return np.ones(len(values), int), [(np.nan, _why_one(values[searched], rng))]
    found = leaf_numbers(leaves)
    numbers = found if len(searched) == len(values) else _extended(found, searched, quantiles)
    by_size = np.lexsort(([leaf.rows[0] for leaf in leaves], -np.bincount(numbers)))
    stability = stabilities(root, subjects[searched], rng)
    about = [(stability[leaf], "" if leaves[leaf].is_separated else FORCED) for leaf in by_size]
    return np.argsort(by_size)[numbers] + 1, about


def _why_one(values: Array, rng: np.random.Generator) -> str:
    if len(values) < 2 * MIN_MEMBERS:
        return TOO_FEW
    return NO_VALLEY if comparable(values, rng).size else NO_FEATURES


def _extended(found: Array, searched: Array, quantiles: Array) -> Array:
    """The rows that were not searched go by a linear discriminant of those that were."""
    between = pd.DataFrame(quantiles[searched]).groupby(found).mean().var().to_numpy()
    quantiles = quantiles[:, np.argsort(-between, kind="stable")[:MAX_FEATURES]]
    model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=RIDGE).fit(quantiles[searched], found)
    numbers = model.predict(quantiles)
    numbers[searched] = found
    return numbers
