"""Communities of parcels with similar profiles."""

import random

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.degree import nearest_neighbours
from morphograph.brain.grouping import Grouping
from morphograph.config.settings import Communities


def communities(quantiles: Array, method: str, settings: Communities, seed: int) -> Array:
    """Each parcel's community, numbered from 1 in order of mean log-Jacobian; 0 for undefined parcels."""
    defined = np.isfinite(quantiles).all(axis=1)
    values = quantiles[defined].astype(float)
    find = {"leiden": _leiden, "kmeans": _kmeans}[method]
    numbers = np.zeros(len(quantiles), np.int32)
    numbers[defined] = _numbered_by_mean(find(values, settings, seed), values)
    return numbers


def _numbered_by_mean(found: Array, values: Array) -> Array:
    _, community = np.unique(found, return_inverse=True)  # k-means may leave a cluster empty
    means = Grouping(community).means(values.mean(axis=1, keepdims=True)).ravel()
    rank = np.argsort(np.argsort(means))
    return rank[community] + 1


def _leiden(values: Array, settings: Communities, seed: int) -> Array:
    """Maximise modularity on the graph that links each parcel to its most similar others."""
    import igraph

    weights, neighbours = nearest_neighbours(values, settings.neighbours, "exp")
    parcels = np.repeat(np.arange(len(values)), neighbours.shape[1])
    igraph.set_random_number_generator(random.Random(seed))
    graph = igraph.Graph(len(values), np.column_stack([parcels, neighbours.ravel()]))
    partition = graph.community_leiden("modularity", weights.ravel(), resolution=settings.resolution)
    return np.array(partition.membership)


def _kmeans(values: Array, settings: Communities, seed: int) -> Array:
    from sklearn.cluster import MiniBatchKMeans
    from sklearn.decomposition import PCA

    if settings.pca:
        values = PCA(min(settings.pca, len(values)), random_state=seed).fit_transform(values)
    return MiniBatchKMeans(min(settings.clusters, len(values)), n_init=3, random_state=seed).fit_predict(values)
