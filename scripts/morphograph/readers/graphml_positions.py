"""Which attributes of a GraphML file place its nodes."""

from itertools import product

import numpy as np
import shapely

from morphograph.arrays import Array, norms
from morphograph.config.settings import Reading
from morphograph.errors import InputError
from morphograph.readers.crs import LONLAT, chosen_crs
from morphograph.readers.graphml_document import Document

Axes = tuple[str, ...]
XY = ("x", "y")
DEGREE_AXES = tuple(product(("lon", "longitude", "lng", "long"), ("lat", "latitude")))


def node_positions(document: Document, lines: Array, settings: Reading) -> tuple[Array, str | None]:
    """The nodes' coordinates and their CRS. `lines` has each edge's geometry, or None."""
    axes = _axes(document, lines, settings)
    crs = chosen_crs(document.values("graph", "crs")[0] if axes == XY else LONLAT, settings)
    if crs is None and _has_depth(document):
        axes = (*axes, "z")
    positions = _coordinates(document, axes)
    if not np.isfinite(positions).all():
        node, axis = np.argwhere(~np.isfinite(positions))[0]
        raise InputError(f"node '{document.nodes[node].get('id')}' lacks a number for {axes[axis]}. Correct that node.")
    is_flat = len(axes) == 3 and np.ptp(positions[:, 2]) == 0 and not shapely.has_z(lines).any()
    return positions[:, :2] if is_flat else positions, crs


def _has_depth(document: Document) -> bool:
    return document.declares("node", "z") and any(document.values("node", "z"))


def _coordinates(document: Document, axes: Axes) -> Array:
    return np.column_stack([document.numbers("node", axis) for axis in axes])


def _axes(document: Document, lines: Array, settings: Reading) -> Axes:
    declared = [axes for axes in (XY, *DEGREE_AXES) if document.declares("node", *axes)]
    if not declared:
        raise InputError("its nodes have no coordinates. Give each node the attributes x and y (and z in 3D).")
    if declared[0] == XY and len(declared) > 1 and _xy_is_a_layout(document, declared[1], lines, settings):
        return declared[1]
    return declared[0]


def _xy_is_a_layout(document: Document, degree_axes: Axes, lines: Array, settings: Reading) -> bool:
    """Beside longitude and latitude, x and y are a drawing such as Gephi's, unless something shows them to be real."""
    lonlat, xy = _coordinates(document, degree_axes), _coordinates(document, XY)
    is_located = np.isfinite(lonlat).all(axis=1)
    if settings.voxel_size or chosen_crs(LONLAT, settings) != LONLAT or not is_located.any():
        return False
    curve_points = shapely.get_coordinates(lines)
    if len(curve_points):
        return _distance(curve_points[0], lonlat) < _distance(curve_points[0], xy)
    # OSMnx projects x and y, names their CRS, and has no degrees for the nodes that it adds later.
    return bool(is_located.all() or not document.values("graph", "crs")[0])


def _distance(point: Array, positions: Array) -> float:
    """To the nearest of the positions that are known."""
    return float(np.nanmin(norms(positions - point), initial=np.inf))
