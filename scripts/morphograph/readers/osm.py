"""Streets from OpenStreetMap extracts: .osm, .osm.bz2 and .osm.pbf."""

from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import osmium
from osmium.filter import IdFilter, KeyFilter

from morphograph.arrays import Array
from morphograph.config.settings import Reading
from morphograph.errors import InputError, StrPath, check_limit, reading
from morphograph.io.tiles import noted_tile
from morphograph.readers.crs import LONLAT, chosen_crs
from morphograph.readers.geography import Network
from morphograph.readers.networks import MAX_VERTICES, PACKED, line_segments, read_once, unpacked
from morphograph.readers.osm_xml import Deleted, deleted_objects

_LOWEST_ID = -(2**63)
# 180 degrees in osmium's whole-numbered coordinates.
_HALF_TURN = 1_800_000_000

_NO_STREET = {"abandoned", "construction", "no", "planned", "platform", "proposed", "raceway", "razed"}
_NO_STREET |= {"rest_area", "services"}
_NO_CARS = {"bridleway", "bus_guideway", "corridor", "cycleway", "elevator", "escalator", "footway", "path"}
_NO_CARS |= {"pedestrian", "service", "steps", "track"}
_MOTOR_ONLY = {"bus_guideway", "motorway", "motorway_link"}

# Per network type, the tag values that leave a way out. They select what OSMnx's filters of the same name do.
_PUBLIC = {"access": {"private"}, "service": {"private"}}
EXCLUDED: dict[str, dict[str, set[str]]] = {
    "all": {"highway": _NO_STREET},
    "drive": {
        **_PUBLIC,
        "highway": _NO_STREET | _NO_CARS,
        "motor_vehicle": {"no"},
        "motorcar": {"no"},
        "service": {"alley", "driveway", "emergency_access", "parking", "parking_aisle", "private"},
    },
    "walk": {
        **_PUBLIC,
        "highway": _NO_STREET | _MOTOR_ONLY | {"cycleway"},
        "foot": {"no"},
        "sidewalk": {"separate"},
        "sidewalk:both": {"separate"},
        "sidewalk:left": {"separate"},
        "sidewalk:right": {"separate"},
    },
    "bike": {
        **_PUBLIC,
        "highway": _NO_STREET | _MOTOR_ONLY | {"corridor", "elevator", "escalator", "footway", "steps"},
        "bicycle": {"no"},
    },
}


class _Streets(NamedTuple):
    """For every point of every street, in order, the id of its node and the number of its way.

    `on_ways` has the (lon, lat) of the nodes whose ways carry it, as after Overpass's `out geom`.
    """

    node_ids: Array
    way_numbers: Array
    on_ways: dict[int, tuple[float, float]]


def read(path: StrPath, settings: Reading) -> Network:
    """The streets of the chosen `network_type`. They meet at shared nodes only, so a bridge makes no junction."""
    network: Network = read_once(_parse, path, settings.network_type)
    return network._replace(crs=chosen_crs(LONLAT, settings))


def _parse(path: Path, network_type: str) -> Network:
    with reading(path, "OpenStreetMap extract", RuntimeError, ValueError, osmium.InvalidLocationError):
        is_binary = _is_binary(path)
        packing = path.suffix.lower() if path.suffix.lower() in PACKED else ""
        file = osmium.io.File(path, "pbf" if is_binary else f"osm{packing}")
        header = osmium.FileProcessor(file, osmium.osm.NOTHING).header
        if is_binary and header.has_multiple_object_versions:
            raise InputError("holds the map's history. Take one moment of it with `osmium time-filter`.")
        deleted = Deleted(set(), set()) if is_binary else deleted_objects(path)
        streets = _streets(file, network_type, deleted.ways)
        node_ids, node = np.unique(streets.node_ids, return_inverse=True)
        lonlat = _locations(file, node_ids, streets.on_ways)
    lonlat[np.isin(node_ids, list(deleted.nodes))] = np.nan
    present = ~np.isnan(lonlat[node, 0])
    if len(node) and not present.any():
        raise InputError("has streets but none of their nodes. Export it with them, as Overpass's `out geom` does.")
    if not present.any():
        raise InputError(f"has no streets of network_type '{network_type}'. Check the extract and that setting.")
    # A clipped extract lacks some nodes; a way is cut there, not drawn across the gap.
    starts_way = np.diff(streets.way_numbers, prepend=-1) != 0
    line = np.cumsum(starts_way | ~present)
    segments, _ = line_segments(lonlat[node[present]], line[present], node[present])
    return Network(segments, LONLAT, noted_tile(header.get("generator")))


def _is_binary(path: Path) -> bool:
    with unpacked(path) as file:
        return b"OSMHeader" in file.read(16)


def _streets(file: osmium.io.File, network_type: str, deleted: set[int]) -> _Streets:
    """Where the file has a way more than once, the last counts."""
    excluded = {**EXCLUDED[network_type], "area": {"yes"}}.items()
    node_ids, way_numbers = array("q"), array("q")
    number_of_way: dict[int, int] = {}
    on_ways: dict[int, tuple[float, float]] = {}
    for number, way in enumerate(osmium.FileProcessor(file, osmium.osm.WAY).with_filter(KeyFilter("highway"))):
        assert isinstance(way, osmium.osm.Way)
        number_of_way.pop(way.id, None)
        if way.id not in deleted and not any(way.tags.get(tag) in values for tag, values in excluded):
            number_of_way[way.id] = number
            node_ids.extend(_node_ids(way, on_ways))
            way_numbers.extend([number] * (len(node_ids) - len(way_numbers)))
            check_limit(len(node_ids), MAX_VERTICES, "street points or more", "Cut out the area that you need.")
    counts = np.isin(way_numbers, list(number_of_way.values()))
    return _Streets(np.array(node_ids, np.int64)[counts], np.array(way_numbers, np.int64)[counts], on_ways)


def _node_ids(way: osmium.osm.Way, on_ways: dict[int, tuple[float, float]]) -> Iterator[int]:
    """The ids of a way's nodes. Locations that it carries go into `on_ways`."""
    for node in way.nodes:
        node_id, location = node.ref, node.location
        if location.valid():
            node_id = node_id or _id_of_location(location)
            on_ways[node_id] = location.lon, location.lat
        yield node_id


def _id_of_location(location: osmium.osm.Location) -> int:
    """For a point without an id: one that no node has, and that is the same wherever the point recurs."""
    return _LOWEST_ID + (location.x + _HALF_TURN) * (_HALF_TURN + 1) + location.y + _HALF_TURN // 2


def _locations(file: osmium.io.File, node_ids: Array, on_ways: dict[int, tuple[float, float]]) -> Array:
    """The (lon, lat) of each of the sorted ids; NaN where the file lacks the node.

    This second pass holds only the nodes of streets in memory, and takes them in any order.
    """
    nodes = osmium.FileProcessor(file, osmium.osm.NODE)
    if len(node_ids) and node_ids[0] >= 0:  # editors give unsaved nodes negative ids, which the filter cannot hold
        nodes = nodes.with_filter(IdFilter(node_ids.tolist()))
    row_of = {node_id: row for row, node_id in enumerate(node_ids.tolist())}
    lonlat = np.full((len(node_ids), 2), np.nan)
    for node_id in on_ways.keys() & row_of.keys():
        lonlat[row_of[node_id]] = on_ways[node_id]
    for node in nodes:
        assert isinstance(node, osmium.osm.Node)
        if node.id in row_of and (location := node.location).valid():
            lonlat[row_of[node.id]] = location.lon, location.lat
    return lonlat
