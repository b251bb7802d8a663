import bz2
import errno
import json
import os
from unittest.mock import Mock

import geopandas
import networkx as nx
import numpy as np
import pyproj
import pytest
import shapely
from lxml import etree
from shapely import LineString, MultiLineString, Point

from morphograph import InputError, read_graph
from morphograph.config.settings import Reading
from morphograph.readers import osm, read_whole

EARTH = pyproj.Geod(ellps="WGS84")
STAR = {"c": (24.95, 60.17), "n": (24.95, 60.18), "e": (24.97, 60.17), "w": (24.94, 60.165)}
BEND = (24.96, 60.172)
STAR_LINES = [
    LineString([STAR["c"], STAR["n"]]),
    LineString([STAR["e"], BEND, STAR["c"]]),
    LineString([STAR["c"], STAR["w"]]),
]
STAR_METRES = sum(map(EARTH.geometry_length, STAR_LINES))


def star(kind, crs="EPSG:4326", axes="xy"):
    move = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform
    graph = kind(crs=crs) if axes == "xy" else kind()
    graph.add_nodes_from((name, dict(zip(axes, move(*at), strict=True))) for name, at in STAR.items())
    bent = LineString([move(*at) for at in STAR_LINES[1].coords])
    graph.add_edges_from([("c", "n"), ("c", "w"), ("c", "e", {"geometry": bent.wkt})])
    if graph.is_directed():
        graph.add_edges_from([("n", "c"), ("e", "c", {"geometry": bent.wkt})])
    return graph


def saved(tmp_path, graph):
    nx.write_graphml(graph, tmp_path / "a.graphml")
    return tmp_path / "a.graphml"


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiDiGraph])
@pytest.mark.parametrize("options", [{}, {"crs": "EPSG:3857"}, {"crs": "EPSG:32635"}, {"axes": ("Lon", "Lat")}])
def test_graphml_lengths_are_metres_on_the_ground(tmp_path, kind, options):
    graph = read_graph(saved(tmp_path, star(kind, **options)))
    assert (graph.n_edges, graph.info["unit"]) == (3, "m")
    assert graph.length == graph.info["length_read"] == pytest.approx(STAR_METRES, rel=1e-6)


def test_plain_coordinates_keep_loops_and_parallel_edges(tmp_path):
    graph = nx.MultiGraph()
    graph.add_nodes_from([(0, {"x": 0, "y": 0}), (1, {"x": 8, "y": 0})])
    graph.add_edges_from(
        [
            (0, 1),
            (0, 1, {"geometry": "LINESTRING (8 0, 4 3, 0 0)"}),
            (0, 0, {"geometry": "LINESTRING (0 0, -3 0, -3 4, 0 0)"}),
        ]
    )
    assert read_graph(saved(tmp_path, graph), voxel_size=[2, 2]).length == 60
    assert read_graph(saved(tmp_path, graph)).cycles == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda g: g.nodes["n"].pop("x"), "node 'n' lacks"),
        (lambda g: g.edges["c", "e"].update(geometry="POINT (1 2)"), "not a WKT LINESTRING"),
        (lambda g: g.edges["c", "e"].update(geometry="LINESTRING (1 2, 1 2.001)"), "does not end at its nodes"),
        (lambda g: g.graph.update(crs="mars"), "CRS 'mars'"),
        (lambda g: g.nodes["n"].update(y=6e6), "do not fit its CRS"),
        (lambda g: g.clear_edges(), "no edges"),
    ],
)
def test_bad_graphml(tmp_path, change, message):
    change(graph := star(nx.Graph))
    with pytest.raises(InputError, match=message):
        read_graph(saved(tmp_path, graph))


@pytest.mark.parametrize("ending", ["graphml", "osm", "osm.pbf", "osm.bz2", "gpkg", "geojson", "shp"])
def test_broken_files(tmp_path, ending):
    (tmp_path / f"a.{ending}").write_text("<not what it says")
    with pytest.raises(InputError, match="not a readable"):
        read_graph(tmp_path / f"a.{ending}")


@pytest.mark.parametrize(("name", "crs"), [("a.geojson", 4326), ("a.gpkg", 3857), ("a.shp", 32635)])
def test_line_files_with_parts_heights_and_repeats(tmp_path, name, crs):
    lines = geopandas.GeoSeries(
        [MultiLineString(STAR_LINES[:2]), STAR_LINES[2], STAR_LINES[2].reverse(), None], crs=4326
    )
    lines.to_crs(crs).force_3d(12).to_file(tmp_path / name)
    graph = read_graph(tmp_path / name)
    assert (graph.dim, graph.n_edges, graph.length) == (2, 3, pytest.approx(STAR_METRES, rel=1e-6))


def test_a_line_that_ends_on_another_joins_it_and_one_that_crosses_does_not(tmp_path):
    lines = [[(0, 0), (90, 30)], [(30, 10), (30, 70)], [(60, -5), (60, 25)]]
    geopandas.GeoSeries([LineString(np.add(line, [5e5, 6e6])) for line in lines], crs=32635).to_file(
        tmp_path / "a.gpkg"
    )
    graph = read_graph(tmp_path / "a.gpkg")
    assert (graph.n_edges, graph.info["n_components"]) == (3, 2)


def test_the_layer_is_asked_for_only_when_it_is_unclear(tmp_path):
    path = tmp_path / "a.gpkg"
    geopandas.GeoSeries([Point(1, 2)], crs=4326).to_file(path, layer="nodes")
    geopandas.GeoSeries(STAR_LINES, crs=4326).to_file(path, layer="streets")
    assert read_graph(path).n_edges == 3
    geopandas.GeoSeries(STAR_LINES[:1], crs=4326).to_file(path, layer="route")
    with pytest.raises(InputError, match="Set `layer` to one of: streets, route"):
        read_graph(path)
    assert read_graph(path, layer="route").n_edges == 1


def test_geojson_across_the_antimeridian(tmp_path):
    line = {"type": "LineString", "coordinates": [[179.99, -17], [-179.99, -17]]}
    (tmp_path / "a.geojson").write_text(json.dumps(line))
    assert read_graph(tmp_path / "a.geojson").length == pytest.approx(EARTH.line_length([179.99, -179.99], [-17, -17]))


@pytest.fixture
def extract(tmp_path):
    nodes = {1: (0, 0), 2: (10, 0), 3: (20, 0), 4: (10, 10), 5: (15, -5), 6: (15, 5), 7: (10, -10), 8: (40, 0)}
    ways = [
        ([1, 2, 3, 99, 8], "highway", "primary"),
        ([2, 4], "highway", "residential"),
        ([5, 6], "highway", "primary"),
    ]
    ways += [([2, 7], "highway", "footway"), ([1, 4, 3, 1], "building", "yes")]
    text = "".join(f'<node id="{k}" lon="{x / 1e3}" lat="{y / 1e3}"/>' for k, (x, y) in nodes.items())
    for k, (refs, key, value) in enumerate(ways, 1):
        text += (
            f'<way id="{k}">' + "".join(f'<nd ref="{ref}"/>' for ref in refs) + f'<tag k="{key}" v="{value}"/></way>'
        )
    (tmp_path / "a.osm.bz2").write_bytes(bz2.compress(f'<osm version="0.6">{text}</osm>'.encode()))
    return tmp_path / "a.osm.bz2"


def test_osm_has_streets_only_no_junction_at_a_bridge_and_no_line_across_a_gap(extract):
    graph = read_graph(extract)
    assert (graph.n_edges, graph.info["n_components"]) == (4, 2)
    assert graph.length == pytest.approx(2226.4 + 2211.5, rel=1e-4)
    assert read_graph(extract, network_type="drive").n_edges == 3


def test_tiles_are_cut_from_one_reading(extract, monkeypatch):
    calls, parse = [], osm._parse
    monkeypatch.setattr(osm, "_parse", lambda *options: calls.append(1) or parse(*options))
    settings = Reading(tile_size=400)
    assert read_whole(extract, settings, centre=(0, 0.01)).length == pytest.approx(800)
    assert read_whole(extract, settings, centre=(0, 0.003)).length == pytest.approx(400)
    with pytest.raises(InputError, match="no street in the tile"):
        read_whole(extract, settings, centre=(5, 5))
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("message", "expected"),
    [("out of memory", MemoryError), (f"Read failed: {os.strerror(errno.EIO)}", OSError), ("bad block", InputError)],
)
def test_a_decoder_s_words_for_a_machine_fault_are_no_input_error(extract, monkeypatch, message, expected):
    monkeypatch.setattr(osm.osmium, "FileProcessor", Mock(side_effect=RuntimeError(message)))
    with pytest.raises(expected):
        read_graph(extract)


def test_a_file_s_name_is_not_taken_for_a_machine_fault(tmp_path):
    (tmp_path / "out of memory.gpkg").write_text("no")
    with pytest.raises(InputError, match="not a readable"):
        read_graph(tmp_path / "out of memory.gpkg")


def test_no_memory_for_xml_is_no_input_error(tmp_path, monkeypatch):
    path = saved(tmp_path, star(nx.Graph))
    failure = etree.XMLSyntaxError("unknown error", etree.ErrorTypes.ERR_NO_MEMORY, 0, 0)
    monkeypatch.setattr(etree, "fromstring", Mock(side_effect=failure))
    with pytest.raises(MemoryError):
        read_graph(path)


def test_no_memory_for_a_geometry_is_no_input_error(tmp_path, monkeypatch):
    ignored_then_raised = [np.full(3, None), shapely.errors.GEOSException("std::bad_alloc")]
    monkeypatch.setattr(shapely, "from_wkt", Mock(side_effect=ignored_then_raised))
    with pytest.raises(MemoryError):
        read_graph(saved(tmp_path, star(nx.Graph)))


def test_real_formats(data):
    graphs = {
        path.name: read_graph(path, layer="streets" if "kamppi" in path.name else None)
        for path in (data / "street_formats/files").iterdir()
    }
    assert len(graphs) == 8
    for name in ("piedmont_lonlat.graphml", "piedmont_lines.gpkg"):
        assert graphs[name].length == pytest.approx(58_100, abs=50)
    for name, graph in graphs.items():
        assert graph.length > 0.9 * graph.info["length_read"] > 5000, name
