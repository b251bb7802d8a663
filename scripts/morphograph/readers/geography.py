"""Map coordinates to local metres, and tiles."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.config.settings import Reading
from morphograph.errors import InputError
from morphograph.graph.normal import Segments
from morphograph.io.tiles import Tile
from morphograph.readers.crs import METRES_PER_DEGREE, NOT_ON_A_MAP, degrees_east, to_lonlat
from morphograph.readers.scale import scale_of

MAX_METRES_FROM_CENTRE = 1e6
# A link that seems longer lies across the meridian opposite a tile, not across the tile.
MAX_LINK_DEGREES = 90
# Points this many degrees (20 cm) apart on either side of the antimeridian are one. OpenStreetMap stops at 179.9999999.
SEAM_DEGREES = 2e-6


class Network(NamedTuple):
    """Segments in the coordinates of their file, their CRS as `crs.chosen_crs` gives it, and the tile that it names."""

    segments: Segments
    crs: str | None
    tile: Tile | None = None


class _Place(NamedTuple):
    lat: float
    lon: float


def place(network: Network, settings: Reading, centre: tuple[float, float] | None) -> Segments:
    """Scale plain coordinates. Those with a CRS become metres about their middle, or a tile about `centre`."""
    if network.crs is None:
        segments = _scaled(network.segments, settings)
    elif settings.voxel_size:
        raise InputError(f"has a CRS, so the size of its coordinates is known. Remove `voxel_size`, or {NOT_ON_A_MAP}.")
    else:
        segments = _in_metres(network.segments, network.crs, _wanted_tile(network.tile, settings, centre))
    return replace(segments, info=segments.info | {"length_read": float(segments.lengths.sum())})


def _scaled(segments: Segments, settings: Reading) -> Segments:
    if settings.tile_size:
        raise InputError("has no CRS, so `tile_size` cannot be applied. Name it with the `crs` setting.")
    vertices = segments.vertices
    has_depth = bool(np.ptp(vertices[:, 2:], axis=0).any())
    return replace(segments, vertices=vertices * scale_of(settings, vertices.shape[1], has_depth))


def _wanted_tile(downloaded: Tile | None, settings: Reading, centre: tuple[float, float] | None) -> Tile | None:
    if not settings.tile_size:
        return downloaded
    if centre is None:
        raise InputError("needs a centre for its tile, since `tile_size` is set. Give `lat` and `lon`.")
    if downloaded and settings.tile_size > downloaded.size:
        raise InputError(f"was downloaded with `size: {downloaded.size:g}`. Raise that, or lower `tile_size`.")
    return Tile(*centre, settings.tile_size)


def _in_metres(segments: Segments, crs: str, tile: Tile | None) -> Segments:
    lonlat = to_lonlat(segments.vertices, crs)
    streets = replace(segments, vertices=lonlat, links=_across_the_seam(lonlat, segments.links))
    info = segments.info | {"unit": "m"}
    if tile:
        return replace(_tile(streets, _Place(tile.lat, tile.lon), tile.size), info=info)
    return replace(streets, vertices=_projected(lonlat, _middle(lonlat)), info=info)


def _across_the_seam(lonlat: Array, links: Array) -> Array:
    """The links, with lines that were split at the antimeridian joined again."""
    on_seam = np.flatnonzero(np.abs(np.abs(lonlat[:, 0]) - 180) < SEAM_DEGREES)
    if len(on_seam) < 2:
        return links
    on_seam = on_seam[np.argsort(lonlat[on_seam, 1], kind="stable")]
    is_new_place = np.diff(lonlat[on_seam, 1], prepend=-np.inf) > SEAM_DEGREES
    merged_into = np.arange(len(lonlat))
    merged_into[on_seam] = on_seam[is_new_place][np.cumsum(is_new_place) - 1]
    return merged_into[links]


def _middle(lonlat: Array) -> _Place:
    """The centre of the bounding box."""
    lon, lat = lonlat.T
    east = degrees_east(lon, lon[0])
    return _Place(lat=(lat.min() + lat.max()) / 2, lon=lon[0] + (east.min() + east.max()) / 2)


def _projected(lonlat: Array, centre: _Place) -> Array:
    """Metres east and north of `centre`, in a transverse Mercator projection about it."""
    from pyproj import Transformer

    local = Transformer.from_pipeline(f"+proj=tmerc +lat_0={centre.lat:.12f} +lon_0={centre.lon:.12f} +ellps=WGS84")
    metres = np.column_stack(local.transform(*lonlat.T))
    if not np.abs(metres).max(initial=0) < MAX_METRES_FROM_CENTRE:
        raise InputError(
            f"its coordinates span more than the limit of 2,000 km. Cut it into regions, correct its CRS, "
            f"or {NOT_ON_A_MAP}."
        )
    return metres


def _tile(streets: Segments, centre: _Place, size: float) -> Segments:
    """From degrees to the streets inside a square of `size` metres, cut where they cross its sides."""
    near = _near(streets, centre, size)
    tile = _clipped(replace(near, vertices=_projected(near.vertices, centre)), size / 2)
    if not len(tile.links):
        raise InputError(
            f"has no street in the tile at lat {centre.lat}, lon {centre.lon}. Check that they are not swapped."
        )
    return tile


def _near(streets: Segments, centre: _Place, metres: float) -> Segments:
    """The links whose bounding box comes within about `metres` of the centre, so that only those are projected."""
    lon, lat = streets.vertices.T
    east = degrees_east(lon, centre.lon) * np.cos(np.radians(centre.lat))
    degrees = np.column_stack([east, lat - centre.lat])
    start, end = degrees.take(streets.links[:, 0], axis=0), degrees.take(streets.links[:, 1], axis=0)
    reach = metres / METRES_PER_DEGREE
    overlaps = (np.minimum(start, end) < reach) & (np.maximum(start, end) > -reach)
    is_near = (overlaps & (np.abs(start - end) < MAX_LINK_DEGREES)).all(axis=1)
    used, links = np.unique(streets.links[is_near], return_inverse=True)
    return Segments(streets.vertices[used], links.reshape(-1, 2))


def _clipped(streets: Segments, half_side: float) -> Segments:
    """The part of each link within a square about the origin, by Liang and Barsky's method.

    A link is start + t step for t from 0 to 1. It is inside from the last t at which it enters the square's range
    along an axis to the first t at which it leaves one.
    """
    start = streets.vertices[streets.links[:, 0]]
    step = streets.vertices[streets.links[:, 1]] - start
    with np.errstate(divide="ignore", invalid="ignore"):
        at_low_side, at_high_side = (-half_side - start) / step, (half_side - start) / step
    enters = np.minimum(at_low_side, at_high_side).max(axis=1).clip(0, 1)
    leaves = np.maximum(at_low_side, at_high_side).min(axis=1).clip(0, 1)
    inside = enters < leaves

    # Like `links`, these have a column for the start and one for the end. Each end that is cut is a new vertex.
    is_cut = np.column_stack([inside & (enters > 0), inside & (leaves < 1)])
    ends = np.stack([start + enters[:, None] * step, start + leaves[:, None] * step], axis=1)
    links = streets.links.copy()
    links[is_cut] = len(streets.vertices) + np.arange(np.count_nonzero(is_cut))
    return Segments(np.concatenate([streets.vertices, ends[is_cut]]), links[inside])
