"""Graphs as evenly spread points, for the methods that do not use feature tables."""

import numpy as np
from scipy.spatial.distance import cdist

from morphograph.arrays import Array
from morphograph.graph.curves import locate, spread, values_along
from morphograph.graph.paths import shortest_paths
from morphograph.graph.shape import ShapeGraph


def cloud(graph: ShapeGraph, count: int) -> Array:
    """Rows of centred position, unit tangent, and the length that the point stands for."""
    edges, fractions = spread(graph, count)
    positions = values_along(graph, graph.points, edges, fractions) - graph.centroid
    tangents = graph.tangents[locate(graph, edges, fractions)[0]]
    return np.column_stack([positions, tangents, np.full(count, graph.length / count)])


def metric_space(graph: ShapeGraph, count: int, metric: str) -> Array:
    """Distances between the points: `euclidean`, or `geodesic` along the branches."""
    edges, fractions = spread(graph, count)
    if metric == "euclidean":
        points = values_along(graph, graph.points, edges, fractions)
        return cdist(points, points)
    to_ends = np.column_stack([fractions, 1 - fractions]) * graph.arc_lengths[edges, None]
    nodes, ends = np.unique(graph.edges[edges].ravel(), return_inverse=True)
    between = np.array([shortest_paths(graph, graph.arc_lengths, node)[0][nodes] for node in nodes.tolist()])
    through_ends = (to_ends.reshape(-1, 1) + between[np.ix_(ends, ends)] + to_ends.ravel()).reshape(count, 2, count, 2)
    along_branch = np.where(edges[:, None] == edges, np.abs(to_ends[:, :1] - to_ends[:, 0]), np.inf)
    return np.minimum(through_ends.min(axis=(1, 3)), along_branch)
