"""A layer of lines in any format that GDAL reads."""

from pathlib import Path

import numpy as np
import shapely

from morphograph.arrays import Array, norms
from morphograph.config.settings import Reading
from morphograph.errors import InputError, StrPath
from morphograph.readers.crs import (
    chosen_crs,
    is_geographic,
    metres_per_unit,
    refuse_bare_degrees,
    refuse_unlikely_degrees,
)
from morphograph.readers.geography import Network
from morphograph.readers.geometries import parse_geometries
from morphograph.readers.junctions import gap_tolerance, with_junctions, without_overlaps
from morphograph.readers.layers import read_layer
from morphograph.readers.networks import line_segments, read_once


def read(path: StrPath, settings: Reading) -> Network:
    """The lines of one layer. They meet at the points that they share, and where one ends on another."""
    return read_once(_parse, path, settings)


def _parse(path: Path, settings: Reading) -> Network:
    layer = read_layer(path, settings.layer)
    crs = chosen_crs(layer.crs, settings)
    points, line = _points(_single_lines(parse_geometries(shapely.from_wkb, layer.wkb)), keeps_depth=crs is None)
    if not len(points) or not np.isfinite(points).all():
        raise InputError(f"layer '{layer.name}' holds no lines with valid coordinates. Export the centre lines.")
    if crs and is_geographic(crs):
        points[:, 0] = _unbroken_longitudes(points[:, 0])
    segments, vertex_of_point = line_segments(points, line, _coordinate_ids(points))
    if crs is None:
        refuse_bare_degrees(segments, settings)
    elif layer.is_crs_assumed and is_geographic(crs):
        refuse_unlikely_degrees(segments, settings)

    scale = metres_per_unit(points, crs) if crs else np.ones(points.shape[1])
    continues = line[1:] == line[:-1]
    is_inner_point = np.append(continues, False) & np.append(False, continues)
    line_lengths = np.bincount(line[1:], norms(np.diff(points, axis=0) * scale) * continues)
    slip = gap_tolerance(line_lengths, is_in_metres=crs is not None)
    line_ends = np.unique(vertex_of_point[~is_inner_point])
    tolerance = slip if settings.snap is None else settings.snap
    segments = without_overlaps(segments, scale, slip)
    return Network(with_junctions(segments, line_ends, scale, tolerance, settings.crossings), crs)


def _single_lines(geometries: Array) -> Array:
    parts = geometries
    if (shapely.get_type_id(geometries) >= shapely.GeometryType.MULTIPOINT).any():  # or it would only copy them
        # Twice, for multi-part lines inside collections.
        parts = shapely.get_parts(shapely.get_parts(geometries))
    return parts[(shapely.get_type_id(parts) == shapely.GeometryType.LINESTRING) & ~shapely.is_empty(parts)]


def _points(lines: Array, keeps_depth: bool) -> tuple[Array, Array]:
    """All points, and the line of each. They have a z only if every line has one, and it varies."""
    is_3d = keeps_depth and shapely.has_z(lines).all()
    points, line = shapely.get_coordinates(lines, include_z=is_3d, return_index=True)
    is_flat = (points[:, 2:] == points[:1, 2:]).all()
    return points[:, :2] if is_flat else points, line


def _unbroken_longitudes(lon: Array) -> Array:
    """From 0 to 360 where the lines lie about the antimeridian, so that both of its sides are neighbours."""
    eastward = np.where(lon < 0, lon + 360, lon)
    return eastward if np.ptp(eastward) < 180 < np.ptp(lon) and np.abs(lon).max() <= 360 else lon


def _coordinate_ids(points: Array) -> Array:
    """The bytes of each point as one value, so that equal points have equal ids."""
    without_negative_zeros = np.ascontiguousarray(points + 0.0)
    return without_negative_zeros.view(f"V{without_negative_zeros.strides[0]}").ravel()
