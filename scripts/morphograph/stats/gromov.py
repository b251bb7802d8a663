"""Gromov-Wasserstein distances between metric spaces of equally many points."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import ot

from morphograph.arrays import Array


def gromov_wasserstein(a: Array, b: Array, starts: int, seed: int = 0) -> float:
    """The root of the least square loss over several starts; the problem is not convex."""
    n = len(a)
    weights, scale = np.full(n, 1 / n), max(a.max(), b.max())
    a, b = a.astype(float) / scale, b.astype(float) / scale
    losses = [
        ot.gromov.gromov_wasserstein2(a, b, weights, weights, symmetric=True, G0=coupling, tol_rel=1e-3)
        for coupling in islice(_first_couplings(a, b, seed), starts)
    ]
    return float(scale * np.sqrt(max(min(losses), 0)))


def _first_couplings(a: Array, b: Array, seed: int) -> Iterator[Array]:
    """Points matched by their rank of eccentricity, then not matched at all, and from then on at random."""
    n, rng = len(a), np.random.default_rng(seed)

    def matched_with(partners: Array) -> Array:
        coupling = np.zeros((n, n))
        coupling[np.argsort(a.sum(axis=1)), partners] = 1 / n
        return coupling

    yield matched_with(np.argsort(b.sum(axis=1)))
    yield np.full((n, n), 1 / n**2)
    while True:
        yield matched_with(rng.permutation(n))


def distance_part(spaces: Array, part: int, parts: int, starts: int, seed: int) -> Array:
    """Every `parts`-th entry of the condensed matrix. Each pair is solved once, which makes the matrix symmetric."""
    first, second = (index[part::parts] for index in np.triu_indices(len(spaces), 1))
    return np.array(
        [gromov_wasserstein(spaces[i], spaces[j], starts, seed) for i, j in zip(first, second, strict=True)]
    )
