"""Junctions that files leave implicit, files that are ambiguous, and files that point elsewhere."""

import json
import sqlite3
import threading
import zipfile
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import geopandas
import networkx as nx
import numpy as np
import pyogrio
import pytest
from shapely import LineString

from morphograph import InputError, read_graph
from morphograph.readers import staging

pytestmark = pytest.mark.filterwarnings("ignore:'crs' was not provided")
ROAD = [(0, 0), (200, 0)]
GRID = [line for at in (50, 150, 250) for line in ([(0, at), (300, at)], [(at, 0), (at, 300)])]
FRAME = [(0, 0), (300, 0), (300, 300), (0, 300), (0, 0)]
FORK = [[(0, 0), (5, 0)], [(5, 0), (8, 4)], [(5, 0), (8, -4)]]


def drawn(path, lines, crs=32633):
    series = geopandas.GeoSeries([LineString(line) for line in lines], crs=crs)
    series.translate(*((5e5, 5e6) if crs == 32633 else (0, 0))).to_file(path)
    return path


@pytest.mark.parametrize("crs", [32633, None])
@pytest.mark.parametrize(
    ("others", "n_edges", "n_components"),
    [
        ([[(100, 0), (100, 100)], [(100, 0), (100, -100)]], 4, 1),
        ([[(100, 0), (100, 100)], [(100, 0), (50, 100)], [(100, 0), (100, -100)]], 5, 1),
        ([[(100, 0.02), (100, 100)], [(100.01, -0.03), (100, -100)]], 4, 1),
        ([[(100, 0.08), (100, 100)]], 3, 1),
        ([[(100, -0.05), (100, 100)]], 3, 1),
        ([[(199.98, 0.01), (300, 0)]], 1, 1),
        ([[(50, 0), (150, 0)]], 1, 1),
        ([[(0, 0), (70, 0), (90, 0), (200, 0)]], 1, 1),
        ([[(50, 0), (70, 0), (150, 0)]], 1, 1),
        ([[(50, 50), (50, 0), (150, 0), (150, 50)]], 5, 1),
        ([[(200, 0), (250, 0), (300, 0), (300, 50), (275, 0.01)]], 2, 1),
        ([[(200, 0), (200.01, 0), (200.02, 0.01), (300, 0)]], 1, 1),
        ([[(100, 1), (100, 100)]], 1, 2),
    ],
)
def test_ends_that_touch_a_line_join_it(tmp_path, crs, others, n_edges, n_components):
    graph = read_graph(drawn(tmp_path / "a.gpkg", [ROAD, *others], crs))
    assert (graph.n_edges, graph.info["n_components"]) == (n_edges, n_components)


@pytest.mark.parametrize(("height", "dim", "n_components"), [(0, 3, 1), (5, 3, 2)])
def test_in_space_an_end_must_touch_in_z_too(tmp_path, height, dim, n_components):
    lines = [[(0, 0, -10), (200, 0, 10)], [(100, 0, height), (100, 100, 0)]]
    graph = read_graph(drawn(tmp_path / "a.shp", lines, None))
    assert (graph.dim, graph.info["n_components"]) == (dim, n_components)


@pytest.mark.parametrize(
    ("lines", "n_edges", "length"),
    [
        (GRID, 24, 1800),
        ([*GRID, FRAME], 36, 3000),
        ([[(0, 0), (100, 0), (200, 0)], [(100, -100), (100, 100)], [(40, -80), (160, 80)]], 6, 600),
    ],
)
def test_crossings_that_cannot_all_be_bridges_need_the_setting(tmp_path, lines, n_edges, length):
    path = drawn(tmp_path / "a.gpkg", lines)
    with pytest.raises(InputError, match="`crossings: junctions`"):
        read_graph(path)
    graph = read_graph(path, crossings="junctions")
    assert (graph.n_edges, graph.length) == (n_edges, pytest.approx(length, rel=1e-3))
    assert read_graph(path, crossings="bridges").n_edges < n_edges


@pytest.mark.parametrize("scale", [0.1, 1, 100])
def test_a_drawing_in_geojson_is_not_taken_for_degrees(tmp_path, scale):
    path = drawn(tmp_path / "a.geojson", np.multiply(FORK, scale), None)
    with pytest.raises(InputError, match="`crs: none`"):
        read_graph(path)
    assert read_graph(path, crs="None", voxel_size=[2, 2]).length == pytest.approx(30 * scale)


@pytest.mark.parametrize("srs_id", [0, -1])
def test_an_undefined_crs_is_none(tmp_path, srs_id):
    with closing(sqlite3.connect(drawn(tmp_path / "a.gpkg", FORK, 4326))) as database, database:
        for table in ("gpkg_contents", "gpkg_geometry_columns"):
            database.execute(f"UPDATE {table} SET srs_id = ?", [srs_id])
    graph = read_graph(tmp_path / "a.gpkg")
    assert (graph.length, graph.info.get("unit")) == (15, None)


def fork(path, scale=1, origin=(0, 0), stretch=None, **extra):
    graph = nx.Graph()
    for line in FORK:
        for at in line:
            x, y = np.multiply(at, scale) + origin
            graph.add_node(str(at), x=x, y=y, **{name: value(at) for name, value in extra.items()})
        graph.add_edge(*map(str, line), **({"length": 5.0 * stretch} if stretch else {}))
    nx.write_graphml(graph, path)
    return path


def test_bare_degrees_need_the_setting(tmp_path):
    lines = np.multiply(FORK, 1e-3) + np.array([10, 0])
    for path in (fork(tmp_path / "a.graphml", 1e-3, (10, 0)), drawn(tmp_path / "a.shp", lines, None)):
        with pytest.raises(InputError, match="look like degrees"):
            read_graph(path)
        assert read_graph(path, crs="EPSG:4326").length == pytest.approx(1665, abs=1)
        assert read_graph(path, crs="none").length == pytest.approx(0.015)
    assert read_graph(fork(tmp_path / "a.graphml", 1e-3)).length == pytest.approx(0.015)


def test_degrees_beside_a_layout_count_unless_there_is_no_map(tmp_path):
    path = fork(tmp_path / "a.graphml", lon=lambda at: 10 + at[0] / 1e3, lat=lambda at: at[1] / 1e3)
    assert read_graph(path).length == read_graph(path, crs="EPSG:4326").length == pytest.approx(1665, abs=1)
    assert read_graph(path, crs="none").length == 15


def test_lengths_without_their_curves_need_a_setting(tmp_path):
    path = fork(tmp_path / "a.graphml", stretch=1.25)
    with pytest.raises(InputError, match=r"sum to 18\.75 where straight lines give 15.*`straight_edges: true`"):
        read_graph(path)
    assert read_graph(path, straight_edges=True).length == 15
    assert read_graph(path, voxel_size=[1.25, 1.25]).length == 18.75
    assert read_graph(fork(path, stretch=1)).length == 15


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</graph>", "</graph><graph/>", "several graphs"),
        ("</node>", "<graph/></node>", "within another"),
        ("</graph>", "<hyperedge/></graph>", "hyperedges"),
    ],
)
def test_graphml_is_not_read_in_part(tmp_path, old, new, message):
    path = fork(tmp_path / "a.graphml")
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        read_graph(path)


@pytest.mark.parametrize(
    ("extra", "message"),
    [("<remark> runtime error: Query timed out </remark>", "only part of an answer"), ("", "none of their nodes")],
)
def test_incomplete_overpass_exports(tmp_path, extra, message):
    way = '<way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="primary"/></way>'
    (tmp_path / "a.osm").write_text(f'<osm version="0.6">{way}{extra}</osm>')
    with pytest.raises(InputError, match=message):
        read_graph(tmp_path / "a.osm")


@pytest.mark.parametrize("name", ["a.shp", "a.geojsonl"])
def test_a_cut_file_is_refused(tmp_path, name):
    path = drawn(tmp_path / name, FORK)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="cut short"):
        read_graph(path, kind="network")


def test_a_damaged_geometry_is_not_passed_over(tmp_path):
    path = drawn(tmp_path / "a.geojson", FORK)
    path.write_text(path.read_text().replace("500000.0", "null", 1))
    with pytest.raises(InputError, match="only 2 of its 3 geometries"):
        read_graph(path)


def test_archives_ask_for_the_layer_and_have_a_limit(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(drawn(tmp_path / "roads.gpkg", FORK), "new/roads.gpkg")
        archive.write(drawn(tmp_path / "roads.gpkg", FORK[:1]), "old/roads.gpkg")
    with pytest.raises(InputError, match=r"one of: new/roads\.gpkg:roads, old/"):
        read_graph(tmp_path / "a.zip", kind="network")
    assert read_graph(tmp_path / "a.zip", kind="network", layer="new/roads.gpkg:roads").n_edges == 3
    monkeypatch.setattr(staging, "MAX_GIGABYTES", 0)
    with pytest.raises(InputError, match="GB unpacked"):
        read_graph(tmp_path / "a.zip", kind="network")


class Listener(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_error(404)

    do_HEAD = do_POST = do_GET


@pytest.fixture
def listener():
    with HTTPServer(("127.0.0.1", 0), Listener) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_files_that_only_point_elsewhere_are_refused(tmp_path, listener):
    other = drawn(tmp_path / "other.gpkg", FORK)
    virtual = (
        '<OGRVRTDataSource><OGRVRTLayer name="other"><SrcDataSource>{}</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>'
    )
    pipeline = {"type": "gdal_streamed_alg", "command_line": f"gdal vector pipeline ! read {other}"}
    files = {
        "a.vrt": virtual.format(other),
        "a.geojson": virtual.format(f"/vsicurl/{listener.url}a.gpkg"),
        "a.xml": f"<OGRWFSDataSource><URL>{listener.url}</URL></OGRWFSDataSource>",
        "a.gdalg.json": json.dumps(pipeline),
        "a.tab": '!table\n!version 300\nOpen Table "other" Hide\n',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.vrt", "a.vrt")
    with closing(sqlite3.connect(tmp_path / "a.sqlite")) as database, database:
        database.execute("PRAGMA writable_schema = ON")
        table = f"CREATE VIRTUAL TABLE a USING VirtualOGR('{other}')"
        database.execute("INSERT INTO sqlite_master VALUES ('table', 'a', 'a', 0, ?)", [table])
    for name in [*files, "a.zip", "a.sqlite"]:
        with pytest.raises(InputError, match="never opened"):
            read_graph(tmp_path / name, kind="network")
    assert listener.requests == []
    assert pyogrio.read_info(tmp_path / "a.vrt")["features"] == 3, "the caller's own GDAL is as it was"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_links_in_a_file_of_lines_are_not_followed(tmp_path, listener):
    crs = {"type": "link", "properties": {"href": listener.url, "type": "proj4"}}
    (tmp_path / "a.json").write_text(json.dumps({"type": "MultiLineString", "crs": crs, "coordinates": FORK}))
    gml = drawn(tmp_path / "b.gml", FORK, None)
    schema = f"{listener.url}?SERVICE=WFS&amp;VERSION=1.1.0&amp;REQUEST=DescribeFeatureType&amp;TYPENAME=b"
    gml.write_text(gml.read_text().replace("b.xsd", schema).replace("ogr:FeatureCollection", "wfs:FeatureCollection"))
    for name in ("a.json", "b.gml"):
        assert read_graph(tmp_path / name, kind="network", crs="none").length == 15
    assert listener.requests == []


@pytest.mark.parametrize(("name", "message"), [("a.gpickle", "is a pickle"), ("a.bin", "not a readable")])
def test_pickles_stay_unopened(tmp_path, name, message):
    (tmp_path / name).write_bytes(b"\x80\x04N.")
    with pytest.raises(InputError, match=message):
        read_graph(tmp_path / name, kind="network")


def test_snap_closes_wider_gaps_and_keeps_the_blocks(tmp_path):
    path = drawn(tmp_path / "a.gpkg", [FRAME, [(100, 0.5), (100, 299.5)], [(200, 0.5), (200, 299.5)]])
    assert (read_graph(path).cycles, read_graph(path, snap=1).cycles) == (1, 3)


def test_a_vertex_on_a_street_that_it_crosses_is_still_a_bridge(tmp_path):
    path = drawn(tmp_path / "a.gpkg", [ROAD, [(100, -20), (100, 0), (100, 20)]])
    assert read_graph(path, crossings="bridges").info["n_components"] == 2
