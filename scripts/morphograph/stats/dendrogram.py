"""Cutting a SciPy linkage."""

import numpy as np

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
