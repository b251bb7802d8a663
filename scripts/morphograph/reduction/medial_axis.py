"""The medial axis of the graph, thickened until few enough nodes remain (section 5.4 of the paper). 2D only."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import distance_transform_edt
from skimage.morphology import remove_small_holes

from morphograph.config.settings import Reduce
from morphograph.errors import InputError
from morphograph.graph.curves import pieces, smooth, values_along
from morphograph.graph.join import connect
from morphograph.graph.normal import normal_form, renormalise, spanning_links
from morphograph.graph.prune import prune_short
from morphograph.graph.shape import ShapeGraph
from morphograph.graph.skeleton import skeleton_segments
from morphograph.reduction.leaves import prune_to

RASTER = 768
RADII = np.geomspace(1.5, 96, 16)


def step(graph: ShapeGraph, n_nodes: int, n_edges: int, settings: Reduce) -> ShapeGraph:
    if graph.dim != 2:
        raise InputError("is 3D, and the medial axis is for 2D graphs. Choose another `method`, or set `project_xy`.")
    # Drawn in the principal frame, so that the result turns with the graph.
    axes = graph.principal[1]
    local = (graph.points - graph.centroid) @ axes
    signs = np.where(local.max(axis=0) < -local.min(axis=0), -1, 1)
    axes, local = axes * signs, local * signs
    pixel, margin = np.ptp(local, axis=0).max() / RASTER, int(RADII[-1]) + 2
    corner = local.min(axis=0) - margin * pixel
    dots = np.rint((values_along(graph, local, *pieces(graph, pixel / 2)[:2]) - corner) / pixel).astype(int)
    blank = np.ones(dots.max(axis=0) + margin, bool)
    blank[tuple(dots.T)] = False
    distance = distance_transform_edt(blank)
    found = graph
    for radius in RADII:
        segments = skeleton_segments(remove_small_holes(distance <= radius, max_size=4), np.ones(2), 2)
        if not len(segments.links):
            break
        axis = normal_form(replace(segments, radii=None))
        if graph.cycles == 0 and axis.cycles and not settings.allow_cycles:
            order = np.argsort(-axis.arc_lengths, kind="stable")
            if (tree := spanning_links(axis.n_nodes, axis.edges[order])).any():
                axis = renormalise(axis.select(tree[np.argsort(order)]))
            else:
                break
        axis = connect(smooth(prune_short(axis, 2 * radius), 2.5), join=True)
        if axis.n_nodes < 2:
            break
        nodes, points = ((values * pixel + corner) @ axes.T + graph.centroid for values in (axis.nodes, axis.points))
        found = replace(axis, nodes=nodes, points=points, info=graph.info)
        if found.n_nodes <= n_nodes:
            break
    return prune_to(found, n_nodes)
