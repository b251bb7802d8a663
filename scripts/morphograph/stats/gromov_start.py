"""A start for Gromov-Wasserstein: two spaces are laid on each other in several poses, and the best fit is refined.

Centred by rows and columns, minus a matrix of distances is close to X X' for a few principal axes X. With e for the
centred row means, a coupling P then has a low loss if its agreement |X' P Y|^2 + 2 e' P f is high. The small matrix
X' P Y is the pose. Each round makes a blurred coupling from the pose, and a new pose from that coupling.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from morphograph.arrays import Array

_AXES = 16
_SINKHORN_STEPS = 4
_LEAST_EXPONENT = -30  # keeps the kernel and its scalings within float32
# The first two axes of one space laid on those of the other, in either order and with either sign.
_TURNS = np.array([np.diag([x, y])[::order] for order in (1, -1) for x in (1, -1) for y in (1, -1)], np.float32)


class _Round(NamedTuple):
    """The entropic regularisation, for outlines of size 1, and how many poses go on to the next round."""

    blur: float
    kept: int


_ROUNDS = (
    _Round(0.2, len(_TURNS)),
    _Round(0.1, 4),
    _Round(0.05, 2),
    _Round(0.03, 1),
    _Round(0.02, 1),
    _Round(0.01, 1),
    _Round(0.005, 1),
)


class Outline(NamedTuple):
    """Each point's place along the `axes`, widest first, and its mean distance less the mean of all.

    Both are for the space divided by its `size`, the standard deviation of its distances as far as they explain it.
    """

    axes: Array
    eccentricities: Array
    size: float


def outline_of(distances: Array) -> Outline:
    """Classical scaling of the roots of the distances."""
    n = len(distances)
    means = distances.mean(axis=1, dtype=float)
    eccentricities = means - means.mean()
    values, vectors = eigh(eccentricities[:, None] + means - distances, subset_by_index=(max(n - _AXES, 0), n - 1))
    values = np.maximum(values, 0)
    size = float(np.sqrt(np.square(values / n).sum() + np.square(eccentricities).mean())) or 1.0
    axes = (vectors * np.sqrt(values / size))[:, ::-1]
    return Outline(axes.astype(np.float32), (eccentricities / size).astype(np.float32), size)


def affinities(a: Outline, b: Outline) -> Array:
    """How well each point of `a` suits each point of `b`, in the pose that agrees best."""
    n, n_axes = a.axes.shape
    poses = np.zeros((len(_TURNS), n_axes, n_axes), np.float32)
    poses[:, :2, :2] = _TURNS * np.outer(a.axes[:, :2].std(axis=0), b.axes[:, :2].std(axis=0))
    by_eccentricity = np.outer(a.eccentricities, b.eccentricities)
    prices = np.zeros((len(poses), 1, n), np.float32)
    for blur, kept in _ROUNDS:
        couplings, prices = _blurred_couplings(a.axes @ poses @ b.axes.T + by_eccentricity, prices, blur)
        poses = a.axes.T @ couplings @ b.axes / n
        if kept < len(poses):
            agreement = np.square(poses).sum(axis=(1, 2)) + 2 * (a.eccentricities @ couplings @ b.eccentricities) / n
            best = np.argsort(-agreement, kind="stable")[:kept]
            poses, prices = poses[best], prices[best]
    return a.axes @ poses[0] @ b.axes.T + by_eccentricity


def _blurred_couplings(affinity: Array, prices: Array, blur: float) -> tuple[Array, Array]:
    """A few steps of Sinkhorn's scaling on a stack of matrices, which is overwritten; rows and columns sum to about 1.

    `prices` are the columns' dual variables, which carry the progress from round to round.
    """
    affinity -= prices
    affinity -= affinity.max(axis=2, keepdims=True)
    affinity /= blur
    kernel = np.exp(np.maximum(affinity, _LEAST_EXPONENT, out=affinity), out=affinity)
    columns = np.ones_like(prices)
    for _ in range(_SINKHORN_STEPS):
        rows = 1 / (kernel @ columns.mT)
        columns = 1 / (rows.mT @ kernel)
    kernel *= rows
    kernel *= columns
    return kernel, prices - blur * np.log(columns)
