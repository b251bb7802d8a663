"""Thinning that gives scikit-image's skeletons, pixel for pixel, but visits the object alone and not the whole image.

That is Zhang and Suen's method in 2D, and Lee, Kashyap and Chu's in 3D. A set of a pixel's neighbours is an integer
with a bit for each, in scan order.
"""

from enum import IntFlag, auto
from itertools import cycle

import numpy as np
from numba import njit

from morphograph.arrays import Array
from morphograph.graph.pixels import Canvas, steps_around


class _Pass(IntFlag):
    STAIRS = auto()
    FIRST = auto()
    SECOND = auto()


# The sets of neighbours with which each pass removes a pixel x. Their bits are     1   2   4
#                                                                                   8   x  16
#                                                                                  32  64 128
# The first and second pass are as scikit-image has them, which is not quite as in the paper.
_REMOVED = {
    # They would eat a falling diagonal two pixels wide from its end, so such stairs are made one wide beforehand.
    _Pass.STAIRS: [1 + 8 + 64 + 128],
    _Pass.FIRST: [
        *(3, 6, 7, 10, 11, 14, 15, 18, 19, 20, 22, 23, 31, 41, 42, 43, 46, 47),
        *(63, 72, 73, 80, 105, 107, 111, 148, 150, 151, 159, 212, 224, 232, 233, 235, 240, 244),
    ],
    _Pass.SECOND: [
        *(7, 10, 15, 18, 23, 40, 41, 43, 47, 72, 80, 96, 104, 105, 112, 116, 144, 146),
        *(148, 150, 151, 200, 208, 212, 214, 215, 224, 232, 233, 240, 244, 246, 248, 249, 252),
    ],
}
_PASSES_REMOVING = np.sum([int(one) * np.isin(range(256), sets) for one, sets in _REMOVED.items()], 0).astype(np.uint8)
_REPEATED = int(_Pass.FIRST | _Pass.SECOND)
# While an image is thinned, the object's pixels are either resting or in the queue.
_RESTING, _QUEUED = 1, 3

# The sides from which a stack is thinned in turn, as steps along (z, y, x).
_SIDES = np.array([(0, -1, 0), (0, 1, 0), (0, 0, 1), (0, 0, -1), (1, 0, 0), (-1, 0, 0)])
# In 3D, the voxel itself has a bit too, so that a step along an axis is a shift by 9, 3 or 1.
_CUBE = np.argwhere(np.ones((3, 3, 3))) - 1
_BITS = 1 << np.arange(len(_CUBE))
_CENTRE = int(_BITS[len(_CUBE) // 2])
_SHIFTS = (9, 3, 1)
_CAN_RISE, _CAN_FALL = (_CUBE.T < 1) @ _BITS, (_CUBE.T > -1) @ _BITS
# Each neighbour stands for a face, edge or corner of the voxel. These are the neighbours that touch that part, and
# its sign in the Euler characteristic.
_TOUCHING_PART = ((steps_around(3)[:, None] == _CUBE) | (_CUBE == 0)).all(axis=2) @ _BITS
_SIGN_OF_PART = np.where(np.abs(steps_around(3)).sum(axis=1) == 2, -1, 1)


def thinned(mask: Array) -> Canvas:
    """The skeleton of a 2D or 3D mask. In 2D, stairs are narrowed first."""
    canvas = Canvas.of(mask)
    (_thin_image if mask.ndim == 2 else _thin_stack)(canvas)
    return canvas


def _thin_image(canvas: Canvas) -> None:
    queue = np.flatnonzero(canvas.flat)
    count, doomed = len(queue), np.empty_like(queue)
    states, around = canvas.flat.view(np.uint8), tuple(canvas.offsets(steps_around(2)).tolist())
    count = _sweep_image(states, around, queue, count, doomed, int(_Pass.STAIRS))
    passes = cycle([_Pass.FIRST, _Pass.SECOND])
    while count:
        count = _sweep_image(states, around, queue, count, doomed, int(next(passes)))


@njit(cache=True)
def _sweep_image(states: Array, around: tuple[int, ...], queue: Array, count: int, doomed: Array, this: int) -> int:
    """Apply `this` pass to the first `count` cells of the queue at once, and return the queue's new length.

    A pixel that no pass would remove rests until a neighbour goes. Counting by truth values spares the processor
    branches that it cannot predict, and unsigned indices a check of their sign.
    """
    n_queued = n_doomed = 0
    for place in range(count):
        cell, neighbours = queue[place], 0
        for k in range(len(around)):
            neighbours |= (states[np.uint64(cell + around[k])] & _RESTING) << k
        passes = _PASSES_REMOVING[neighbours] & (this | _REPEATED)
        if not passes:
            states[cell] = _RESTING
            continue
        states[cell] = _QUEUED
        doomed[n_doomed] = queue[n_queued] = cell
        n_doomed += (passes & this) != 0
        n_queued += (passes & this) == 0
    for place in range(n_doomed):
        cell = doomed[place]
        states[cell] = 0
        for k in range(len(around)):
            neighbour = np.uint64(cell + around[k])
            wakes = states[neighbour] == _RESTING
            states[neighbour] |= wakes * _QUEUED
            queue[n_queued] = neighbour
            n_queued += wakes
    return n_queued


def _thin_stack(canvas: Canvas) -> None:
    cells, cube = np.flatnonzero(canvas.flat), canvas.offsets(_CUBE)
    is_one_slice = canvas.shape[0] == 1 + 2 * canvas.margin
    sides = canvas.offsets(_SIDES[_SIDES[:, 0] == 0] if is_one_slice else _SIDES)
    candidates = np.empty_like(cells)
    while sum(_sweep_stack(canvas.flat, cube, cells, side, candidates) for side in sides):
        cells = cells[canvas.flat[cells]]


@njit(cache=True)
def _sweep_stack(flat: Array, cube: Array, cells: Array, side: int, candidates: Array) -> int:
    """Remove the voxels open to one side that are no tips and that the topology can spare. Returns how many went."""
    n_candidates = n_removed = 0
    for cell in cells:
        if flat[cell] and not flat[cell + side]:
            neighbours = _neighbours(flat, cube, cell)
            has_several = neighbours & (neighbours - 1)
            if has_several and _contact_characteristic(neighbours) == 1 and _hang_together(neighbours):
                candidates[n_candidates] = cell
                n_candidates += 1
    for place in range(n_candidates):
        if _hang_together(_neighbours(flat, cube, candidates[place])):
            flat[candidates[place]] = False
            n_removed += 1
    return n_removed


@njit(cache=True)
def _neighbours(flat: Array, cube: Array, cell: int) -> int:
    members = 0
    for k in range(len(_BITS)):
        members |= flat[np.uint64(cell + cube[k])] << k
    return members & ~_CENTRE


@njit(cache=True)
def _contact_characteristic(neighbours: int) -> int:
    """The Euler characteristic of where the voxel meets its neighbours. If 1, the object's is the same without it."""
    total = 0
    for part in range(len(_SIGN_OF_PART)):
        total += _SIGN_OF_PART[part] * ((neighbours & _TOUCHING_PART[part]) != 0)
    return total


@njit(cache=True)
def _hang_together(neighbours: int) -> bool:
    """Whether all are reached from the lowest of them."""
    reached, before = neighbours & -neighbours, 0
    while reached != before:
        before = reached
        for axis in range(len(_SHIFTS)):
            reached |= (reached & _CAN_RISE[axis]) << _SHIFTS[axis] | (reached & _CAN_FALL[axis]) >> _SHIFTS[axis]
        reached &= neighbours
    return reached == neighbours
