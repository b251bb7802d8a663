"""Streets from OpenStreetMap extracts: .osm, .osm.bz2 and .osm.pbf."""

from array import array
from pathlib import Path

import numpy as np
import osmium

from morphograph.config.settings import Reading
from morphograph.errors import InputError, StrPath, check_limit, reading
from morphograph.graph.normal import Segments
from morphograph.readers.geography import LONLAT, Network
from morphograph.readers.lines import MAX_VERTICES, line_segments, read_once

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
        **{f"sidewalk{side}": {"separate"} for side in ("", ":both", ":left", ":right")},
    },
    "bike": {
        **_PUBLIC,
        "highway": _NO_STREET | _MOTOR_ONLY | {"corridor", "elevator", "escalator", "footway", "steps"},
        "bicycle": {"no"},
    },
}


def read(path: StrPath, settings: Reading) -> Network:
    return Network(read_once(_parse, path, settings.network_type), LONLAT)


def _parse(path: Path, network_type: str) -> Segments:
    excluded = {**EXCLUDED[network_type], "area": {"yes"}}.items()
    refs, way_of = array("q"), array("q")
    with reading(path, "OpenStreetMap extract", RuntimeError, ValueError):
        for way in osmium.FileProcessor(path, osmium.osm.WAY).with_filter(osmium.filter.KeyFilter("highway")):
            assert isinstance(way, osmium.osm.Way)
            if not any(way.tags.get(tag) in values for tag, values in excluded):
                refs.extend(node.ref for node in way.nodes)
                way_of.extend([way.id] * len(way.nodes))
                check_limit(len(refs), MAX_VERTICES, "street points or more", "Cut out the area that you need.")
        ids, vertex = np.unique(np.array(refs, np.int64), return_inverse=True)
        located = np.full((len(ids), 2), np.nan)
        # A second pass for the nodes holds only those of streets in memory, and takes them in any order.
        nodes = osmium.FileProcessor(path, osmium.osm.NODE)
        if len(ids) and ids[0] >= 0:  # editors give unsaved nodes negative ids, which the filter cannot hold
            nodes = nodes.with_filter(osmium.filter.IdFilter(ids.tolist()))
        row = {ref: index for index, ref in enumerate(ids.tolist())}
        for node in nodes:
            assert isinstance(node, osmium.osm.Node)
            if node.id in row and (location := node.location).valid():
                located[row[node.id]] = location.lon, location.lat
    # A clipped extract lacks some nodes; a way is cut there, not drawn across the gap.
    present = ~np.isnan(located[vertex, 0])
    line = np.cumsum(~present | (np.diff(np.array(way_of), prepend=0) != 0))
    if not present.any():
        raise InputError(f"has no streets of network_type '{network_type}'. Check the extract and that setting.")
    return line_segments(located[vertex[present]], line[present], vertex[present])
