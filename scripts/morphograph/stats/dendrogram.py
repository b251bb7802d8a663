"""Cutting a SciPy linkage."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list

from morphograph.arrays import Array


def cut(tree: Array, clusters: int) -> Array:
    """Labels from 0 after exactly n - clusters merges. SciPy's `fcluster` gives too few clusters on ties."""
    n = len(tree) + 1
    merges = max(n - clusters, 0)
    parent = np.arange(n + merges)
    parent[tree[:merges, :2].astype(np.int64)] = n + np.arange(merges)[:, None]
    while (parent != (grandparent := parent[parent])).any():
        parent = grandparent
    return np.unique(parent[:n], return_inverse=True)[1]


def top_branches(tree: Array, count: int) -> Array:
    """A column for each of the `count` highest branches below the root, which says which samples are in it."""
    n = len(tree) + 1
    branches = tree[::-1, :2].astype(np.int64).ravel()[:count]
    # In the order of the leaves, each branch is one run, which starts where its first child does.
    sizes = np.append(np.ones(n, int), tree[:, 3].astype(int))
    starts = {2 * n - 2: 0}
    for step, (first, second) in enumerate(tree[::-1, :2][:count].astype(int)):
        starts[first] = starts[2 * n - 2 - step]
        starts[second] = starts[first] + sizes[first]
    place = np.argsort(leaves_list(tree))[:, None] - [starts[branch] for branch in branches]
    return (place >= 0) & (place < sizes[branches])
