"""The pixels of a mask as places in a flat array, so that work follows the object and not the size of the image."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from morphograph.arrays import Array, norms
from morphograph.graph.normal import spanning_links_by

# How many pixels out the background is sought one pixel at a time, in 2D and in 3D. Past that a k-d tree is faster.
_SEARCH_RADIUS = {2: 32, 3: 12}


class Canvas(NamedTuple):
    """A mask within a margin of background, as a `flat` array. A cell is an index into that."""

    flat: Array
    shape: tuple[int, ...]
    margin: int

    @staticmethod
    def of(mask: Array, margin: int = 1) -> "Canvas":
        """With its own copy of the mask."""
        canvas = Canvas.blank(mask.shape, margin)
        canvas.flat.reshape(canvas.shape)[(slice(margin, -margin),) * mask.ndim] = mask
        return canvas

    @staticmethod
    def blank(mask_shape: tuple[int, ...], margin: int = 1) -> "Canvas":
        """All background."""
        shape = tuple(side + 2 * margin for side in mask_shape)
        return Canvas(np.zeros(shape, bool).ravel(), shape, margin)

    def offsets(self, steps: Array) -> Array:
        """What to add to a cell to take each step."""
        return steps @ _strides(self.shape)

    def cells(self, pixels: Array) -> Array:
        """From rows of indices into the mask."""
        return self.offsets(pixels + self.margin)

    def pixels(self, cells: Array) -> Array:
        """Rows of indices into the mask."""
        return indices_of(cells, self.shape) - self.margin


def _strides(shape: tuple[int, ...]) -> Array:
    return np.cumprod([1, *shape[:0:-1]])[::-1]


def indices_of(cells: Array, shape: tuple[int, ...]) -> Array:
    """A row of indices for each place in a flattened array: `np.unravel_index`, but with NumPy's fast division."""
    indices = np.empty((len(cells), len(shape)), np.int64)
    for axis in range(len(shape) - 1, 0, -1):
        rest = cells // shape[axis]
        indices[:, axis] = cells - rest * shape[axis]
        cells = rest
    indices[:, 0] = cells
    return indices


def where(mask: Array) -> Array:
    """The indices of the true pixels, a row for each: `np.argwhere`, but faster on a large array."""
    return indices_of(np.flatnonzero(mask), mask.shape)


def tree_of(points: Array) -> KDTree:
    """A k-d tree that is quick to build."""
    return KDTree(points, leafsize=16, balanced_tree=False, compact_nodes=False)


@cache
def steps_around(dim: int) -> Array:
    """The steps from a pixel to its 8 neighbours, or from a voxel to its 26, in scan order."""
    return np.array([step for step in product((-1, 0, 1), repeat=dim) if any(step)])


@cache
def steps_within(radius: int, dim: int, axes: tuple[int, ...]) -> tuple[Array, Array]:
    """All steps along some of `dim` axes that are no longer than `radius`, from the shortest, and their lengths."""
    reach = np.where(np.isin(range(dim), axes), radius, 0)
    steps = where(np.ones(2 * reach + 1, bool)) - reach
    lengths = norms(steps)
    order = np.argsort(lengths, kind="stable")[: np.count_nonzero(lengths <= radius)]
    return steps[order], lengths[order]


@njit(cache=True)
def clear_around(flat: Array, cells: Array, offsets: Array) -> None:
    """Make background of all that lies at one of the `offsets` from one of the `cells`."""
    for cell in cells:
        for offset in offsets:
            flat[np.uint64(cell + offset)] = False


def shore_of(mask: Array) -> Array:
    """Background pixels beside the object. The nearest background is among them, so no full transform is needed."""
    grown = mask.copy()
    for axis in range(mask.ndim):
        source, target = np.moveaxis(mask, axis, 0), np.moveaxis(grown, axis, 0)
        target[1:] |= source[:-1]
        target[:-1] |= source[1:]
    grown ^= mask
    return where(grown)


def radii_at(mask: Array, pixels: Array, spacing: Array) -> Array:
    """The distance from each of the object's `pixels` to the background. What lies outside the image is not that."""
    radii = np.full(len(pixels), np.nan)
    axes = tuple(np.flatnonzero(spacing == 1).tolist())
    # Along any other axis, a single step must lead beyond the search.
    if len(axes) in _SEARCH_RADIUS and (np.delete(spacing, axes) > _SEARCH_RADIUS[len(axes)]).all():
        steps, lengths = steps_within(_SEARCH_RADIUS[len(axes)], mask.ndim, axes)
        strides = _strides(mask.shape)
        offsets = steps @ strides
        _search_outwards(mask.ravel(), np.array(mask.shape), pixels, pixels @ strides, steps, offsets, lengths, radii)
    unknown = np.isnan(radii)
    if unknown.any():
        radii[unknown], _ = tree_of(shore_of(mask) * spacing).query(pixels[unknown] * spacing)
    return radii


@njit(cache=True)
def _search_outwards(
    flat: Array, shape: Array, pixels: Array, cells: Array, steps: Array, offsets: Array, lengths: Array, radii: Array
) -> None:
    """Write to `radii` the length of the first step from each pixel that ends on background, if any does."""
    for index in range(len(cells)):
        for k in range(len(offsets)):
            cell = cells[index] + offsets[k]
            if cell < 0 or cell >= len(flat) or flat[cell]:
                continue
            is_in_image = True
            for axis in range(len(shape)):
                is_in_image &= 0 <= pixels[index, axis] + steps[k, axis] < shape[axis]
            if is_in_image:
                radii[index] = lengths[k]
                break


def links_between(canvas: Canvas, cells: Array) -> Array:
    """Which of the canvas's true `cells` are linked, as sorted pairs of places in `cells`, which must be sorted.

    All that touch are linked, but those with three neighbours or more only by a minimum spanning tree, as in skan.
    """
    around = steps_around(len(canvas.shape))
    onward = around[len(around) // 2 :]
    neighbours = cells[:, None] + canvas.offsets(onward)
    touching = np.flatnonzero(canvas.flat.take(neighbours))
    first, step = np.divmod(touching, len(onward))
    links = np.column_stack([first, np.searchsorted(cells, neighbours.take(touching))])

    is_junction = np.bincount(links.ravel(), minlength=len(cells)) > 2
    in_cluster = is_junction[links[:, 0]] & is_junction[links[:, 1]]
    kept = ~in_cluster
    kept[in_cluster] = spanning_links_by(norms(onward)[step[in_cluster]], len(cells), links[in_cluster])
    return links.compress(kept, axis=0)
