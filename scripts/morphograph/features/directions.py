"""Statistics of the undirected tangents, weighted by length."""

import numpy as np

from morphograph.arrays import Array
from morphograph.features import Features
from morphograph.features.spectrum import shannon
from morphograph.graph.shape import ShapeGraph

OFFSETS = 4
# Drawn and pixel data put directions exactly on band limits, where rounding must not pick the side.
_NUDGE = 1e-7
_BAND_LIMITS = {2: np.cos(np.pi / 8 * np.array([3, 2, 1])), 3: np.array([0.25, 0.5, 0.75])}


def direction_features(graph: ShapeGraph) -> Features:
    weights = graph.step_lengths / graph.length
    moments, axes = np.linalg.eigh(graph.tangent_moments)
    # In 2D, the resultant of the doubled angles is the gap between the two moments.
    variance = -2 * np.log(max(moments[1] - moments[0], 1e-9)) if graph.dim == 2 else 1 - moments[2]
    alignment = np.abs(graph.tangents @ _mean_direction(graph, moments, axes))
    bands = np.bincount(np.searchsorted(_BAND_LIMITS[graph.dim], alignment + _NUDGE), weights, 4)[::-1]
    return {
        "direction_std": np.sqrt(variance) if variance > 1e-14 else 0.0,
        **{f"direction_q{k}": share for k, share in enumerate(bands, 1)},
        **entropy_and_order(graph),
    }


def _mean_direction(graph: ShapeGraph, moments: Array, axes: Array) -> Array:
    """Where directions tie for the mean, as in a grid, the one along which the graph extends most."""
    tied = axes[:, moments > moments[-1] - 1e-9]
    if tied.shape[1] == 1:
        return tied[:, 0]
    return tied @ np.linalg.eigh(tied.T @ graph.covariance @ tied)[1][:, -1]


def entropy_and_order(graph: ShapeGraph) -> Features:
    """Mean entropy over several offsets of bins laid in the principal frame.

    The offsets are symmetric, so the axes' arbitrary signs only permute the bins.
    """
    local = graph.tangents @ graph.principal[1]
    weights = graph.step_lengths / graph.length
    pole = 0.0
    if graph.dim == 2:
        rings, sectors = 1, 18
        cell = _fine_sector(np.arctan2(local[:, 1], local[:, 0]) / np.pi, sectors)
    else:
        rings, sectors = 8, 16
        height = np.abs(local[:, 0])
        azimuth = np.arctan2(local[:, 2], local[:, 1]) / (2 * np.pi) + 0.5 * (local[:, 0] < 0)
        sector = _fine_sector(azimuth, sectors)
        # On the equator, opposite azimuths are one direction; at the pole, azimuth is noise.
        sector[height < 1e-6] %= sectors * OFFSETS // 2
        polar = height > 1 - 1e-12
        pole, weights = weights[polar].sum(), weights * ~polar
        cell = np.minimum(((height + _NUDGE) * rings).astype(np.int64), rings - 1) * sectors * OFFSETS + sector
    fine = np.bincount(cell, weights, rings * sectors * OFFSETS).reshape(rings, -1)
    # Every window of OFFSETS fine sectors is one bin at one offset.
    wrapped = np.concatenate([fine, fine[:, : OFFSETS - 1]], axis=1)
    windows = sum(wrapped[:, k : k + fine.shape[1]] for k in range(OFFSETS))
    entropy = shannon(np.ravel(windows)) / OFFSETS + shannon(np.array([pole]))
    return {"direction_entropy": entropy, "orientation_order": max(1 - (entropy / np.log(rings * sectors)) ** 2, 0)}


def _fine_sector(turns: Array, sectors: int) -> Array:
    return np.floor(turns * sectors * OFFSETS + 0.5).astype(np.int64) % (sectors * OFFSETS)
