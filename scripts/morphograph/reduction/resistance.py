"""Effective resistances between all nodes, from a sparse factorisation of the Laplacian."""

import numpy as np
from numba import njit
from scipy.sparse import diags_array, tril
from scipy.sparse.linalg import splu

from morphograph.arrays import Array
from morphograph.graph.shape import ShapeGraph


def resistances(graph: ShapeGraph) -> Array:
    """Condensed effective resistances between nodes, each branch conducting 1 / length."""
    conductance = graph.adjacency(1 / graph.arc_lengths)
    totals = conductance.sum(axis=1)
    # Tying one node to ground makes the matrix invertible and changes no resistance between nodes.
    totals[0] *= 2
    laplacian = (diags_array(totals) - conductance).tocsc()
    # Without pivoting, LU of a symmetric matrix is L D L', with node v in row `perm_c[v]`.
    factors = splu(laplacian, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    below = tril(factors.L, -1, format="csc")
    n = graph.n_nodes
    inverse, out = np.zeros((n, n)), np.empty(n * (n - 1) // 2)
    _invert(below.indptr, below.indices, below.data, factors.U.diagonal(), inverse)
    _condense(inverse, inverse.diagonal()[factors.perm_c], factors.perm_c, out)
    return out


@njit(cache=True, fastmath=True)
def _invert(starts: Array, rows: Array, values: Array, pivots: Array, inverse: Array) -> None:
    """Takahashi's recurrence for the inverse G of L D L', from the last row up.

    For j >= i, G[i, j] = [i = j] / D[i] - the sum over k > i of L[k, i] G[k, j]. L comes by columns, less its diagonal.
    """
    for i in range(len(pivots) - 1, -1, -1):
        own, diagonal = inverse[i, i + 1 :], 1 / pivots[i]
        for entry in range(starts[i], starts[i + 1]):
            later, weight = inverse[rows[entry], i + 1 :], values[entry]
            for j in range(len(own)):
                own[j] -= weight * later[j]
        for entry in range(starts[i], starts[i + 1]):
            diagonal -= values[entry] * inverse[i, rows[entry]]
        inverse[i, i] = diagonal
        for j in range(len(own)):
            inverse[i + 1 + j, i] = own[j]


@njit(cache=True)
def _condense(inverse: Array, diagonal: Array, row_of: Array, out: Array) -> None:
    """R[a, b] = G[a, a] + G[b, b] - 2 G[a, b]. `diagonal` is by node."""
    place = 0
    for a in range(len(row_of)):
        row = inverse[row_of[a]]
        for b in range(a + 1, len(row_of)):
            out[place] = max(diagonal[a] + diagonal[b] - 2 * row[row_of[b]], 0)
            place += 1
