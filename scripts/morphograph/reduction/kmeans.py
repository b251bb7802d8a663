"""Edges clustered by k-means on their centroids, weighted by length (section 5.1 of the paper)."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from morphograph.arrays import Array
from morphograph.config.settings import Reduce
from morphograph.graph.curves import resample
from morphograph.graph.shape import ShapeGraph
from morphograph.reduction.cycle import cycle_with
from morphograph.reduction.distances import POINTS


def cluster_edges(graph: ShapeGraph, clusters: int, settings: Reduce) -> Array:
    """Labels from 0 for the branches, in at most that many clusters."""
    centroids = resample(graph, POINTS).mean(axis=1) - graph.centroid
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # branches with one centroid
        labels = KMeans(clusters, n_init=1, random_state=0).fit_predict(centroids, sample_weight=graph.arc_lengths)
    return np.unique(labels, return_inverse=True)[1]


step = cycle_with(cluster_edges)
