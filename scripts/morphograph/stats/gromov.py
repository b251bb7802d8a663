"""Gromov-Wasserstein distances between metric spaces of equally many points."""

import numpy as np
import ot

from morphograph.arrays import Array


def gromov_wasserstein(a: Array, b: Array, starts: int, seed: int = 0) -> float:
    """The root of the least square loss over several starts; the problem is not convex."""
    n = len(a)
    weights, scale = np.full(n, 1 / n), max(a.max(), b.max())
    a, b = a.astype(float) / scale, b.astype(float) / scale
    rng = np.random.default_rng(seed)
    losses = []
    for start in range(starts):
        # Points matched by rank of eccentricity, then no matching at all, then random ones.
        coupling = np.full((n, n), 1 / n**2) if start == 1 else np.zeros((n, n))
        if start != 1:
            coupling[np.argsort(a.sum(axis=1)), np.argsort(b.sum(axis=1)) if start == 0 else rng.permutation(n)] = 1 / n
        losses.append(ot.gromov.gromov_wasserstein2(a, b, weights, weights, symmetric=True, G0=coupling, tol_rel=1e-3))
    return float(scale * np.sqrt(max(min(losses), 0)))


def distance_part(spaces: Array, part: int, parts: int, starts: int, seed: int) -> Array:
    """Every `parts`-th entry of the condensed matrix. Each pair is solved once, which makes the matrix symmetric."""
    first, second = (index[part::parts] for index in np.triu_indices(len(spaces), 1))
    return np.array(
        [gromov_wasserstein(spaces[i], spaces[j], starts, seed) for i, j in zip(first, second, strict=True)]
    )
