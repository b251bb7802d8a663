"""GeoPackage, GeoJSON and Shapefile line layers."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from morphograph.arrays import Array
from morphograph.config.settings import Reading
from morphograph.errors import InputError, StrPath, reading
from morphograph.graph.join import attach
from morphograph.graph.normal import Segments
from morphograph.readers.geography import Network
from morphograph.readers.geometries import parse_geometries
from morphograph.readers.networks import line_segments, read_once

# A line ends on another if it comes this close, as a share of the median length of a link.
SNAP_TOLERANCE = 1e-4


def read(path: StrPath, settings: Reading) -> Network:
    """The lines of one layer. They meet at the points that they share, and where one ends on another."""
    return read_once(_parse, path, settings.layer)


def _parse(path: Path, layer: str | None) -> Network:
    import pyogrio

    with reading(path, "map file", pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError):
        layer = _line_layer(dict(pyogrio.list_layers(path).tolist()), layer)
        meta, _, wkb, _ = pyogrio.raw.read(path, layer=layer, columns=[])
    lines = _single_lines(parse_geometries(shapely.from_wkb, wkb))
    is_3d = meta["crs"] is None and shapely.has_z(lines).all()
    points, line = shapely.get_coordinates(lines, include_z=is_3d, return_index=True)
    if not len(points) or not np.isfinite(points).all():
        raise InputError(f"layer '{layer}' holds no lines with valid coordinates. Export the centre lines.")
    segments = line_segments(points, line, _coordinate_ids(points))
    return Network(segments if is_3d else _snap_dead_ends(segments), meta["crs"])


def _line_layer(geometry_types: dict[str, str | None], asked: str | None) -> str:
    """The layer to read. A file with just one is read whatever name was asked for, as Shapefiles differ in it."""
    candidates = [name for name, kind in geometry_types.items() if kind and "Line" in kind]
    if not candidates:  # a layer of mixed geometries may hold lines too
        candidates = [name for name, kind in geometry_types.items() if kind and kind.startswith(("Unknown", "Geom"))]
    if not candidates:
        raise InputError(f"has no layer of lines (its layers: {', '.join(geometry_types)}). Export the centre lines.")
    if asked in candidates:
        return asked
    if len(candidates) == 1 and (asked is None or len(geometry_types) == 1):
        return candidates[0]
    problem = f"has no line layer '{asked}'" if asked else "has several line layers"
    raise InputError(f"{problem}. Which is the network? Set `layer` to one of: {', '.join(candidates)}.")


def _single_lines(geometries: Array) -> Array:
    # Twice, for multi-part lines inside collections.
    parts = shapely.get_parts(shapely.get_parts(geometries))
    return parts[shapely.get_type_id(parts) == shapely.GeometryType.LINESTRING]


def _coordinate_ids(points: Array) -> Array:
    """The bytes of each point as one value, so that equal points have equal ids."""
    without_negative_zeros = np.ascontiguousarray(points + 0.0)
    return without_negative_zeros.view(f"V{points.strides[0]}").ravel()


def _snap_dead_ends(segments: Segments) -> Segments:
    """Make a junction where a line ends on another that has no vertex there, as lines drawn in a GIS do."""
    vertices, links = segments.vertices, segments.links
    dead_ends = np.flatnonzero(np.bincount(links.ravel(), minlength=len(vertices)) == 1)
    pieces, tips = shapely.linestrings(vertices[links]), shapely.points(vertices[dead_ends])
    tolerance = SNAP_TOLERANCE * np.median(segments.lengths) if len(links) else 0

    # Pairs of a tip and a piece that it touches. Each tip takes the first piece that is not its own.
    tip, piece = shapely.STRtree(pieces).query(tips, "dwithin", distance=tolerance)
    is_foreign = (links[piece] != dead_ends[tip, None]).all(axis=1)
    tip, first_pair = np.unique(tip[is_foreign], return_index=True)
    if not len(tip):
        return segments
    piece = piece[is_foreign][first_pair]
    fraction = shapely.line_locate_point(pieces[piece], tips[tip], normalized=True)
    attached = attach(segments, dead_ends[tip], piece, fraction)

    # Move each end onto its foot, so that the link between them has no length and is contracted.
    end, foot = attached.links[-len(tip) :].T
    moved = attached.vertices.copy()
    moved[end] = moved[foot]
    return replace(attached, vertices=moved)
