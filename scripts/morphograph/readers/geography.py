"""Map coordinates to local metres, and tiles."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.config.settings import Reading
from morphograph.errors import InputError
from morphograph.graph.normal import Segments
from morphograph.readers.scale import scale_of

LONLAT = "EPSG:4326"


class Network(NamedTuple):
    """Segments in the coordinates of their file, and the CRS that it names."""

    segments: Segments
    crs: str | None


def place(network: Network, settings: Reading, centre: tuple[float, float] | None) -> Segments:
    """Scale plain coordinates; project those with a CRS to metres about their centre, or cut a tile from them."""
    segments, crs = network.segments, settings.crs or network.crs
    size = settings.tile_size
    if crs is None:
        if size:
            raise InputError("has no CRS, so `tile_size` cannot be applied. Name it with the `crs` setting.")
        vertices = segments.vertices
        scale = scale_of(settings, vertices.shape[1], bool(np.ptp(vertices[:, 2:], axis=0).any()))
        segments = replace(segments, vertices=vertices * scale)
    elif settings.voxel_size:
        raise InputError("has a CRS, so its size is known. Remove `voxel_size`.")
    elif size and centre is None:
        raise InputError("needs a centre for its tile, since `tile_size` is set. Give `lat` and `lon`.")
    else:
        # Heights are dropped: streets are measured on the map, whatever the file records.
        lonlat = to_lonlat(segments.vertices, crs)
        segments = replace(segments, vertices=lonlat, info=segments.info | {"unit": "m"})
        segments = _tile(segments, centre, size) if centre and size else _project(segments, _middle(lonlat))
    return replace(segments, info=segments.info | {"length_read": float(segments.lengths.sum())})


@lru_cache
def _transformer(crs: str) -> Any:
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        return Transformer.from_crs(crs, LONLAT, always_xy=True)
    except ProjError as error:
        raise InputError(f"its CRS '{crs[:80]}' is not known. Name it with the `crs` setting, as EPSG:4326.") from error


def to_lonlat(vertices: Array, crs: str) -> Array:
    lonlat = vertices[:, :2]
    if crs.upper() != LONLAT:
        lonlat = np.column_stack(_transformer(crs).transform(*lonlat.T))
    if not (np.abs(lonlat[:, 0]).max() <= 360 and np.abs(lonlat[:, 1]).max() <= 90):
        raise InputError(f"its coordinates do not fit its CRS ({crs[:40]}). Name the right one with the `crs` setting.")
    return lonlat


def _middle(lonlat: Array) -> tuple[float, float]:
    """(lat, lon) of the bounding box's centre, also across the antimeridian."""
    east = (lonlat[:, 0] - lonlat[0, 0] + 180) % 360 - 180
    return (lonlat[:, 1].min() + lonlat[:, 1].max()) / 2, lonlat[0, 0] + (east.min() + east.max()) / 2


def _project(segments: Segments, centre: tuple[float, float]) -> Segments:
    from pyproj import Transformer

    local = Transformer.from_pipeline(f"+proj=tmerc +lat_0={centre[0]:.12f} +lon_0={centre[1]:.12f} +ellps=WGS84")
    metres = np.column_stack(local.transform(*segments.vertices.T))
    if not np.abs(metres).max(initial=0) < 1e6:
        raise InputError("spans more than the limit of 2,000 km. Cut it into regions, or correct its CRS.")
    return replace(segments, vertices=metres)


def _tile(segments: Segments, centre: tuple[float, float], size: float) -> Segments:
    """The streets inside a square, cut where they cross its sides."""
    degrees = segments.vertices - centre[::-1]
    degrees[:, 0] = ((degrees[:, 0] + 180) % 360 - 180) * np.cos(np.radians(centre[0]))
    reach = size / 111_000
    a, b = degrees.take(segments.links[:, 0], axis=0), degrees.take(segments.links[:, 1], axis=0)
    near = ((np.minimum(a, b) < reach) & (np.maximum(a, b) > -reach) & (np.abs(a - b) < 90)).all(axis=1)
    used, links = np.unique(segments.links[near], return_inverse=True)
    links = links.reshape(-1, 2)
    vertices = _project(Segments(segments.vertices[used], links), centre).vertices
    a, b = vertices[links[:, 0]], vertices[links[:, 1]]
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = (np.array([-size, size])[:, None, None] / 2 - a) / (b - a)
    limits = np.column_stack([crossings.min(axis=0).max(axis=1), crossings.max(axis=0).min(axis=1)]).clip(0, 1)
    inside = limits[:, 0] < limits[:, 1]
    if not inside.any():
        raise InputError(
            f"has no street in the tile at lat {centre[0]}, lon {centre[1]}. Check that they are not swapped."
        )
    cut = (limits != [0, 1]) & inside[:, None]
    cut_points = (a[:, None] + limits[..., None] * (b - a)[:, None])[cut]
    links[cut] = len(vertices) + np.arange(len(cut_points))
    return Segments(np.concatenate([vertices, cut_points]), links[inside], info=segments.info)
