"""The paper's method: edges clustered by average linkage."""

from scipy.cluster.hierarchy import linkage

from morphograph.arrays import Array
from morphograph.config.settings import Reduce
from morphograph.graph.shape import ShapeGraph
from morphograph.reduction.cycle import cycle_with
from morphograph.reduction.distances import edge_distances
from morphograph.stats.dendrogram import cut


def cluster_edges(graph: ShapeGraph, clusters: int, settings: Reduce) -> Array:
    """Labels from 0 for the branches, in exactly that many clusters."""
    return cut(linkage(edge_distances(graph, settings.edge_distance), "average"), clusters)


step = cycle_with(cluster_edges)
