"""The centre lines of a mask whose voxels are not cubes.

Ordinary thinning takes a layer from every side in turn, so it sees a round tube in a coarse stack as a ribbon.
Here voxels go in order of their true depth, until only a point of each object and its loops are left. Each voxel drains
into a neighbour that outlasts it, and the streams that come from well beyond the object's width are its
branches. The topology is that of the mask, and nothing is resampled.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numba import njit

from morphograph.arrays import Array, norms

# A stream is a branch if it comes from this many radii away from the line that it joins.
_BRANCH_RADII = 2.0
# Optics stretch objects along the coarse axis, so a stream must come from this much farther along it.
_OPTICAL_STRETCH = 2.0

# A set of a voxel's neighbours is an integer with a bit for each.
_STEPS = np.array([step for step in product((-1, 0, 1), repeat=3) if any(step)])
_BITS = 1 << np.arange(len(_STEPS))
_APART = np.abs(_STEPS[:, None] - _STEPS)
_TOUCHING = (_APART.max(axis=2) == 1) @ _BITS
_SHARING_A_FACE = (_APART.sum(axis=2) == 1) @ _BITS
_FACES = int((np.abs(_STEPS).sum(axis=1) == 1) @ _BITS)
_FACES_AND_EDGES = int((np.abs(_STEPS).sum(axis=1) <= 2) @ _BITS)
_NONE = -1


class CentreLines(NamedTuple):
    """`links` join the voxels of branches. `core` voxels are on loops, or the last of an object, and are not linked."""

    links: Array
    core: Array


class _Streams(NamedTuple):
    """Each voxel drains into its `outlet`, and its longest stream arrives by its `feeder`.

    Positions are uncertain by `rounding` along each axis.
    """

    outlet: Array
    feeder: Array
    positions: Array
    radii: Array
    rounding: Array


def centre_lines(voxels: Array, spacing: Array, radii: Array, depths: Array) -> CentreLines:
    """`voxels` has the three indices of each voxel of the mask, and the result refers to its rows."""
    shallow_first = np.argsort(depths, kind="stable")
    peeled, outlet = _drainage(voxels[shallow_first], depths[shallow_first], spacing)
    positions, radii = voxels[shallow_first] * spacing, radii[shallow_first]
    stretch = np.minimum(spacing / spacing.min(), _OPTICAL_STRETCH)
    feeder = _longest_feeders(positions / stretch, peeled, outlet)
    on_branch = _branches(_Streams(outlet, feeder, positions / stretch, radii, spacing / stretch / 2), peeled)
    _trim_caps(on_branch, positions, radii, outlet, feeder)

    upstream = np.flatnonzero(on_branch)
    return CentreLines(shallow_first[np.column_stack([upstream, outlet[upstream]])], shallow_first[outlet == _NONE])


def _drainage(voxels: Array, depths: Array, spacing: Array) -> tuple[Array, Array]:
    """The voxels that could be peeled, in the order that they went, and the outlet of each voxel."""
    inner = voxels - voxels.min(axis=0) + 1
    grid = np.full(inner.max(axis=0) + 2, _NONE, np.int32)
    grid[tuple(inner.T)] = np.arange(len(voxels))
    strides = np.array(grid.strides) // grid.itemsize
    cells, around = inner @ strides, _STEPS @ strides
    peeled = _peel(grid.ravel(), cells, around)
    grid[tuple(inner.T)] = np.arange(len(voxels))
    return peeled, _outlets(grid.ravel(), cells, around, peeled, depths, norms(_STEPS * spacing))


@njit(cache=True)
def _peel(grid: Array, cells: Array, around: Array) -> Array:
    """Remove each voxel in its turn if the topology allows, or else as soon as a neighbour's going allows it."""
    peeled = np.empty(len(cells), np.int64)
    count = 0
    for turn in range(len(cells)):
        waiting = [turn]
        for voxel in waiting:
            cell = cells[voxel]
            if grid[cell] == _NONE or not _is_simple(grid, cell, around):
                continue
            grid[cell] = _NONE
            peeled[count] = voxel
            count += 1
            for step in around:
                if _NONE < grid[cell + step] < turn:
                    waiting.append(grid[cell + step])
    return peeled[:count]


@njit(cache=True)
def _is_simple(grid: Array, cell: int, around: Array) -> bool:
    """Whether the voxel touches one piece of object and one of background (Bertrand and Malandain's test)."""
    inside = 0
    for k in range(len(around)):
        if grid[cell + around[k]] != _NONE:
            inside |= _BITS[k]
    open_faces = ~inside & _FACES
    if not inside or not open_faces or _first_piece(inside, inside, _TOUCHING) != inside:
        return False
    return _first_piece(open_faces, ~inside & _FACES_AND_EDGES, _SHARING_A_FACE) & _FACES == open_faces


@njit(cache=True)
def _first_piece(seeds: int, members: int, adjacent: Array) -> int:
    """The members that are connected to the lowest seed."""
    piece, before = seeds & -seeds, 0
    while piece != before:
        before = piece
        for k in range(len(adjacent)):
            if piece & _BITS[k]:
                piece |= adjacent[k] & members
    return piece


@njit(cache=True)
def _outlets(grid: Array, cells: Array, around: Array, peeled: Array, depths: Array, step_lengths: Array) -> Array:
    """Of the neighbours that outlast each voxel, the one towards which depth grows fastest, or else the last to go."""
    went = np.full(len(cells), len(cells))
    for turn in range(len(peeled)):  # indexing by an array would take seconds to compile
        went[peeled[turn]] = turn
    outlet = np.full(len(cells), _NONE)
    for voxel in peeled:
        best = (0.0, went[voxel])
        for k in range(len(around)):
            neighbour = grid[cells[voxel] + around[k]]
            if neighbour != _NONE and went[neighbour] > went[voxel]:
                slope = max(depths[neighbour] - depths[voxel], 0.0) / step_lengths[k]
                if (slope, went[neighbour]) > best:
                    best, outlet[voxel] = (slope, went[neighbour]), neighbour
    return outlet


@njit(cache=True)
def _longest_feeders(positions: Array, peeled: Array, outlet: Array) -> Array:
    feeder = np.full(len(outlet), _NONE)
    length = np.zeros(len(outlet))
    for voxel in peeled:
        below = outlet[voxel]
        onward = length[voxel] + _distance(positions, voxel, below)
        if onward > length[below]:
            length[below], feeder[below] = onward, voxel
    return feeder


@njit(cache=True)
def _branches(streams: _Streams, peeled: Array) -> Array:
    """The peeled voxels on branches, decided from the core upwards."""
    on_branch = np.zeros(len(streams.outlet), np.bool_)
    for voxel in peeled[::-1]:
        mouth = streams.outlet[voxel]
        if on_branch[mouth] and streams.feeder[mouth] == voxel:
            on_branch[voxel] = True
        elif on_branch[mouth] or streams.outlet[mouth] == _NONE:
            on_branch[voxel] = _strays(streams, voxel, mouth)
    return on_branch


@njit(cache=True)
def _strays(streams: _Streams, voxel: int, mouth: int) -> bool:
    """Whether the stream up from `voxel` ever leaves the width of the line that it joins, up or down from `mouth`."""
    has_main_stream = streams.feeder[mouth] != voxel
    while voxel != _NONE:
        is_beside = _is_beside(streams, voxel, mouth, streams.outlet) or (
            has_main_stream and _is_beside(streams, voxel, mouth, streams.feeder)
        )
        if not is_beside:
            return True
        voxel = streams.feeder[voxel]
    return False


@njit(cache=True)
def _is_beside(streams: _Streams, voxel: int, on_line: int, onward: Array) -> bool:
    while on_line != _NONE:
        squared = 0.0
        for axis in range(len(streams.rounding)):
            apart = abs(streams.positions[voxel, axis] - streams.positions[on_line, axis])
            squared += max(apart - streams.rounding[axis], 0.0) ** 2
        if squared <= (_BRANCH_RADII * streams.radii[on_line]) ** 2:
            return True
        on_line = onward[on_line]
    return False


@njit(cache=True)
def _trim_caps(on_branch: Array, positions: Array, radii: Array, outlet: Array, feeder: Array) -> None:
    """Move each tip from the surface to the centre of the last ball along its branch that holds it."""
    branches_in = np.bincount(outlet[on_branch], minlength=len(outlet))
    for tip in np.flatnonzero(on_branch & (feeder == _NONE)):
        centre = voxel = tip
        while on_branch[voxel] and branches_in[voxel] <= 1:
            if _distance(positions, tip, voxel) < radii[voxel] * (1 - 1e-9):
                centre = voxel
            voxel = outlet[voxel]
        voxel = tip
        while voxel != centre:
            on_branch[voxel] = False
            voxel = outlet[voxel]


@njit(cache=True)
def _distance(positions: Array, a: int, b: int) -> float:
    squared = 0.0
    for axis in range(positions.shape[1]):
        squared += (positions[a, axis] - positions[b, axis]) ** 2
    return np.sqrt(squared)
