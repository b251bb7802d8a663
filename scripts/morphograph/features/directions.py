"""Statistics of the undirected tangents, weighted by length."""

import numpy as np

from morphograph.arrays import Array
from morphograph.features import Features
from morphograph.features.spectrum import shannon
from morphograph.graph.shape import ShapeGraph

# Direction bins: sectors of the half circle in 2D, and in 3D rings of equal area on the half sphere, cut into sectors.
SECTORS_2D = 18
RINGS_3D, SECTORS_3D = 8, 16
# The bins are laid at this many offsets. A fine sector is the angle between two of them.
OFFSETS = 4

# The absolute cosines with the mean direction that part four bands, which even directions would fill equally.
_BAND_LIMITS = {2: np.cos(np.pi / 8 * np.array([3, 2, 1])), 3: np.array([0.25, 0.5, 0.75])}
# Drawn and pixel data put directions exactly on band limits, where rounding must not pick the side.
_NUDGE = 1e-7
_EQUAL_MOMENTS = 1e-9
_NO_VARIANCE = 1e-14
_ON_EQUATOR = 1e-6
_ON_POLE = 1 - 1e-12


def direction_features(graph: ShapeGraph) -> Features:
    """The spread about the mean direction, the shares of length from along it to across it, and the entropy."""
    moments, axes = np.linalg.eigh(graph.tangent_moments)
    cosines = np.abs(graph.tangents @ _mean_direction(graph, moments, axes))
    bands = np.searchsorted(_BAND_LIMITS[graph.dim], cosines + _NUDGE)
    shares = np.bincount(bands, graph.step_lengths / graph.length, minlength=4)
    return {
        "direction_std": _direction_std(moments),
        **{f"direction_q{k}": share for k, share in enumerate(shares[::-1], 1)},
        **entropy_and_order(graph),
    }


def _direction_std(moments: Array) -> float:
    """From the rising eigenvalues of the tangents' moments."""
    if len(moments) == 2:
        # The circular variance of the doubled angles is -2 log R, and their resultant R is the gap between the moments.
        resultant = max(moments[1] - moments[0], _EQUAL_MOMENTS)
        variance = -2 * np.log(resultant)
    else:
        # The largest moment is the mean squared cosine with the mean direction.
        variance = 1 - moments[2]
    return np.sqrt(variance) if variance > _NO_VARIANCE else 0.0


def _mean_direction(graph: ShapeGraph, moments: Array, axes: Array) -> Array:
    """The axis of the largest moment. Where several tie, as in a grid, the one along which the graph extends most."""
    tied = axes[:, moments > moments[-1] - _EQUAL_MOMENTS]
    if tied.shape[1] == 1:
        return tied[:, 0]
    _, by_extent = np.linalg.eigh(tied.T @ graph.covariance @ tied)
    return tied @ by_extent[:, -1]


def entropy_and_order(graph: ShapeGraph) -> Features:
    """Mean entropy H over several offsets of bins laid in the principal frame, and the order 1 - (H / log bins)^2.

    The offsets are symmetric, so the axes' arbitrary signs only permute the bins.
    """
    tangents = graph.tangents @ graph.principal.axes
    weights = graph.step_lengths / graph.length
    if graph.dim == 2:
        entropy, n_bins = _entropy_2d(tangents, weights), SECTORS_2D
    else:
        entropy, n_bins = _entropy_3d(tangents, weights), RINGS_3D * SECTORS_3D
    return {"direction_entropy": entropy, "orientation_order": max(1 - (entropy / np.log(n_bins)) ** 2, 0)}


def _entropy_2d(tangents: Array, weights: Array) -> float:
    half_turns = np.arctan2(tangents[:, 1], tangents[:, 0]) / np.pi
    shares = np.bincount(_fine_sector(half_turns, SECTORS_2D), weights, SECTORS_2D * OFFSETS)
    return _mean_entropy(shares[None, :])


def _entropy_3d(tangents: Array, weights: Array) -> float:
    """The pole is the first principal axis."""
    n_fine = SECTORS_3D * OFFSETS
    height = np.abs(tangents[:, 0])
    ring = np.minimum(((height + _NUDGE) * RINGS_3D).astype(np.int64), RINGS_3D - 1)
    turns = np.arctan2(tangents[:, 2], tangents[:, 1]) / (2 * np.pi)
    # A tangent that points below the equator stands for its opposite, half a turn away.
    sector = _fine_sector(np.where(tangents[:, 0] < 0, turns + 0.5, turns), SECTORS_3D)
    # On the equator, opposite azimuths are one direction.
    sector[height < _ON_EQUATOR] %= n_fine // 2
    # At the pole, azimuth is noise, so the pole is a bin of its own.
    on_pole = height > _ON_POLE
    pole_share = weights[on_pole].sum()
    shares = np.bincount(ring * n_fine + sector, np.where(on_pole, 0, weights), RINGS_3D * n_fine)
    return _mean_entropy(shares.reshape(RINGS_3D, n_fine)) + shannon(np.array([pole_share]))


def _fine_sector(share_of_ring: Array, sectors: int) -> Array:
    return np.floor(share_of_ring * sectors * OFFSETS + 0.5).astype(np.int64) % (sectors * OFFSETS)


def _mean_entropy(shares: Array) -> float:
    """From shares by ring and fine sector. Every window of OFFSETS fine sectors is one bin at one offset."""
    n_fine = shares.shape[1]
    wrapped = np.concatenate([shares, shares[:, : OFFSETS - 1]], axis=1)
    windows = sum(wrapped[:, k : k + n_fine] for k in range(OFFSETS))
    return shannon(np.ravel(windows)) / OFFSETS
