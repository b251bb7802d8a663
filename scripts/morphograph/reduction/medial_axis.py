"""The medial axis of the graph, thickened until few enough nodes remain (section 5.4 of the paper). 2D only."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt
from skimage.morphology import remove_small_holes

from morphograph.arrays import Array
from morphograph.config.settings import Reduce
from morphograph.errors import InputError
from morphograph.graph.curves import pieces, smooth, values_along
from morphograph.graph.join import connect
from morphograph.graph.normal import normal_form, renormalise, spanning_links_by
from morphograph.graph.prune import prune_short
from morphograph.graph.shape import ShapeGraph
from morphograph.graph.skeleton import skeleton_segments
from morphograph.reduction.leaves import prune_to

# All in pixels: the graph's longer side, the radii to which it is thickened in turn, and the cleaning of the result.
RASTER = 768
RADII = np.geomspace(1.5, 96, 16)
_BORDER = 2
_MARGIN = int(RADII[-1]) + _BORDER
_LARGEST_FILLED_HOLE = 4
_SMOOTHING = 2.5


class _Raster(NamedTuple):
    """Each pixel's distance to the curves. Pixel (0, 0) lies at `corner` in the frame of `axes` about `centre`."""

    distance: Array
    pixel: float
    corner: Array
    axes: Array
    centre: Array

    def positions(self, pixels: Array) -> Array:
        """Places on the raster, in the graph's own coordinates."""
        return (pixels * self.pixel + self.corner) @ self.axes.T + self.centre


def step(graph: ShapeGraph, n_nodes: int, n_edges: int, settings: Reduce) -> ShapeGraph:
    """The thinnest medial axis with at most `n_nodes` nodes; failing that, the thickest, pruned."""
    if graph.dim != 2:
        raise InputError("is 3D, and the medial axis is for 2D graphs. Choose another `method`, or set `project_xy`.")
    raster = _draw(graph)
    as_tree = graph.cycles == 0 and not settings.allow_cycles
    found = graph
    for radius in RADII:
        axis = _medial_axis(raster.distance, radius, as_tree)
        if axis is None:
            break
        found = replace(axis, nodes=raster.positions(axis.nodes), points=raster.positions(axis.points), info=graph.info)
        if found.n_nodes <= n_nodes:
            break
    return prune_to(found, n_nodes)


def _draw(graph: ShapeGraph) -> _Raster:
    """In the principal frame, each axis pointing to the graph's far side, so that the result turns with the graph."""
    local = (graph.points - graph.centroid) @ graph.principal.axes
    signs = np.where(local.max(axis=0) < -local.min(axis=0), -1, 1)
    local = local * signs
    pixel = np.ptp(local, axis=0).max() / RASTER
    corner = local.min(axis=0) - _MARGIN * pixel
    edges, fractions, _ = pieces(graph, pixel / 2)
    dots = np.rint((values_along(graph, local, edges, fractions) - corner) / pixel).astype(int)
    blank = np.ones(dots.max(axis=0) + _MARGIN, bool)
    blank[tuple(dots.T)] = False
    return _Raster(distance_transform_edt(blank), pixel, corner, graph.principal.axes * signs, graph.centroid)


def _medial_axis(distance: Array, radius: float, as_tree: bool) -> ShapeGraph | None:
    """The skeleton, in pixels, of all that is within `radius` of the curves. None if it has shrunk to a dot or ring."""
    unused = _MARGIN - int(radius) - _BORDER
    window = distance[unused : len(distance) - unused, unused : distance.shape[1] - unused]
    thickened = remove_small_holes(window <= radius, max_size=_LARGEST_FILLED_HOLE)
    segments = skeleton_segments(thickened, spacing=np.ones(2), min_pixels=2)
    if not len(segments.links):
        return None
    axis = normal_form(replace(segments, vertices=segments.vertices + unused, radii=None))
    if as_tree and axis.cycles:
        longest_tree = spanning_links_by(-axis.arc_lengths, axis.n_nodes, axis.edges)
        if not longest_tree.any():
            return None
        axis = renormalise(axis.select(longest_tree))
    axis = connect(smooth(prune_short(axis, 2 * radius), _SMOOTHING), join=True)
    return axis if axis.n_nodes >= 2 else None
