"""Distances between branches and between nodes."""

import numpy as np
from numba import njit
from scipy.linalg import lapack
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist, squareform

from morphograph.arrays import Array
from morphograph.graph.curves import resample
from morphograph.graph.shape import ShapeGraph

POINTS = 30
_LANES = 64


def snapped(distances: Array, scale: float) -> Array:
    """In units of scale / 1e8, rounded in place: equal distances stay equal after a rigid motion and tie by order."""
    distances *= 1e8 / scale
    return np.rint(distances, out=distances)


def edge_distances(graph: ShapeGraph, kind: str) -> Array:
    """Condensed and snapped distances between all branches: `chamfer`, `maximum` (Hausdorff) or `centroid`."""
    curves = resample(graph, POINTS) - graph.centroid
    if kind == "centroid":
        return snapped(pdist(curves.mean(axis=1)), graph.gyration)
    return snapped(all_chamfers(curves, kind == "maximum"), graph.gyration)


def all_chamfers(curves: Array, worst: bool = False) -> Array:
    """Condensed chamfer distances of curves of shape (n, points, dim); with `worst`, Hausdorff distances."""
    n = len(curves)
    solid = _solid(curves, -n % _LANES)
    blocks = np.ascontiguousarray(solid.reshape(-1, _LANES, *solid.shape[1:]).transpose(0, 2, 3, 1))
    out = np.empty(n * (n - 1) // 2)
    _all_chamfers(solid[:n], blocks, worst, curves.shape[2] == 2, out)
    return out


def _solid(curves: Array, extra: int = 0) -> Array:
    return np.pad(curves, ((0, extra), (0, 0), (0, 3 - curves.shape[2])))


def chamfers(curves: Array, pairs: Array) -> Array:
    """Chamfer distances of the given pairs only."""
    pairs = np.ascontiguousarray(pairs, np.int64)
    order = np.argsort(pairs[:, 0], kind="stable")
    out = np.empty(len(pairs))
    _pair_chamfers(_solid(curves), pairs, order, curves.shape[2] == 2, out)
    return out


def near_pairs(curves: Array, limits: Array) -> Array:
    """The pairs i < j whose chamfer distance could be within the limit of either.

    A curve's points are on average at least D - r from a curve of radius r whose centroid is D from its own.
    """
    centres = curves.mean(axis=1)
    radii = np.linalg.norm(curves - centres[:, None], axis=2).max(axis=1)
    found = []
    for start in range(0, len(curves), 256):
        rows = slice(start, start + 256)
        apart = cdist(centres[rows], centres[start:])
        bound = np.maximum(apart - radii[rows, None], 0) + np.maximum(apart - radii[start:], 0)
        found.append(
            np.argwhere(np.triu(bound <= np.maximum(limits[rows, None], limits[start:]) * (1 + 1e-6), 1)) + start
        )
    return np.concatenate(found)


def nearest_chamfers(curves: Array) -> Array:
    """Each curve's chamfer distance to its nearest other curve."""
    centres = curves.mean(axis=1)
    own, other = np.arange(len(curves)), KDTree(centres).query(centres, 2)[1]
    nearest = chamfers(curves, np.column_stack([own, np.where(other[:, 0] == own, other[:, 1], other[:, 0])]))
    pairs = near_pairs(curves, nearest)
    np.minimum.at(nearest, pairs, chamfers(curves, pairs)[:, None])
    return nearest


@njit(fastmath=True)
def _against_block(curve: Array, block: Array, lanes: int, worst: bool, flat: bool, scratch: Array, out: Array) -> None:
    """One curve against a block stored by point, axis and lane, so that vector lanes hold different curves."""
    count = len(curve)
    scratch[:] = 1e300
    out[:] = 0.0
    for t in range(count):
        xs, ys, zs, nearest = block[t, 0], block[t, 1], block[t, 2], scratch[count + t]
        # Two points of the curve at a time halve the traffic to memory; an odd last point is taken twice.
        for s in range(0, count, 2):
            u = min(s + 1, count - 1)
            ax, ay, az, bx, by, bz = curve[s, 0], curve[s, 1], curve[s, 2], curve[u, 0], curve[u, 1], curve[u, 2]
            from_a, from_b = scratch[s], scratch[u if u > s else 2 * count]
            for j in range(lanes):
                to_a, to_b = (xs[j] - ax) ** 2 + (ys[j] - ay) ** 2, (xs[j] - bx) ** 2 + (ys[j] - by) ** 2
                if not flat:
                    to_a, to_b = to_a + (zs[j] - az) ** 2, to_b + (zs[j] - bz) ** 2
                from_a[j], from_b[j] = min(from_a[j], to_a), min(from_b[j], to_b)
                nearest[j] = min(nearest[j], min(to_a, to_b))
    for row in range(2 * count):
        for j in range(lanes):
            distance = np.sqrt(scratch[row, j])
            out[j] = max(out[j], distance) if worst else out[j] + distance * (1 / count)


@njit(cache=True)
def _all_chamfers(curves: Array, blocks: Array, worst: bool, flat: bool, out: Array) -> None:
    n = len(curves)
    scratch, row = np.empty((2 * curves.shape[1] + 1, _LANES)), np.empty(_LANES)
    for b in range(len(blocks)):
        first, stop = b * _LANES, min((b + 1) * _LANES, n)
        for i in range(stop - 1):
            _against_block(curves[i], blocks[b], stop - first, worst, flat, scratch, row)
            for j in range(max(first, i + 1), stop):
                out[i * n - i * (i + 1) // 2 + j - i - 1] = row[j - first]


@njit(cache=True)
def _pair_chamfers(curves: Array, pairs: Array, order: Array, flat: bool, out: Array) -> None:
    count = curves.shape[1]
    block, scratch, row = np.empty((count, 3, _LANES)), np.empty((2 * count + 1, _LANES)), np.empty(_LANES)
    start = 0
    while start < len(order):
        i, lanes = pairs[order[start], 0], 0
        while lanes < _LANES and start + lanes < len(order) and pairs[order[start + lanes], 0] == i:
            for t in range(count):
                for axis in range(3):
                    block[t, axis, lanes] = curves[pairs[order[start + lanes], 1], t, axis]
            lanes += 1
        _against_block(curves[i], block, lanes, False, flat, scratch, row)
        for lane in range(lanes):
            out[order[start + lane]] = row[lane]
        start += lanes


def resistances(graph: ShapeGraph) -> Array:
    """Condensed effective resistances between nodes, each branch conducting 1 / length."""
    conductance = graph.adjacency(1 / graph.arc_lengths)
    laplacian = (-conductance).toarray(order="F")
    np.fill_diagonal(laplacian, conductance.sum(axis=1))
    # Tying one node to ground makes the matrix invertible and changes no resistance between nodes.
    laplacian[0, 0] *= 2
    inverse = lapack.dpotri(lapack.dpotrf(laplacian, overwrite_a=1)[0], overwrite_c=1)[0]
    own = inverse.diagonal().copy()
    inverse *= -2
    inverse += own
    inverse += own[:, None]
    return np.maximum(squareform(inverse, checks=False), 0)
