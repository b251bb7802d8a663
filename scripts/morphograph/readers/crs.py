"""Which coordinate reference system a network is in, if any, and how it relates to the ground."""

import ast
import re
from functools import lru_cache
from typing import Any

import numpy as np

from morphograph.arrays import Array
from morphograph.config.settings import Reading
from morphograph.errors import InputError
from morphograph.graph.normal import Segments

LONLAT = "EPSG:4326"
METRES_PER_DEGREE = 111_000
NOT_ON_A_MAP = "set `crs: none` if they are not on a map"
# What is written for no place on Earth: by users and Python, by GeoPackage's srs_id 0 and -1, and for local grids.
_NO_CRS = re.compile(r'(none|null|nan|)$|\w+\["undefined|local_cs\[|engcrs\[', re.IGNORECASE)
# Successive points of a street are closer than this many degrees (11 km), and those of a drawing are seldom so close.
_LONGEST_TYPICAL_STEP = 0.1
# Distances from longitude and latitude 0, in widths of the network: a town is far from there, a drawing beside it.
_FAR_FROM_ORIGIN, _BESIDE_ORIGIN = 5, 2
# What is narrower than this many degrees could be a town wherever it lies.
_WIDEST_TOWN = 0.5


def chosen_crs(named: str | None, settings: Reading) -> str | None:
    """The `crs` setting, or else the CRS that the file names. None stands for plain coordinates."""
    crs = (settings.crs or named or "").strip()
    return None if _NO_CRS.match(crs) else _modern_spelling(crs)


def _modern_spelling(crs: str) -> str:
    """OSMnx before 1.0 wrote `{'init': 'epsg:4326'}`, `+init=epsg:4326 +no_defs`, or a dict of PROJ's parameters."""
    if code := re.search(r"\binit\W+(?:u\W)?(epsg:\d+)", crs, re.IGNORECASE):
        return code[1]
    if not crs.startswith("{") or "proj" not in re.findall(r"\w+", crs):
        return crs
    try:
        parameters = ast.literal_eval(crs).items()
    except (ValueError, SyntaxError, TypeError, AttributeError, RecursionError):
        return crs
    return " ".join(f"+{name}" if on is True else f"+{name}={on}" for name, on in parameters if on is not False)


def refuse_bare_degrees(segments: Segments, settings: Reading) -> None:
    """Stop at coordinates without a CRS that look like longitude and latitude, unless a setting says what they are."""
    plan = Segments(segments.vertices[:, :2], segments.links)
    if settings.crs or settings.voxel_size or _widths_from_origin(plan.vertices) <= _FAR_FROM_ORIGIN:
        return
    if _in_degree_range(plan.vertices) and _typical_step(plan) < _LONGEST_TYPICAL_STEP:
        raise InputError(
            f"names no CRS, but its coordinates look like degrees. Set `crs: {LONLAT}` if they are, or {NOT_ON_A_MAP}."
        )


def refuse_unlikely_degrees(segments: Segments, settings: Reading) -> None:
    """Stop at coordinates that are degrees only by their format's default, and look like those of a drawing."""
    if settings.crs or settings.tile_size or np.ptp(segments.vertices, axis=0).max() < _WIDEST_TOWN:
        return
    if _widths_from_origin(segments.vertices) < _BESIDE_ORIGIN or _typical_step(segments) > _LONGEST_TYPICAL_STEP:
        raise InputError(
            "names no CRS, which in GeoJSON means degrees, but its coordinates do not look like them. "
            f"Name the CRS with the `crs` setting ({LONLAT} for degrees), or {NOT_ON_A_MAP}."
        )


def _in_degree_range(vertices: Array) -> bool:
    return bool(np.abs(vertices[:, 0]).max() <= 360 and np.abs(vertices[:, 1]).max() <= 90)


def _widths_from_origin(vertices: Array) -> float:
    """How far the farthest coordinate is from 0, in widths of the whole."""
    x, y = vertices[:, 0], vertices[:, 1]
    west, east, south, north = x.min(), x.max(), y.min(), y.max()
    width = max(east - west, north - south)
    return float(max(-west, east, -south, north) / width) if width else 0.0


def _typical_step(segments: Segments) -> float:
    return float(np.median(segments.lengths)) if len(segments.links) else 0.0


@lru_cache
def _transformer(crs: str) -> Any:
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        return Transformer.from_crs(crs, LONLAT, always_xy=True)
    except ProjError as error:
        raise InputError(f"its CRS '{crs[:80]}' is not known. Name it with the `crs` setting, as {LONLAT}.") from error


def is_geographic(crs: str) -> bool:
    """Whether its coordinates are angles."""
    return crs.upper() == LONLAT or bool(_transformer(crs).source_crs.is_geographic)


def to_lonlat(vertices: Array, crs: str) -> Array:
    """Heights are dropped: streets are measured on the map, whatever the file records."""
    lonlat = vertices[:, :2]
    if crs.upper() != LONLAT:
        lonlat = np.column_stack(_transformer(crs).transform(*lonlat.T))
    if not _in_degree_range(lonlat):
        raise InputError(
            f"its coordinates do not fit its CRS ({crs[:40]}). Name the right one with the `crs` setting, "
            f"or {NOT_ON_A_MAP}."
        )
    return lonlat


def degrees_east(lon: Array, origin: float) -> Array:
    """From -180 to 180: the shorter way round, also across the antimeridian."""
    return (lon - origin + 180) % 360 - 180


def metres_per_unit(vertices: Array, crs: str) -> Array:
    """Roughly how long a unit of x and one of y are on the ground, in the midst of the vertices."""
    step = 1e-6 if is_geographic(crs) else 1.0
    middle = vertices[np.argpartition(vertices[:, 1], len(vertices) // 2)[len(vertices) // 2], :2]
    lon, lat = to_lonlat(middle - step * np.array([[0, 0], [1, 0], [0, 1]]), crs).T
    east = degrees_east(lon[1:], lon[0]) * np.cos(np.radians(lat[0]))
    return METRES_PER_DEGREE * np.hypot(east, lat[1:] - lat[0]) / step
