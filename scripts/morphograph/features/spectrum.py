"""Entropy and connectivity of the Laplacian weighted by chord length."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from morphograph.arrays import Array
from morphograph.config.catalogue import EXACT_NODES
from morphograph.features import Features
from morphograph.graph.shape import ShapeGraph


def spectral_features(graph: ShapeGraph) -> Features:
    if graph.n_nodes < 2 or not graph.chords.any():
        entropy = connectivity = np.nan
    elif graph.n_nodes > EXACT_NODES:
        entropy, connectivity = _estimate(graph)
    else:
        eigenvalues = _eigenvalues(graph)
        entropy, connectivity = shannon(eigenvalues[1:] / eigenvalues[1:].sum()), max(eigenvalues[1], 0)
    return {"spectral_entropy": entropy, "algebraic_connectivity": connectivity}


def shannon(shares: Array) -> float:
    shares = shares[shares > 0]
    return abs(float(shares @ np.log(shares)))


def _eigenvalues(graph: ShapeGraph) -> Array:
    n, edges = graph.n_nodes, graph.edges
    strength = np.bincount(edges.ravel(), np.repeat(graph.chords, 2))
    rank = np.arange(n)
    if n > 150:
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        rank[reverse_cuthill_mckee(graph.adjacency(graph.arc_lengths), symmetric_mode=True)] = np.arange(n)
    low, high = np.sort(rank[edges], axis=1).T
    width = (high - low).max() + 1
    # Renumbered, a spatial graph's Laplacian is a narrow band, which LAPACK reduces in n^2 x width, not n^3.
    banded = width < n / 12
    matrix = np.zeros((width if banded else n, n), order="F")
    np.subtract.at(matrix, (high - low * banded, low), graph.chords)
    matrix[rank * (not banded), rank] = strength
    if banded:
        return lapack.dsbev(matrix, compute_v=0, lower=1, overwrite_ab=1)[0]
    return lapack.dsyev(matrix, compute_v=0, lower=1, lwork=34 * n, overwrite_a=1)[0]


def _estimate(graph: ShapeGraph) -> tuple[float, float]:
    """Entropy by stochastic Lanczos quadrature; connectivity exactly, by shift and invert."""
    from scipy.sparse import csgraph, linalg

    laplacian = csgraph.laplacian(graph.adjacency(graph.chords)).tocsr()
    trace = laplacian.trace()
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (64, graph.n_nodes))
    # With probes of +-1 the diagonal of L log L adds no noise, and it is most of the trace.
    entropy = np.log(trace) - np.mean([_x_log_x(laplacian, probe) for probe in probes]) / trace
    shift = -1e-10 * trace / graph.n_nodes
    lowest = linalg.eigsh(laplacian.tocsc(), 2, sigma=shift, v0=probes[0], return_eigenvectors=False)
    return entropy, lowest.max()


def _x_log_x(matrix: Any, probe: Array, steps: int = 60) -> float:
    """probe' (M log M) probe."""
    from scipy.linalg import eigh_tridiagonal
    from scipy.special import xlogy

    diagonal, beside = [], [0.0]
    previous, vector = np.zeros_like(probe), probe / np.linalg.norm(probe)
    for _ in range(steps):
        product = matrix @ vector - beside[-1] * previous
        diagonal.append(product @ vector)
        product -= diagonal[-1] * vector
        beside.append(float(np.linalg.norm(product)))
        if beside[-1] < 1e-10 * diagonal[0]:
            break
        previous, vector = vector, product / beside[-1]
    values, vectors = eigh_tridiagonal(diagonal, beside[1:-1])
    values = np.maximum(values, 0)
    return (probe @ probe) * (vectors[0] ** 2 @ xlogy(values, values))
