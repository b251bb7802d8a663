"""Clouds in each graph's own frame, so that how a sample lay is nothing that a network can learn."""

import numpy as np

from morphograph.arrays import Array
from morphograph.features.clouds import cloud
from morphograph.graph.shape import ShapeGraph


def framed_cloud(graph: ShapeGraph, count: int) -> Array:
    """A `cloud` in the graph's own frame.

    The frame leaves eight poses open, which `learning.neural.views.symmetries` lists.
    """
    positions, tangents, lengths = np.split(cloud(graph, count), [graph.dim, 2 * graph.dim], axis=1)
    axes = _fourfold_axes(graph) if graph.dim == 2 else graph.principal.axes
    return np.hstack([positions @ axes, tangents @ axes, lengths])


def _fourfold_axes(graph: ShapeGraph) -> Array:
    """The two perpendicular directions that the curves follow most, as columns.

    A mesh's principal axes follow its outline, and in a square tile they are noise.
    """
    directions = graph.tangents[:, 0] + 1j * graph.tangents[:, 1]
    # The fourth power is the same for directions that differ by quarter turns.
    angle = np.angle(graph.step_lengths @ directions**4) / 4
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
