"""Communities of parcels with similar profiles."""

import random

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.degree import nearest_neighbours
from morphograph.config.settings import Communities


def communities(quantiles: Array, method: str, settings: Communities, seed: int) -> Array:
    """Numbered from 1 in order of mean log-Jacobian; 0 for undefined parcels."""
    defined = np.isfinite(quantiles).all(axis=1)
    values = quantiles[defined].astype(float)
    found = np.unique({"leiden": _leiden, "kmeans": _kmeans}[method](values, settings, seed), return_inverse=True)[1]
    means = np.bincount(found, values.mean(axis=1)) / np.bincount(found)
    numbers = np.zeros(len(quantiles), np.int32)
    numbers[defined] = np.argsort(np.argsort(means))[found] + 1
    return numbers


def _leiden(values: Array, settings: Communities, seed: int) -> Array:
    import igraph

    weights, neighbours = nearest_neighbours(values, settings.neighbours, "exp")
    edges = np.column_stack([np.repeat(np.arange(len(values)), neighbours.shape[1]), neighbours.ravel()])
    igraph.set_random_number_generator(random.Random(seed))
    graph = igraph.Graph(len(values), edges)
    return np.array(graph.community_leiden("modularity", weights.ravel(), resolution=settings.resolution).membership)


def _kmeans(values: Array, settings: Communities, seed: int) -> Array:
    from sklearn.cluster import MiniBatchKMeans
    from sklearn.decomposition import PCA

    if settings.pca:
        values = PCA(min(settings.pca, len(values)), random_state=seed).fit_transform(values)
    return MiniBatchKMeans(min(settings.clusters, len(values)), n_init=3, random_state=seed).fit_predict(values)
