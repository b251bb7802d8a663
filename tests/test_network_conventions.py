"""One random network, written in every convention of each format, comes back as the same graph."""

import bz2
import gzip
import zipfile
from typing import NamedTuple

import geopandas
import numpy as np
import osmium
import pyproj
import pytest
import shapely

from morphograph import read_graph

EARTH = pyproj.Geod(ellps="WGS84")
SIDE = 4
UTM_AS_OLD_OSMNX = "{u'datum': 'WGS84', 'ellps': 'WGS84', 'proj': 'utm', 'zone': 33, 'units': 'm', 'south': False}"
DRIVERS = {"d.kml": "KML", "i.sqlite": "SQLite", "j.gdb": "OpenFileGDB"}
seeds = pytest.mark.parametrize("seed", range(3))


class Town(NamedTuple):
    """Synthetic streets in degrees. Each runs from a node over one bend to a node."""

    nodes: np.ndarray
    edges: np.ndarray
    streets: np.ndarray

    def moved(self, crs):
        move = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform
        nodes, streets = (np.stack(move(at[..., 0], at[..., 1]), -1) for at in (self.nodes, self.streets))
        return Town(nodes, self.edges, streets)


def random_town(seed, lon=15):
    """A jittered lattice with a dead end at each corner, so that no node has degree 2."""
    rng = np.random.default_rng(seed)
    index = np.arange(SIDE**2).reshape(SIDE, SIDE)
    nodes = np.column_stack(np.divmod(index.ravel(), SIDE)) + rng.uniform(-0.2, 0.2, (SIDE**2, 2))
    corners = index[[0, 0, -1, -1], [0, -1, 0, -1]]
    edges = [np.column_stack([grid[:-1].ravel(), grid[1:].ravel()]) for grid in (index, index.T)]
    edges = rng.permutation(np.concatenate([*edges, np.column_stack([corners, SIDE**2 + np.arange(4)])]))
    nodes = np.concatenate([nodes, nodes[corners] + np.sign(nodes[corners] - 1)])
    bends = nodes[edges].mean(axis=1) + rng.uniform(-0.1, 0.1, (len(edges), 2))
    streets = np.stack([nodes[edges[:, 0]], bends, nodes[edges[:, 1]]], axis=1)
    nodes, streets = (np.round((at - 1.5) * 1e-3 + [lon, 40 + seed], 7) for at in (nodes, streets))
    return Town(nodes, edges, streets)


def assert_is(town, graph, label, lengths=None, tolerance=1e-3):
    lengths = lengths if lengths is not None else [EARTH.line_length(*street.T) for street in town.streets]
    assert (graph.n_nodes, graph.dim, graph.info["n_components"]) == (len(town.nodes), 2, 1), label
    assert sorted(np.bincount(graph.edges.ravel())) == sorted(np.bincount(town.edges.ravel())), label
    assert sorted(graph.arc_lengths) == pytest.approx(sorted(lengths), abs=tolerance), label


def graphml(town, crs="epsg:4326", axes="xy", default="undirected", twice=None, layout=False, z=None):
    """`twice` is the XML attributes of edges that are written in both directions."""
    names = [*axes, *("xy" if layout else ""), *("z" if z else "")]
    text = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><key id="geometry" for="edge"/>'
    text += f'<key id="crs" for="graph"><default>{crs}</default></key>' if crs else ""
    for name in names:
        text += f'<key id="k{name}" for="node" attr.name="{name}"><default>{z or town.nodes[0, 0]}</default></key>'
    text += f'<graph edgedefault="{default}">'
    for node, at in enumerate(town.nodes):
        cells = dict(zip(names, [*at, *([node * 37 % 11, node] if layout else [])], strict=False))
        if node == 0 and not z:
            del cells[axes[0]]  # left to the default
        text += f'<node id="n{node}">' + "".join(f'<data key="k{k}">{v}</data>' for k, v in cells.items()) + "</node>"
    for (a, b), street in zip(town.edges, town.streets, strict=True):
        for source, target, points in [(a, b, street), (b, a, street[::-1])][: 1 if twice is None else 2]:
            text += f'<edge source="n{source}" target="n{target}" {twice or ""}>'
            text += f'<data key="geometry">{shapely.LineString(points).wkt}</data></edge>'
    return f"{text}</graph></graphml>".encode()


@seeds
def test_graphml(tmp_path, seed):
    town = random_town(seed)
    utm = town.moved(32633)
    spellings = ["{'init': 'epsg:4326'}", "{u'init': u'EPSG:4326'}", "+init=epsg:4326 +no_defs", "+proj=longlat"]
    files = {f"{k}.graphml": graphml(town, crs) for k, crs in enumerate(spellings)} | {
        "directed.graphml": graphml(town, default="directed", twice=""),
        "undirected twice.graphml": graphml(town, twice=""),
        "directed edges.graphml": graphml(town, twice='directed="true"'),
        "undirected edges.graphml": graphml(town, default="directed", twice='directed="false"'),
        "layout.graphml": graphml(town, None, ("Longitude", "Latitude"), layout=True),
        "layout and crs.graphml": graphml(town, axes=("lng", "lat"), layout=True),
        "old projection.graphml": graphml(utm, UTM_AS_OLD_OSMNX),
        "packed.graphml.gz": gzip.compress(graphml(town)),
        "other ending.xml": graphml(town),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        assert_is(town, read_graph(tmp_path / name, kind="network"), name)
    plain_lengths = shapely.length(shapely.linestrings(utm.streets))
    for content, crs in [(graphml(utm, None, z=7), None), (graphml(utm, "None"), None), (graphml(utm), "none")]:
        (tmp_path / "plain.graphml").write_bytes(content)
        assert_is(town, read_graph(tmp_path / "plain.graphml", crs=crs), content[:300], plain_lengths)


def layer(streets, crs):
    return geopandas.GeoSeries([shapely.LineString(street) for street in streets], crs=crs)


def zipped(path, files, folder=""):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("README.txt", "Synthetic streets")
        for file in files:
            archive.write(file, folder + str(file.relative_to(path.parent)))
            archive.writestr(f"__MACOSX/._{file.name}", "junk")


@seeds
def test_line_formats(tmp_path, seed):
    town = random_town(seed)
    lines = layer(town.streets, 4326)
    names = ["a.geojson", "b.geojsonl", "c.json", "d.kml", "e.gpkg"]
    for name in names:
        lines.to_file(tmp_path / name, driver=DRIVERS.get(name))
    for name in ["f.fgb", "g.shp", "h.gml", "i.sqlite", "j.gdb"]:
        lines.to_crs(32633).to_file(tmp_path / name, driver=DRIVERS.get(name))
    lines.to_file(tmp_path / "k.gpx", driver="GPX")
    (tmp_path / "e!x.gpkg").write_bytes((tmp_path / "e.gpkg").read_bytes())
    zipped(tmp_path / "flat.zip", tmp_path.glob("g.*"))
    zipped(tmp_path / "deep.ZIP", tmp_path.glob("g.*"), "export/roads/")
    zipped(tmp_path / "package.zip", [tmp_path / "e!x.gpkg"])
    zipped(tmp_path / "database.zip", tmp_path.glob("j.gdb/*"))
    (tmp_path / "l.geojson.gz").write_bytes(gzip.compress((tmp_path / "a.geojson").read_bytes()))
    names += ["e!x.gpkg", "f.fgb", "g.shp", "h.gml", "i.sqlite", "k.gpx", "l.geojson.gz"]
    before = set(tmp_path.iterdir())
    for name in [*names, "flat.zip", "deep.ZIP", "package.zip", "database.zip"]:
        assert_is(town, read_graph(tmp_path / name, kind="network"), name)
    assert set(tmp_path.iterdir()) == before


def through_lines(town):
    """Lines that end at the bends and run through the nodes, where any third street ends on them."""
    halves = {node: [] for node in range(len(town.nodes))}
    for (a, b), street in zip(town.edges, town.streets, strict=True):
        halves[a].append(street[1])
        halves[b].append(street[1])
    for node, bends in halves.items():
        yield [bends[0], town.nodes[node], *bends[1:2]]
        yield from ([bend, town.nodes[node]] for bend in bends[2:])


@seeds
@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_ways_of_drawing_lines(tmp_path, seed):
    town, rng = random_town(seed), np.random.default_rng(seed)
    utm = town.moved(32633)
    slips = rng.uniform(-0.03, 0.03, utm.streets.shape)
    drawings = {
        "through": layer(through_lines(utm), 32633),
        "twice": layer([*utm.streets, *utm.streets[:, ::-1]], 32633),
        "with heights": layer(utm.streets, 32633).force_3d(3),
        "gaps": layer(utm.streets + slips, 32633),
        "gaps in degrees": layer(utm.streets + slips, 32633).to_crs(4326),
        "gaps in feet": layer(utm.streets + slips, 32633).to_crs("+proj=utm +zone=33 +datum=WGS84 +units=ft"),
    }
    for name, lines in drawings.items():
        lines.to_file(tmp_path / f"{name}.gpkg")
        assert_is(town, read_graph(tmp_path / f"{name}.gpkg"), name, tolerance=0.2 if "gaps" in name else 1e-3)
    plain_lengths = shapely.length(shapely.linestrings(utm.streets))
    for name, crs in [("plain.shp", None), ("plain.gpkg", None), ("plain.geojson", "none")]:
        layer(utm.streets + slips, None).force_3d(3).to_file(tmp_path / name)
        assert_is(town, read_graph(tmp_path / name, crs=crs), name, plain_lengths, tolerance=0.2)


def split_at_180(town):
    for start, end in np.concatenate([town.streets[:, :2], town.streets[:, 1:]]):
        west, east = sorted([start, end], key=lambda point: point[0])
        if west[0] < 180 < east[0]:
            lat = np.interp(180, [west[0], east[0]], [west[1], east[1]])
            yield from ([west, (180, lat)], [(-180, lat), east - [360, 0]])
        else:
            yield np.array([west, east]) - [360 * (west[0] > 180), 0]


def osm_xml(lines, on_ways=None, extra=""):
    """`on_ways` is the template of a way's point that carries its location; no nodes are written then."""
    ids = {at: k for k, at in enumerate(dict.fromkeys(tuple(point) for line in lines for point in line), 1)}
    text = "" if on_ways else "".join(f'<node id="{k}" lon="{x:.7f}" lat="{y:.7f}"/>' for (x, y), k in ids.items())
    text += extra
    for way, line in enumerate(lines, 1):
        points = "".join((on_ways or '<nd ref="{}"/>').format(ids[tuple(point)], *point) for point in line)
        text += f'<way id="{way}">{points}<tag k="highway" v="residential"/></way>'
    return f'<osm version="0.6">{text}</osm>'.encode()


@seeds
def test_osm(tmp_path, seed):
    town = random_town(seed)
    shortcut = '<way {}><nd ref="1"/><nd ref="20"/><tag k="highway" v="primary"/></way>'.format
    files = {
        "plain.osm": osm_xml(town.streets),
        "through.osm": osm_xml(list(through_lines(town))),
        "deleted.osm": osm_xml(town.streets, extra=shortcut("id='-5' action='delete'")),
        "deleted.OSM.BZ2": bz2.compress(osm_xml(town.streets, extra=shortcut('action="delete" id="99"'))),
        "hidden.osm.gz": gzip.compress(osm_xml(town.streets, extra=shortcut('id="99" visible="false"'))),
        "history.osm": osm_xml(town.streets, extra=shortcut('id="99"') + '<way id="99" visible="false"/>'),
        "earlier version.osm": osm_xml(town.streets, extra=shortcut('id="1"')),
        "geom.osm": osm_xml(town.streets, '<nd ref="{}" lon="{}" lat="{}"/>'),
        "geom without ids.osm": osm_xml(town.streets, '<nd lon="{1}" lat="{2}"/>'),
        "map": osm_xml(town.streets),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with osmium.SimpleWriter(tmp_path / "binary.pbf") as writer:
        for item in osmium.FileProcessor(tmp_path / "plain.osm"):
            writer.add(item)
    for name in [*files, "binary.pbf"]:
        assert_is(town, read_graph(tmp_path / name, kind="network"), name)


@seeds
def test_lines_split_at_the_antimeridian(tmp_path, seed):
    town = random_town(seed, lon=180)
    lines = list(split_at_180(town))
    layer(lines, 4326).to_file(tmp_path / "a.geojson")
    layer(lines, 4326).to_crs(3857).to_file(tmp_path / "a.gpkg")
    (tmp_path / "a.osm").write_bytes(osm_xml(lines))
    for name in ("a.geojson", "a.gpkg", "a.osm"):
        assert_is(town, read_graph(tmp_path / name), name, tolerance=0.02)
