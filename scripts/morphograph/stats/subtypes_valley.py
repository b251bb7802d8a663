"""Finding a direction along which samples fall into two heaps, and testing it on samples that had no say in it.

Along any fixed direction, a density with one peak cannot hold less in a window than in both of two equally wide
windows to its left and right. That is true whatever its skew or tails, so the test needs no model of the population.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.special import betainc, ndtr

from morphograph.arrays import Array
from morphograph.stats.dendrogram import top_branches

BINS = 48
WINDOW_BINS = np.array([3, 4, 6, 8, 11, 15])
REFINEMENTS = 4
STARTING_BRANCHES, MAX_STARTING_SAMPLES = 12, 300
# The search can carve a dip to about this share of the heap out of any cloud, so only what lies below it scores.
CHANCE_DIP = 0.6
# About so many samples stray into a valley that was empty where it was found.
STRAYS = 2
FOLDS = 5
# Few samples are dealt into folds several times, so that the result leans less on one deal.
MAX_DEALS, DEALT_SAMPLES = 3, 200

_BIN = np.arange(BINS)
_WIDTH, _DISTANCE = WINDOW_BINS[:, None, None], np.abs(_BIN[:, None] - _BIN)
# Windows are placed by counts with blurred edges, which centres a valley in its gap.
_BLURRED_WINDOWS = ndtr((_WIDTH / 2 - _DISTANCE) / (_WIDTH / 6))


class Valley(NamedTuple):
    """Three windows of one `width` along a `direction`. Their `centres` lie on a heap, the valley and a heap."""

    direction: Array
    centres: Array
    width: float

    def position(self, points: Array) -> Array:
        """Along the direction, with the valley at 0."""
        return points @ self.direction - self.centres[1]

    def windows(self, points: Array) -> Array:
        """For each point, whether it lies in each of the three windows."""
        return np.abs((points @ self.direction)[:, None] - self.centres) < self.width / 2


class Evidence(NamedTuple):
    """The held-out samples in the valley, and in the smaller of the two heaps."""

    valley: float
    heap: float

    @property
    def p(self) -> float:
        """The binomial chance of so few in the valley, were it as dense as the heap."""
        return float(betainc(self.heap, self.valley + 1, 0.5)) if self.heap else 1.0


def deepest_valley(points: Array, rng: np.random.Generator, sides: Array | None = None) -> Valley:
    """The best of many starts, or the one that the partition `sides` leads to.

    Each start alternates between cutting at its valley and turning to Fisher's discriminant of that cut.
    """
    centred = points - points.mean(axis=0)
    discriminant = np.linalg.pinv(centred.T @ centred, hermitian=True) @ centred.T
    if sides is None:
        starts = np.hstack([_starting_sides(own, rng) for own in (centred, centred / centred.std(axis=0))])
        directions = np.hstack([np.eye(points.shape[1]), centred.T @ starts, discriminant @ starts])
    else:
        directions = discriminant @ sides[:, None]
    found = []
    for _ in range(REFINEMENTS):
        positions = points @ directions
        scores, centres, _ = _best_windows(positions, _depth)
        found.append((scores.max(), directions[:, scores.argmax()]))
        directions = discriminant @ (positions > centres[:, 1])
    direction = max(found, key=lambda scored: scored[0])[1]
    _, centres, widths = _best_windows(points @ direction[:, None], _expected_evidence)
    return Valley(direction, centres[0], widths[0])


def held_out_evidence(points: Array, units: Array, rng: np.random.Generator) -> Evidence:
    """Each fold of `units` is counted in the windows that the other folds chose. A unit counts once in all."""
    deals = int(np.clip(DEALT_SAMPLES // len(points), 1, MAX_DEALS))
    smaller, valley, larger = np.mean([_held_out_counts(points, units, rng) for _ in range(deals)], axis=0)
    return Evidence(valley, min(smaller, larger))


def _held_out_counts(points: Array, units: Array, rng: np.random.Generator) -> Array:
    sizes = np.bincount(units)
    folds = (rng.permutation(len(sizes)) % FOLDS)[units]
    counts = np.zeros(3)
    for fold in np.unique(folds):
        is_held = folds == fold
        valley = deepest_valley(points[~is_held], rng)
        own = (1 / sizes[units[is_held]]) @ valley.windows(points[is_held])
        # The smaller heap always comes first, whichever way the direction points.
        left, _, right = valley.windows(points[~is_held]).sum(axis=0)
        counts += own if left <= right else own[::-1]
    return counts


def _starting_sides(centred: Array, rng: np.random.Generator) -> Array:
    """A column for each of the main branches of Ward's tree, which is 1 for its members."""
    rows = rng.permutation(len(centred))[:MAX_STARTING_SAMPLES]
    members = top_branches(linkage(centred[rows], "ward"), STARTING_BRANCHES)
    sides = np.zeros((len(centred), members.shape[1]))
    sides[rows] = members - members.mean(axis=0)
    return sides


def _best_windows(positions: Array, score: Callable[[Array, Array], Array]) -> tuple[Array, Array, Array]:
    """For each column: how clear its best valley is, the centres of the three windows, and their width."""
    count = positions.shape[1]
    low, step = positions.min(axis=0), np.maximum(np.ptp(positions, axis=0), 1e-12) / (BINS - 1)
    bins = np.rint((positions - low) / step).astype(int) + BINS * np.arange(count)
    histograms = np.bincount(bins.ravel(), minlength=BINS * count).reshape(count, BINS)
    # The axes are the window's width, the column and the window's centre.
    held = histograms @ _BLURRED_WINDOWS
    fullest_before = np.maximum.accumulate(held, axis=2)
    fullest_after = np.maximum.accumulate(held[..., ::-1], axis=2)[..., ::-1]
    scores = np.full(held.shape, -np.inf)
    for index, width in enumerate(WINDOW_BINS):
        heap = np.minimum(fullest_before[index, :, : -2 * width], fullest_after[index, :, 2 * width :])
        scores[index, :, width:-width] = score(heap, held[index, :, width:-width])
    by_column = scores.transpose(1, 0, 2).reshape(count, -1)
    chosen, valley = np.divmod(by_column.argmax(axis=1), BINS)
    width, own = WINDOW_BINS[chosen], held[chosen, np.arange(count)]
    left = np.where((valley - width)[:, None] >= _BIN, own, -1).argmax(axis=1)
    right = np.where((valley + width)[:, None] <= _BIN, own, -1).argmax(axis=1)
    centres = low[:, None] + step[:, None] * np.column_stack([left, valley, right])
    return by_column.max(axis=1), centres, width * step


def _depth(heap: Array, valley: Array) -> Array:
    """A z-score, since Anscombe's roots of all counts have about one variance. It ranks directions."""
    return np.sqrt(CHANCE_DIP * heap + 3 / 8) - np.sqrt(valley + 3 / 8)


def _expected_evidence(heap: Array, valley: Array) -> Array:
    """The z-score to expect of held-out samples. It places the windows."""
    return np.sqrt(heap + STRAYS) - np.sqrt(valley + STRAYS)
