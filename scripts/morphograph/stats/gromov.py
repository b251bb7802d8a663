"""Gromov-Wasserstein distances between metric spaces of equally many points.

All points weigh the same, so a coupling is sought among the matchings of one space's points with the other's. The
problem is not convex, and the start decides both the time taken and the minimum found. `gromov_start` finds a good one.
"""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import ot

from morphograph.arrays import Array
from morphograph.stats.gromov_start import Outline, affinities, outline_of

# A descent ends once another step promises less than this share of the loss.
_SETTLED = 2e-3
_MAX_PIVOTS = 10**9  # POT's default stops short of the optimum for thousands of points


class _Space(NamedTuple):
    distances: Array
    outline: Outline


def gromov_wasserstein(a: Array, b: Array, starts: int, seed: int = 0) -> float:
    """The root of the least square loss over several starts, for two matrices of distances."""
    return _distance(_Space(a, outline_of(a)), _Space(b, outline_of(b)), starts, seed)


def distance_part(spaces: Array, part: int, parts: int, starts: int, seed: int) -> Array:
    """Every `parts`-th entry of the condensed matrix."""

    @cache
    def space(index: int) -> _Space:
        return _Space(spaces[index], outline_of(spaces[index]))

    first, second = (index[part::parts] for index in np.triu_indices(len(spaces), 1))
    return np.array([_distance(space(i), space(j), starts, seed) for i, j in zip(first, second, strict=True)])


def _distance(one: _Space, other: _Space, starts: int, seed: int) -> float:
    # The smaller space goes first, so that the result does not depend on the order of the samples.
    one, other = sorted((one, other), key=lambda space: space.outline.size)
    a, b = one.distances.astype(float), other.distances.astype(float)
    losses = [_descend(a, b, start) for start in islice(_starts(one.outline, other.outline, seed), starts)]
    return float(np.sqrt(min(losses)))


def _starts(a: Outline, b: Outline, seed: int) -> Iterator[Array]:
    """Affinities between the points: from the best pose, then by eccentricity alone, and from then on at random."""
    yield affinities(a, b)
    yield np.outer(a.eccentricities, b.eccentricities)
    rng = np.random.default_rng(seed)
    while True:
        yield rng.random((len(a.axes), len(b.axes)))


def _descend(a: Array, b: Array, affinity: Array) -> float:
    """The loss where conditional gradient steps end. It falls fastest towards the matching with most affinity a P b."""
    least = np.inf
    while True:
        partners = _best_matching(affinity)
        matched = b[partners]
        loss = np.square(a - matched[:, partners]).mean()
        affinity = a @ matched
        if loss >= least or _promise(affinity[:, partners]) <= _SETTLED * loss:
            return min(loss, least)
        least = loss


def _promise(affinity: Array) -> float:
    """About what another step would take off the loss, at a small share of its cost.

    It is the first-order gain if each point made its best exchange of partners. The matching is on the diagonal.
    """
    by_taking = affinity - affinity.diagonal()
    by_exchanging = by_taking + by_taking.T
    return 2 * by_exchanging.max(axis=1).sum() / affinity.size


def _best_matching(affinity: Array) -> Array:
    """Each row's column in the matching of the greatest total affinity, by POT's network simplex."""
    # A constant for each row and column changes no matching's rank, and these save pivots.
    cost = affinity.mean(axis=0, dtype=float) - affinity
    cost -= cost.min(axis=1, keepdims=True)
    cost -= cost.min(axis=0)
    cost /= cost.max() or 1
    ones = np.ones(len(cost))
    return ot.emd(ones, ones, cost, _MAX_PIVOTS, center_dual=False, check_marginals=False).argmax(axis=1)
