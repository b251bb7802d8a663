"""The paper's method: edges clustered by average linkage."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array, triu
from scipy.spatial import KDTree

from morphograph.arrays import Array
from morphograph.config.settings import Reduce
from morphograph.graph.curves import resample
from morphograph.graph.shape import ShapeGraph
from morphograph.reduction.cycle import cycle_with
from morphograph.reduction.distances import POINTS, chamfers, edge_distances, least_chamfers, pairs_at, snapped
from morphograph.stats.dendrogram import cut

# The first reach takes in about this many neighbours of the median branch.
_NEIGHBOURS = 24


def cluster_edges(graph: ShapeGraph, clusters: int, settings: Reduce) -> Array:
    """Labels from 0 for the branches, in exactly that many clusters.

    Only near pairs are measured, and lower bounds stand for the rest. A bound can only make a merge look better than
    it is, so clusters within which every pair was measured are those that all the distances would give.
    """
    if settings.edge_distance == "centroid":
        return cut(linkage(edge_distances(graph, "centroid"), "average"), clusters)
    curves, worst = resample(graph, POINTS) - graph.centroid, settings.edge_distance == "maximum"
    bounds = least_chamfers(curves)
    if worst:
        bounds /= 2
    distances = snapped(bounds, graph.gyration)
    reach = snapped(np.array(_first_reach(curves)), graph.gyration)
    is_bound = np.ones(len(distances), bool)
    while True:
        places = np.flatnonzero((distances <= reach) & is_bound)
        distances[places] = snapped(chamfers(curves, pairs_at(places, len(curves)), worst), graph.gyration)
        is_bound[places] = False
        labels = cut(linkage(distances, "average"), clusters)
        within = _places_within(labels)
        if not is_bound[within].any():
            return labels
        reach = 2 * distances[within].max()


def _first_reach(curves: Array) -> float:
    """A chamfer distance is about twice the distance between the centroids."""
    centres = curves.mean(axis=1)
    to_last_neighbour, _ = KDTree(centres).query(centres, [min(_NEIGHBOURS, len(centres))])
    return 2 * float(np.median(to_last_neighbour))


def _places_within(labels: Array) -> Array:
    """The places, in condensed order, of the pairs that share a label."""
    n = len(labels)
    membership = csr_array((np.ones(n, bool), (np.arange(n), labels)))
    first, second = np.array(triu(membership @ membership.T, 1).coords, np.int64)
    return first * n - first * (first + 1) // 2 + second - first - 1


step = cycle_with(cluster_edges)
