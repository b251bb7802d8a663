"""Thinning that gives scikit-image's skeletons, pixel for pixel, but visits the object alone and not the whole image.

That is Zhang and Suen's method in 2D, and Lee, Kashyap and Chu's in 3D. A set of a pixel's neighbours is an integer
with a bit for each, in scan order.
"""

from enum import IntFlag, auto
from itertools import cycle

import numpy as np
from numba import njit
from numba.extending import register_jitable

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
# Each neighbour stands for a face, edge or corner of the voxel.
_FACES, _EDGES, _CORNERS = (int((np.abs(_CUBE).sum(axis=1) == away) @ _BITS) for away in (1, 2, 3))
# While a stack is thinned, each cell holds three bits: for the voxel before it along x, its own, and the next.
_BEFORE, _OWN, _NEXT = 1, 2, 4


def thin(canvas: Canvas, cells: Array) -> Array:
    """Thin a 2D or 3D mask in place, and return the cells of its skeleton. In 2D, stairs are narrowed first.

    `cells` are all the true cells of the canvas, sorted. They are overwritten.
    """
    return (_thin_image if len(canvas.shape) == 2 else _thin_stack)(canvas, cells)


def _thin_image(canvas: Canvas, queue: Array) -> Array:
    count, doomed = len(queue), np.empty_like(queue)
    states, around = canvas.flat.view(np.uint8), tuple(canvas.offsets(steps_around(2)).tolist())
    count = _sweep_image(states, around, queue, count, doomed, int(_Pass.STAIRS))
    passes = cycle([_Pass.FIRST, _Pass.SECOND])
    while count:
        count = _sweep_image(states, around, queue, count, doomed, int(next(passes)))
    return np.flatnonzero(canvas.flat)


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


def _thin_stack(canvas: Canvas, cells: Array) -> Array:
    states = canvas.flat.view(np.uint8)
    rows = tuple(canvas.offsets(_CUBE[_CUBE[:, 2] == 0]).tolist())
    is_one_slice = canvas.shape[0] == 1 + 2 * canvas.margin
    sides = canvas.offsets(_SIDES[_SIDES[:, 0] == 0] if is_one_slice else _SIDES)
    _encode_rows(states, cells)
    count, idle_sweeps, candidates = len(cells), 0, np.empty_like(cells)
    for side in cycle(sides):
        count, n_removed = _sweep_stack(states, rows, cells, count, side, candidates)
        idle_sweeps = 0 if n_removed else idle_sweeps + 1
        if idle_sweeps == len(sides):
            break
    skeleton = cells[:count]
    states[skeleton - 1] = states[skeleton + 1] = 0
    canvas.flat[skeleton] = True
    return skeleton


@njit(cache=True)
def _encode_rows(states: Array, cells: Array) -> None:
    for cell in cells:
        states[cell] = 0
    for cell in cells:
        states[cell - 1] |= _NEXT
        states[cell] |= _OWN
        states[cell + 1] |= _BEFORE


@njit(cache=True)
def _sweep_stack(
    states: Array, rows: tuple[int, ...], cells: Array, count: int, side: int, candidates: Array
) -> tuple[int, int]:
    """Remove the voxels open to one side that are no tips and that the topology can spare.

    Those of the first `count` cells that were left move to the front. Returns their number, and how many now went.
    """
    n_left = n_open = n_candidates = n_removed = 0
    for place in range(count):
        cell = cells[np.uint64(n_left)] = candidates[np.uint64(n_open)] = cells[place]
        is_left = (states[np.uint64(cell)] & _OWN) != 0
        n_left += is_left
        n_open += is_left & ((states[np.uint64(cell + side)] & _OWN) == 0)
    for place in range(n_open):
        cell = candidates[np.uint64(n_candidates)] = candidates[place]
        neighbours = _neighbours(states, rows, cell)
        has_several = (neighbours & (neighbours - 1)) != 0
        n_candidates += has_several & (_contact_characteristic(neighbours) == 1) and _hang_together(neighbours)
    for place in range(n_candidates):
        cell = candidates[place]
        if _hang_together(_neighbours(states, rows, cell)):
            states[np.uint64(cell - 1)] ^= _NEXT
            states[np.uint64(cell)] ^= _OWN
            states[np.uint64(cell + 1)] ^= _BEFORE
            n_removed += 1
    return n_left, n_removed


@register_jitable
def _neighbours(states: Array, rows: tuple[int, ...], cell: int) -> int:
    members = 0
    for k in range(len(rows)):
        members |= states[np.uint64(cell + rows[k])] << 3 * k
    return members & ~_CENTRE


@register_jitable
def _contact_characteristic(neighbours: int) -> int:
    """The Euler characteristic of where the voxel meets its neighbours. If 1, the object's is the same without it."""
    touched = neighbours
    for axis in range(len(_SHIFTS)):  # whatever touches a face touches its edges, and an edge its corners
        central = touched & _CAN_RISE[axis] & _CAN_FALL[axis]
        touched |= central << _SHIFTS[axis] | central >> _SHIFTS[axis]
    return _size(touched & (_FACES | _CORNERS)) - _size(touched & _EDGES)


@register_jitable
def _size(members: int) -> int:
    """The compiler makes one instruction of this."""
    size = 0
    while members:
        members &= members - 1
        size += 1
    return size


@register_jitable
def _hang_together(neighbours: int) -> bool:
    """Whether all are reached from one of them. From a face, that takes the fewest steps."""
    seeds = neighbours & _FACES or neighbours
    reached, before = seeds & -seeds, 0
    while reached != before:
        before = reached
        for _ in range(2):  # nearly always enough, so the processor can predict the loop
            for axis in range(len(_SHIFTS)):
                reached |= (reached & _CAN_RISE[axis]) << _SHIFTS[axis] | (reached & _CAN_FALL[axis]) >> _SHIFTS[axis]
            reached &= neighbours
        if reached == neighbours:
            break
    return reached == neighbours
