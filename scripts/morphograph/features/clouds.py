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
    steps, _ = locate(graph, edges, fractions)
    return np.column_stack([positions, graph.tangents[steps], np.full(count, graph.length / count)])


def metric_space(graph: ShapeGraph, count: int, metric: str) -> Array:
    """Distances between the points: `euclidean`, or `geodesic` along the branches."""
    edges, fractions = spread(graph, count)
    if metric == "euclidean":
        points = values_along(graph, graph.points, edges, fractions)
        return cdist(points, points)
    return _geodesic_distances(graph, edges, fractions)


def _geodesic_distances(graph: ShapeGraph, edges: Array, fractions: Array) -> Array:
    """A path leaves one point's branch by either end and enters the other's by either end, or stays on a shared one."""
    count = len(edges)
    to_ends = np.column_stack([fractions, 1 - fractions]) * graph.arc_lengths[edges, None]
    nodes, node_of_end = np.unique(graph.edges[edges].ravel(), return_inverse=True)
    between_nodes = np.array([shortest_paths(graph, graph.arc_lengths, v).distance[nodes] for v in nodes.tolist()])
    between_ends = between_nodes[np.ix_(node_of_end, node_of_end)]
    by_pair_of_ends = to_ends.reshape(-1, 1) + between_ends + to_ends.ravel()
    through_ends = by_pair_of_ends.reshape(count, 2, count, 2).min(axis=(1, 3))
    arc = to_ends[:, 0]
    same_branch = edges[:, None] == edges
    along_branch = np.where(same_branch, np.abs(arc[:, None] - arc), np.inf)
    return np.minimum(through_ends, along_branch)
