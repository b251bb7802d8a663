"""Distances between branches.

The chamfer distance of two curves is the mean distance from a point of one to the nearest point of the other, summed
over both directions. Condensed distances are the upper triangle row by row, as SciPy's `pdist` gives them.
"""

import numpy as np
from numba import njit
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from morphograph.arrays import Array, offsets_of
from morphograph.graph.curves import resample
from morphograph.graph.shape import ShapeGraph

POINTS = 30  # on each resampled branch
_LANES = 64  # curves in a block, which the kernel compares with one curve at once
_ROUNDING = 1e-6
_FAR = 1e300  # stands for infinity, which fastmath rules out


def snapped(distances: Array, scale: float) -> Array:
    """In units of scale / 1e8, rounded in place: equal distances stay equal after a rigid motion and tie by order."""
    distances *= 1e8 / scale
    return np.rint(distances, out=distances)


def edge_distances(graph: ShapeGraph, kind: str) -> Array:
    """Condensed and snapped distances between all branches: `chamfer`, `maximum` (Hausdorff) or `centroid`."""
    curves = resample(graph, POINTS) - graph.centroid
    if kind == "centroid":
        return snapped(pdist(curves.mean(axis=1)), graph.gyration)
    return snapped(all_chamfers(curves, worst=kind == "maximum"), graph.gyration)


def all_chamfers(curves: Array, worst: bool = False) -> Array:
    """Condensed chamfer distances of curves of shape (n, points, dim); with `worst`, Hausdorff distances."""
    n = len(curves)
    solid = _in_3d(curves, extra=-n % _LANES)
    by_lane = solid.reshape(-1, _LANES, *solid.shape[1:])
    blocks = np.ascontiguousarray(np.moveaxis(by_lane, 1, -1))  # by block, point, axis and lane
    out = np.empty(n * (n - 1) // 2)
    _all_chamfers(solid[:n], blocks, worst, curves.shape[2] == 2, out)
    return out


def _in_3d(curves: Array, extra: int = 0) -> Array:
    """The curves with z = 0 if they have none, and `extra` curves of zeros to fill the last block."""
    return np.pad(curves, ((0, extra), (0, 0), (0, 3 - curves.shape[2])))


def chamfers(curves: Array, pairs: Array, worst: bool = False) -> Array:
    """Chamfer distances of the given pairs only; with `worst`, Hausdorff distances."""
    pairs = np.ascontiguousarray(pairs, np.int64)
    order = np.argsort(pairs[:, 0], kind="stable")
    out = np.empty(len(pairs))
    _pair_chamfers(_in_3d(curves), pairs, order, worst, curves.shape[2] == 2, out)
    return out


def least_chamfers(curves: Array) -> Array:
    """Condensed lower bounds on the chamfer distances. Half of one bounds the Hausdorff distance."""
    out = np.empty(len(curves) * (len(curves) - 1) // 2)
    _least_chamfers(*_balls(curves), out)
    return out


def pairs_at(places: Array, n: int) -> Array:
    """The pairs i < j at these places of the condensed distances between n things."""
    row_starts = offsets_of(np.arange(n - 1, 0, -1))
    first = np.searchsorted(row_starts, places, side="right") - 1
    return np.column_stack([first, first + 1 + places - row_starts[first]])


def near_pairs(curves: Array, limits: Array) -> Array:
    """The pairs i < j whose chamfer distance could be within the limit of either."""
    return np.array(_near_pairs(*_balls(curves), np.asarray(limits, float)), np.int64).reshape(-1, 2)


def _balls(curves: Array) -> tuple[Array, Array]:
    """The curves' centroids by axis, and their radii about these."""
    solid = _in_3d(curves)
    centres = solid.mean(axis=1)
    return np.ascontiguousarray(centres.T), np.linalg.norm(solid - centres[:, None], axis=2).max(axis=1)


@njit(cache=True, fastmath=True)
def _least_to_later(centres: Array, radii: Array, own: int, out: Array) -> None:
    """Lower bounds on the chamfer distances from one curve to all later ones.

    A curve's points are on average at least D - r from a curve of radius r whose centroid is D from its own.
    """
    x, y, z, radius = centres[0, own], centres[1, own], centres[2, own], radii[own]
    xs, ys, zs, later_radii = centres[0, own + 1 :], centres[1, own + 1 :], centres[2, own + 1 :], radii[own + 1 :]
    for j in range(len(xs)):
        apart = np.sqrt((xs[j] - x) ** 2 + (ys[j] - y) ** 2 + (zs[j] - z) ** 2)
        out[j] = (max(apart - radius, 0) + max(apart - later_radii[j], 0)) * (1 - _ROUNDING)


@njit(cache=True)
def _least_chamfers(centres: Array, radii: Array, out: Array) -> None:
    row_start = 0
    for i in range(len(radii) - 1):
        _least_to_later(centres, radii, i, out[row_start:])
        row_start += len(radii) - 1 - i


@njit(cache=True)
def _near_pairs(centres: Array, radii: Array, limits: Array) -> list[int]:
    """The members of each pair in turn."""
    n = len(radii)
    bounds, found = np.empty(n), []
    for i in range(n - 1):
        _least_to_later(centres, radii, i, bounds)
        for j in range(i + 1, n):
            if bounds[j - i - 1] <= max(limits[i], limits[j]):
                found.append(i)
                found.append(j)
    return found


def nearest_chamfers(curves: Array) -> Array:
    """Each curve's chamfer distance to its nearest other curve."""
    centres = curves.mean(axis=1)
    own = np.arange(len(curves))
    # The curve with the nearest centre gives an upper bound, which rules out most pairs.
    _, two_nearest = KDTree(centres).query(centres, 2)
    neighbour = np.where(two_nearest[:, 0] == own, two_nearest[:, 1], two_nearest[:, 0])
    nearest = chamfers(curves, np.column_stack([own, neighbour]))
    pairs = near_pairs(curves, nearest)
    np.minimum.at(nearest, pairs, chamfers(curves, pairs)[:, None])
    return nearest


@njit(fastmath=True)
def _against_block(curve: Array, block: Array, lanes: int, worst: bool, flat: bool, scratch: Array, out: Array) -> None:
    """One curve against a block stored by point, axis and lane, so that vector lanes hold different curves.

    `scratch` gathers, by lane, the squared distance from each point to the other curve: a row for each point of
    `curve`, then a row for each point of the block, then a spare row. `flat` curves have no z to compare.
    """
    count = len(curve)
    spare_row = 2 * count
    scratch[:] = _FAR
    out[:] = 0.0
    for point in range(count):
        xs, ys, zs = block[point, 0], block[point, 1], block[point, 2]
        from_point = scratch[count + point]
        # Two points a and b of the curve at a time halve the traffic to memory; an odd last point is taken twice.
        for a in range(0, count, 2):
            b = min(a + 1, count - 1)
            ax, ay, az = curve[a, 0], curve[a, 1], curve[a, 2]
            bx, by, bz = curve[b, 0], curve[b, 1], curve[b, 2]
            from_a, from_b = scratch[a], scratch[b if b > a else spare_row]
            for lane in range(lanes):
                to_a = (xs[lane] - ax) ** 2 + (ys[lane] - ay) ** 2
                to_b = (xs[lane] - bx) ** 2 + (ys[lane] - by) ** 2
                if not flat:
                    to_a += (zs[lane] - az) ** 2
                    to_b += (zs[lane] - bz) ** 2
                from_a[lane], from_b[lane] = min(from_a[lane], to_a), min(from_b[lane], to_b)
                from_point[lane] = min(from_point[lane], min(to_a, to_b))
    for row in range(2 * count):
        for lane in range(lanes):
            distance = np.sqrt(scratch[row, lane])
            out[lane] = max(out[lane], distance) if worst else out[lane] + distance * (1 / count)


@njit(cache=True)
def _all_chamfers(curves: Array, blocks: Array, worst: bool, flat: bool, out: Array) -> None:
    """Each block against every curve before its last."""
    n = len(curves)
    scratch, by_lane = np.empty((2 * curves.shape[1] + 1, _LANES)), np.empty(_LANES)
    for block in range(len(blocks)):
        first, stop = block * _LANES, min((block + 1) * _LANES, n)
        for i in range(stop - 1):
            _against_block(curves[i], blocks[block], stop - first, worst, flat, scratch, by_lane)
            row_start = i * n - i * (i + 1) // 2  # the place of the pair (i, i + 1) in condensed order
            for j in range(max(first, i + 1), stop):
                out[row_start + j - (i + 1)] = by_lane[j - first]


@njit(cache=True)
def _pair_chamfers(curves: Array, pairs: Array, order: Array, worst: bool, flat: bool, out: Array) -> None:
    """`order` sorts the pairs by their first curve, whose partners are then gathered into blocks."""
    count = curves.shape[1]
    block, scratch, by_lane = np.empty((count, 3, _LANES)), np.empty((2 * count + 1, _LANES)), np.empty(_LANES)
    done = 0
    while done < len(order):
        own, lanes = pairs[order[done], 0], 0
        for pair in order[done : done + _LANES]:
            if pairs[pair, 0] != own:
                break
            partner = pairs[pair, 1]
            for point in range(count):
                for axis in range(3):
                    block[point, axis, lanes] = curves[partner, point, axis]
            lanes += 1
        _against_block(curves[own], block, lanes, worst, flat, scratch, by_lane)
        for lane in range(lanes):
            out[order[done + lane]] = by_lane[lane]
        done += lanes
