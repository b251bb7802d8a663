"""The array type, and small array operations that NumPy lacks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def ranges(starts: Array, counts: Array) -> Array:
    """The concatenation of arange(start, start + count) over all pairs."""
    return np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())


def offsets_of(counts: Any) -> Array:
    """Where each run starts when runs of these sizes are laid end to end, and where the last one stops."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def norms(vectors: Array) -> Array:
    """The length of each row."""
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def group_means(positions: Array, labels: Array) -> Array:
    """The mean position of each label from 0 to the highest; zeros for a label that nothing has."""
    totals = np.zeros((labels.max() + 1, positions.shape[1]))
    np.add.at(totals, labels, positions)
    return totals / np.maximum(np.bincount(labels), 1)[:, None]


def position_decimals(affine: Array) -> int:
    """The decimals that tell neighbouring voxels apart: none at 1 mm, and two in a mouse's 25 µm."""
    smallest = np.linalg.norm(affine[:3, :3], axis=0).min()
    return max(int(np.ceil(-np.log10(smallest) - 1e-6)), 0)
