"""GeoPackage, GeoJSON and Shapefile line layers."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from morphograph.arrays import Array
from morphograph.config.settings import Reading
from morphograph.errors import InputError, StrPath, check_limit, reading
from morphograph.graph.join import attach
from morphograph.graph.normal import Segments
from morphograph.readers.geography import Network

MAX_VERTICES = 20_000_000
MAX_GIGABYTES = 5


def read(path: StrPath, settings: Reading) -> Network:
    segments, crs = read_once(_parse, path, settings.layer)
    return Network(segments, crs)


def read_once(parse: Callable[..., Any], path: StrPath, *options: Any) -> Any:
    """Many tiles come from one extract, so the last file stays parsed until it changes."""
    status = Path(path).stat()
    check_limit(status.st_size / 1e9, MAX_GIGABYTES, "GB", "Cut out the area that you need.")
    return _cached(parse, Path(path).absolute(), (status.st_size, status.st_ctime_ns), options)


@lru_cache(maxsize=1)
def _cached(parse: Callable[..., Any], path: Path, _version: tuple[int, int], options: tuple[Any, ...]) -> Any:
    return parse(path, *options)


def line_segments(points: Array, line: Array, vertex_ids: Array) -> Segments:
    """Lines meet where they share a vertex id, and only there. A piece drawn twice counts once."""
    check_limit(len(points), MAX_VERTICES, "points", "Cut out the area that you need.")
    _, first, vertex = np.unique(vertex_ids, return_index=True, return_inverse=True)
    links = np.sort(np.column_stack([vertex[:-1], vertex[1:]])[line[:-1] == line[1:]], axis=1)
    codes = np.unique(links[links[:, 0] != links[:, 1]] @ [len(first), 1])
    return Segments(points[first], np.column_stack(np.divmod(codes, len(first))))


def _parse(path: Path, layer: str | None) -> tuple[Segments, str | None]:
    import pyogrio

    with reading(path, "map file", pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError):
        layer = _line_layer(dict(pyogrio.list_layers(path).tolist()), layer)
        meta, _, wkb, _ = pyogrio.raw.read(path, layer=layer, columns=[])
    # Twice, for multi-part lines inside collections.
    parts = shapely.get_parts(shapely.get_parts(shapely.from_wkb(wkb, on_invalid="ignore")))
    lines = parts[shapely.get_type_id(parts) == shapely.GeometryType.LINESTRING]
    solid = meta["crs"] is None and shapely.has_z(lines).all()
    points, line = shapely.get_coordinates(lines, include_z=solid, return_index=True)
    if not len(points) or not np.isfinite(points).all():
        raise InputError(f"layer '{layer}' holds no lines with valid coordinates. Export the centre lines.")
    ids = np.ascontiguousarray(points + 0.0).view(f"V{points.strides[0]}").ravel()
    segments = line_segments(points, line, ids)
    return segments if solid else _snap_dead_ends(segments), meta["crs"]


def _line_layer(layers: dict[str, str | None], asked: str | None) -> str:
    with_lines = [name for name, kind in layers.items() if kind and "Line" in kind]
    with_lines = with_lines or [name for name, kind in layers.items() if kind and kind.startswith(("Unknown", "Geom"))]
    if asked in with_lines or (len(with_lines) == 1 and (asked is None or len(layers) == 1)):
        return asked if asked in with_lines else with_lines[0]
    if not with_lines:
        raise InputError(f"has no layer of lines (its layers: {', '.join(layers)}). Export the centre lines.")
    problem = f"has no line layer '{asked}'" if asked else "has several line layers"
    raise InputError(f"{problem}. Which is the network? Set `layer` to one of: {', '.join(with_lines)}.")


def _snap_dead_ends(segments: Segments) -> Segments:
    """Make a junction where a line ends on another that has no vertex there, as lines drawn in a GIS do."""
    vertices, links = segments.vertices, segments.links
    ends = np.flatnonzero(np.bincount(links.ravel(), minlength=len(vertices)) == 1)
    pieces, tips = shapely.linestrings(vertices[links]), shapely.points(vertices[ends])
    tolerance = 1e-4 * np.median(segments.lengths) if len(links) else 0
    tip, piece = shapely.STRtree(pieces).query(tips, "dwithin", distance=tolerance)
    foreign = (links[piece] != ends[tip, None]).all(axis=1)
    tip, first = np.unique(tip[foreign], return_index=True)
    if not len(tip):
        return segments
    piece = piece[foreign][first]
    fraction = shapely.line_locate_point(pieces[piece], tips[tip], normalized=True)
    attached = attach(segments, ends[tip], piece, fraction)
    # Move each end onto its foot, so that the link between them has no length and is contracted.
    source, foot = attached.links[-len(tip) :].T
    moved = attached.vertices.copy()
    moved[source] = moved[foot]
    return replace(attached, vertices=moved)
