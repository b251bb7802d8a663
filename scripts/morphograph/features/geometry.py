"""Bending, turning and hull size."""

import numpy as np
from numba import njit
from scipy.spatial import ConvexHull, QhullError

from morphograph.arrays import Array, norms
from morphograph.features import ratio
from morphograph.graph.shape import ShapeGraph

_GAUSSIAN_REACH = 4.5  # exp(-x^2) is below 2e-9 from here on
_FLAT_HULL = 1e-12  # the least variance as a share of the greatest


def bending_energies(graph: ShapeGraph, scale: float) -> Array:
    """Mean squared curvature of each branch, with every corner spread over a Gaussian of fixed scale.

    With turns d (changes of the unit tangent) at arc lengths s, the integral of the squared curvature is the sum over
    all pairs of corners of (d_j . d_k) exp(-((s_j - s_k) / (2 scale))^2) / (2 scale sqrt(pi)).
    """
    turns = np.diff(graph.tangents, axis=0)
    totals = _smoothed_turns(turns, np.cumsum(graph.step_lengths) / (2 * scale), graph.step_offsets)
    return np.maximum(totals, 0) / (2 * scale * np.sqrt(np.pi) * graph.arc_lengths)


@njit(cache=True, fastmath=True)
def _smoothed_turns(turns: Array, arc: Array, step_offsets: Array) -> Array:
    """Per branch, the sum over pairs of corners. A pair of different corners is visited once and counts twice."""
    totals = np.zeros(len(step_offsets) - 1)
    for e in range(len(totals)):
        stop = step_offsets[e + 1] - 1
        for j in range(step_offsets[e], stop):
            for k in range(j, stop):
                apart = arc[k] - arc[j]
                if apart > _GAUSSIAN_REACH:
                    break
                product = 0.0
                for axis in range(turns.shape[1]):
                    product += turns[j, axis] * turns[k, axis]
                totals[e] += product * (1.0 if k == j else 2 * np.exp(-apart * apart))
    return totals


def angles_between(a: Array, b: Array) -> Array:
    """Between rows of unit vectors; exact near 0 and pi, where arccos is not."""
    return 2 * np.arctan2(norms(a - b), norms(a + b))


def mean_curvatures(graph: ShapeGraph) -> Array:
    """Total turning angle over length, per branch."""
    within_a_branch = np.diff(graph.step_edges) == 0
    turning = np.where(within_a_branch, angles_between(graph.tangents[1:], graph.tangents[:-1]), 0)
    return np.bincount(graph.step_edges[1:], turning, graph.n_edges) / graph.arc_lengths


def tortuosities(graph: ShapeGraph) -> Array:
    """Arc over chord, per branch; NaN for loops."""
    return graph.arc_lengths / np.where(graph.chords > 0, graph.chords, np.nan)


def circuity(graph: ShapeGraph) -> float:
    """Total arc length over total chord length."""
    return ratio(graph.length, graph.chords.sum())


def hull_size(graph: ShapeGraph) -> float:
    """Area in 2D, volume in 3D; NaN where the hull is flat."""
    variances = graph.principal.variances
    if variances[-1] < _FLAT_HULL * variances[0]:
        return np.nan
    try:
        return ConvexHull(graph.points - graph.centroid).volume
    except QhullError:
        return np.nan
