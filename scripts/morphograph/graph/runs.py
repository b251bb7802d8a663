"""The connected objects of a stack, found from its unbroken runs of voxels along x."""

from typing import NamedTuple

import numpy as np
from numba import njit

from morphograph.arrays import Array, ranges
from morphograph.graph.normal import component_labels
from morphograph.graph.pixels import Canvas

# The steps along (z, y, x) to the later rows that touch a row.
_ONWARD_ROWS = np.array([(0, 1, 0), (1, -1, 0), (1, 0, 0), (1, 1, 0)])


class Objects(NamedTuple):
    """Each run covers the cells of the canvas from its start up to its stop, and has the label of its object."""

    canvas: Canvas
    starts: Array
    stops: Array
    labels: Array

    @staticmethod
    def of(canvas: Canvas, cells: Array) -> "Objects":
        """From the sorted true cells of the canvas. Voxels that share a corner are connected."""
        breaks = np.flatnonzero(np.diff(cells) > 1)
        starts, stops = np.append(cells[:1], cells[breaks + 1]), np.append(cells[breaks], cells[-1:]) + 1
        links = np.empty((2 * len(_ONWARD_ROWS) * len(starts), 2), np.int64)
        count = _link_runs(starts, stops, canvas.offsets(_ONWARD_ROWS), links)
        return Objects(canvas, starts, stops, component_labels(len(starts), links[:count]))

    def labels_at(self, voxels: Array) -> Array:
        """The label of each of the objects' voxels."""
        return self.labels[np.searchsorted(self.stops, self.canvas.cells(voxels), side="right")]

    def voxels_of(self, labels: Array) -> Array:
        """In scan order."""
        chosen = np.isin(self.labels, labels)
        return self.canvas.pixels(ranges(self.starts[chosen], (self.stops - self.starts)[chosen]))


@njit(cache=True)
def _link_runs(starts: Array, stops: Array, offsets: Array, links: Array) -> int:
    """Write down the pairs of runs that touch, and return how many there are."""
    count = 0
    for offset in offsets:
        first = 0
        for run in range(len(starts)):
            while first < len(starts) and stops[first] < starts[run] + offset:
                first += 1
            other = first
            while other < len(starts) and starts[other] <= stops[run] + offset:
                links[count, 0], links[count, 1] = run, other
                count += 1
                other += 1
    return count
