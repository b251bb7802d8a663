"""Entropy and connectivity of the Laplacian weighted by chord length."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from morphograph.arrays import Array
from morphograph.config.catalogue import EXACT_NODES
from morphograph.features import Features
from morphograph.graph.shape import ShapeGraph

# Renumbered, a spatial graph's Laplacian is a narrow band, which LAPACK reduces in n^2 x width steps, not n^3.
# That pays above this many nodes, and where the matrix is this many times wider than the band.
_RENUMBER_ABOVE = 150
_MIN_WIDTH_IN_BANDS = 12
_WORKSPACE_PER_NODE = 34  # lets LAPACK work in blocks of 32

_PROBES = 64
_LANCZOS_STEPS = 60
_LANCZOS_BREAKDOWN = 1e-10
_SHIFT_BELOW_ZERO = 1e-10  # as a share of the mean eigenvalue: the Laplacian itself has no inverse


def spectral_features(graph: ShapeGraph) -> Features:
    """The entropy of the eigenvalues as shares of their sum, and the second lowest eigenvalue."""
    if graph.n_nodes < 2 or not graph.chords.any():
        entropy = connectivity = np.nan
    elif graph.n_nodes > EXACT_NODES:
        entropy, connectivity = _estimate(graph)
    else:
        positive = _eigenvalues(graph)[1:]  # the lowest is always 0
        entropy = shannon(positive / positive.sum())
        connectivity = max(positive[0], 0)
    return {"spectral_entropy": entropy, "algebraic_connectivity": connectivity}


def shannon(shares: Array) -> float:
    """The entropy, -sum(p log p)."""
    shares = shares[shares > 0]
    return abs(float(shares @ np.log(shares)))


def strengths(graph: ShapeGraph) -> Array:
    """Each node's degree weighted by chord length."""
    return np.bincount(graph.edges.ravel(), np.repeat(graph.chords, 2))


def _eigenvalues(graph: ShapeGraph) -> Array:
    """All eigenvalues, rising. The Laplacian has the strengths on its diagonal, and minus the chords off it."""
    n = graph.n_nodes
    place = _band_numbering(graph)
    # Each edge's entry in the lower triangle, which is all that LAPACK reads.
    columns, rows = np.sort(place[graph.edges], axis=1).T
    band_width = (rows - columns).max() + 1
    if band_width < n / _MIN_WIDTH_IN_BANDS:
        band = np.zeros((band_width, n), order="F")  # row d holds the d-th diagonal below the main one
        np.subtract.at(band, (rows - columns, columns), graph.chords)
        band[0, place] = strengths(graph)
        return lapack.dsbev(band, compute_v=0, lower=1, overwrite_ab=1)[0]
    matrix = np.zeros((n, n), order="F")
    np.subtract.at(matrix, (rows, columns), graph.chords)
    matrix[place, place] = strengths(graph)
    return lapack.dsyev(matrix, compute_v=0, lower=1, lwork=_WORKSPACE_PER_NODE * n, overwrite_a=1)[0]


def _band_numbering(graph: ShapeGraph) -> Array:
    """Each node's row in the matrix, chosen so that neighbours get rows close together."""
    place = np.arange(graph.n_nodes)
    if graph.n_nodes > _RENUMBER_ABOVE:
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        order = reverse_cuthill_mckee(graph.adjacency(graph.arc_lengths), symmetric_mode=True)
        place[order] = np.arange(graph.n_nodes)
    return place


def _estimate(graph: ShapeGraph) -> tuple[float, float]:
    """Entropy by stochastic Lanczos quadrature; connectivity exactly, by shift and invert.

    The entropy is log(tr L) - tr(L log L) / tr L, and tr(M) is the mean of z' M z over random probes z.
    """
    from scipy.sparse import csgraph, linalg

    laplacian = csgraph.laplacian(graph.adjacency(graph.chords)).tocsr()
    trace = laplacian.trace()
    # With probes of +-1 the diagonal of L log L adds no noise, and it is most of the trace.
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (_PROBES, graph.n_nodes))
    entropy = np.log(trace) - np.mean([_x_log_x(laplacian, probe) for probe in probes]) / trace
    shift = -_SHIFT_BELOW_ZERO * trace / graph.n_nodes
    two_lowest = linalg.eigsh(laplacian.tocsc(), 2, sigma=shift, v0=probes[0], return_eigenvectors=False)
    return entropy, two_lowest.max()


def _x_log_x(matrix: Any, probe: Array) -> float:
    """probe' (M log M) probe, from the tridiagonal matrix that Lanczos's recurrence makes of M."""
    from scipy.linalg import eigh_tridiagonal
    from scipy.special import xlogy

    diagonal, off_diagonal = [], [0.0]
    previous, vector = np.zeros_like(probe), probe / np.linalg.norm(probe)
    for _ in range(_LANCZOS_STEPS):
        residual = matrix @ vector - off_diagonal[-1] * previous
        diagonal.append(residual @ vector)
        residual -= diagonal[-1] * vector
        off_diagonal.append(float(np.linalg.norm(residual)))
        if off_diagonal[-1] < _LANCZOS_BREAKDOWN * diagonal[0]:
            break
        previous, vector = vector, residual / off_diagonal[-1]
    values, vectors = eigh_tridiagonal(diagonal, off_diagonal[1:-1])
    values = np.maximum(values, 0)
    quadrature_weights = vectors[0] ** 2
    return (probe @ probe) * (quadrature_weights @ xlogy(values, values))
