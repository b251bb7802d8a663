"""Whether a set of samples is two populations, given that the samples of one subject resemble each other."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist
from scipy.special import betainc, comb

from morphograph.arrays import Array
from morphograph.stats.cohort import codes
from morphograph.stats.dendrogram import cut
from morphograph.stats.subtypes_space import comparable, principal_axes
from morphograph.stats.subtypes_valley import Evidence, deepest_valley, held_out_evidence

ALPHA = 0.05
# In a large cohort the slightest dip is significant.
MAX_VALLEY_TO_HEAP = 0.75
SAMPLES_PER_AXIS, MIN_AXES, MAX_AXES = 15, 3, 12
OUTLIER_RADIUS = 1.5
MAX_REFITTED = 500
# Were each subject one heap, samples would vary no more within a subject than within a side.
MIN_SUBJECT_TO_SIDE_VARIANCE = 1.5
MIN_SUBJECTS, MIN_REPLICATES, SUBJECTS_PER_AXIS = 3, 4, 4


class Split(NamedTuple):
    """`points` and `sides` have a row for each sample. A split that the data do not support has no `evidence`."""

    points: Array
    sides: Array
    evidence: Evidence | None = None


def supported_split(values: Array, subjects: Array, smallest: int, rng: np.random.Generator) -> Split | None:
    """A split at a valley that held-out samples confirm, with at least `smallest` samples on each side."""
    if len(values) < 2 * smallest or not (space := comparable(values, rng)).size:
        return None
    searched = _ordinary_rows(space, smallest)
    owners = codes(subjects[searched])
    for points in _views(space, searched, owners):
        own = points[searched]
        evidence = held_out_evidence(own, np.arange(len(own)), rng)
        if not _is_clear(evidence):
            continue
        position = deepest_valley(own, rng).position(points)
        sides = position > 0
        if min(sides.sum(), (~sides).sum()) >= smallest and _is_beyond_subjects(own, position[searched], owners, rng):
            return Split(points, sides, evidence)
    return None


def forced_split(values: Array, rng: np.random.Generator) -> Split | None:
    """Ward's two clusters, with no regard to whether a valley parts them. None if no feature varies."""
    if not (space := comparable(values, rng)).size:
        return None
    points = space @ principal_axes(space, _axis_count(len(space)))
    return Split(points, cut(linkage(points, "ward"), 2) == 1)


def refitted_sides(split: Split, drawn: Array, rng: np.random.Generator) -> Array:
    """Every sample's side once the split is fitted again on the `drawn` rows. A side with none of them is lost."""
    points, sides = split.points[drawn], split.sides[drawn]
    if sides.all() or not sides.any():
        return np.full(len(split.sides), sides.any())
    if split.evidence is None:
        points = split.points[rng.permutation(drawn)[:MAX_REFITTED]]
        again = cut(linkage(points, "ward"), 2)
        new_sides = cdist(split.points, _means(points, again)).argmin(axis=1) == 1
    else:
        new_sides = deepest_valley(points, rng, sides).position(split.points) > 0
    is_turned = np.mean(new_sides == split.sides) < 0.5
    return new_sides ^ is_turned


def _is_clear(evidence: Evidence) -> bool:
    return evidence.p < ALPHA and evidence.valley <= MAX_VALLEY_TO_HEAP * evidence.heap


def _axis_count(samples: int) -> int:
    return int(np.clip(samples // SAMPLES_PER_AXIS, MIN_AXES, MAX_AXES))


def _ordinary_rows(space: Array, smallest: int) -> Array:
    """All but the outliers that are too few to be a subtype."""
    radii = np.linalg.norm(space, axis=1)
    return np.flatnonzero(radii <= OUTLIER_RADIUS * np.sort(radii)[-smallest])


def _views(space: Array, searched: Array, subjects: Array) -> Iterator[Array]:
    """The samples on their principal axes; then on those within subjects, which differences between them can hide."""
    own, count = space[searched], _axis_count(len(searched))
    yield space @ principal_axes(own - own.mean(axis=0), count)
    if 1 < subjects.max() + 1 <= len(subjects) / 2:
        yield space @ principal_axes(own - _means(own, subjects)[subjects], count)


def _is_beyond_subjects(points: Array, position: Array, subjects: Array, rng: np.random.Generator) -> bool:
    """Subjects that merely differ also leave valleys between them, so one of three things must hold as well."""
    is_replicated = subjects.max() + 1 < len(subjects)
    return (
        not is_replicated
        or _parts_each_subject(position, subjects)
        or _subjects_lie_apart(points, position, subjects)
        or (subjects.max() + 1 >= MIN_SUBJECTS and _is_clear(held_out_evidence(points, subjects, rng)))
    )


def _parts_each_subject(position: Array, subjects: Array) -> bool:
    within_subjects, within_sides = (_variance_within(position[:, None], by) for by in (subjects, codes(position > 0)))
    return within_subjects > MIN_SUBJECT_TO_SIDE_VARIANCE * within_sides


def _subjects_lie_apart(points: Array, position: Array, subjects: Array) -> bool:
    """Hotelling's test between the subjects of the two sides, with Bonferroni's rule over all ways to choose sides.

    It takes the subjects' means on their own leading axes, which leaves the test exact (Läuter's principle).
    """
    centres, sides = _means(points, subjects), _means(position[:, None], subjects)[:, 0] > 0
    count, on_one_side = len(centres), int(sides.sum())
    if count < MIN_SUBJECTS or on_one_side in (0, count) or len(points) < MIN_REPLICATES * count:
        return False
    _, spreads, axes = np.linalg.svd(points - centres[subjects], full_matrices=False)
    centres = (centres - centres.mean(axis=0)) @ axes.T / (spreads + 1e-9 * np.linalg.norm(points))
    width = int(np.clip(count // SUBJECTS_PER_AXIS, 1, points.shape[1]))
    scores = np.linalg.svd(centres, full_matrices=False)[0][:, :width]
    unexplained = max(1 - np.square(sides @ scores).sum() / (count * sides.var()), 0)
    p = betainc((count - width - 1) / 2, width / 2, unexplained)
    return bool(p < ALPHA / (comb(count, on_one_side) * (count // 2)))


def _means(points: Array, labels: Array) -> Array:
    sums = np.zeros((labels.max() + 1, points.shape[1]))
    np.add.at(sums, labels, points)
    return sums / np.bincount(labels)[:, None]


def _variance_within(points: Array, labels: Array) -> float:
    """Pooled over the labels, and summed over the columns."""
    return np.square(points - _means(points, labels)[labels]).sum() / (len(points) - labels.max() - 1)
