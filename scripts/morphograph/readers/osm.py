"""Streets from OpenStreetMap extracts: .osm, .osm.bz2 and .osm.pbf."""

from array import array
from pathlib import Path

import numpy as np
import osmium

from morphograph.arrays import Array
from morphograph.config.settings import Reading
from morphograph.errors import InputError, StrPath, check_limit, reading
from morphograph.readers.geography import LONLAT, Network
from morphograph.readers.networks import MAX_VERTICES, line_segments, read_once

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


def read(path: StrPath, settings: Reading) -> Network:
    """The streets of the chosen `network_type`. They meet at shared nodes only, so a bridge makes no junction."""
    return read_once(_parse, path, settings.network_type)


def _parse(path: Path, network_type: str) -> Network:
    with reading(path, "OpenStreetMap extract", RuntimeError, ValueError):
        point_ids, way_ids = _street_points(path, network_type)
        node_ids, node = np.unique(point_ids, return_inverse=True)
        lonlat = _locations(path, node_ids)
    present = ~np.isnan(lonlat[node, 0])
    if not present.any():
        raise InputError(f"has no streets of network_type '{network_type}'. Check the extract and that setting.")
    # A clipped extract lacks some nodes; a way is cut there, not drawn across the gap.
    starts_way = np.diff(way_ids, prepend=0) != 0
    line = np.cumsum(starts_way | ~present)
    return Network(line_segments(lonlat[node[present]], line[present], node[present]), LONLAT)


def _street_points(path: Path, network_type: str) -> tuple[Array, Array]:
    """For every point of every street, in order, the id of its node and the id of its way."""
    excluded = {**EXCLUDED[network_type], "area": {"yes"}}.items()
    node_ids, way_ids = array("q"), array("q")
    for way in osmium.FileProcessor(path, osmium.osm.WAY).with_filter(osmium.filter.KeyFilter("highway")):
        assert isinstance(way, osmium.osm.Way)
        if not any(way.tags.get(tag) in values for tag, values in excluded):
            node_ids.extend(node.ref for node in way.nodes)
            way_ids.extend([way.id] * len(way.nodes))
            check_limit(len(node_ids), MAX_VERTICES, "street points or more", "Cut out the area that you need.")
    return np.array(node_ids, np.int64), np.array(way_ids, np.int64)


def _locations(path: Path, node_ids: Array) -> Array:
    """The (lon, lat) of each of the sorted ids; NaN where the file lacks the node.

    This second pass holds only the nodes of streets in memory, and takes them in any order.
    """
    nodes = osmium.FileProcessor(path, osmium.osm.NODE)
    if len(node_ids) and node_ids[0] >= 0:  # editors give unsaved nodes negative ids, which the filter cannot hold
        nodes = nodes.with_filter(osmium.filter.IdFilter(node_ids.tolist()))
    row_of = {node_id: row for row, node_id in enumerate(node_ids.tolist())}
    lonlat = np.full((len(node_ids), 2), np.nan)
    for node in nodes:
        assert isinstance(node, osmium.osm.Node)
        if node.id in row_of and (location := node.location).valid():
            lonlat[row_of[node.id]] = location.lon, location.lat
    return lonlat
