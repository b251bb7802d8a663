"""GraphML with node coordinates and optional WKT geometry, as OSMnx and NetworkX write it."""

from collections import Counter
from xml.etree import ElementTree

import numpy as np
import shapely

from morphograph.arrays import Array, norms, offsets_of, ranges
from morphograph.errors import InputError, StrPath, reading
from morphograph.graph.normal import Segments
from morphograph.readers.geography import LONLAT, place
from morphograph.readers.lines import read_once
from morphograph.readers.raw import read_bytes
from morphograph.settings import Settings

AXES = {("x", "y"): None, ("lon", "lat"): LONLAT, ("longitude", "latitude"): LONLAT}


def read(path: StrPath, settings: Settings) -> Segments:
    return place(*read_once(_parse, path), settings)


def _parse(path: StrPath) -> tuple[Segments, str | None]:
    with reading(path, "GraphML file", ElementTree.ParseError, LookupError):
        document = ElementTree.fromstring(read_bytes(path).lstrip())
    graph = document.find("{*}graph")
    if graph is None:
        raise InputError("holds no <graph>. Save it with osmnx.save_graphml or networkx.write_graphml.")
    names = {key.get("id"): key.get("attr.name", key.get("id", "")).lower() for key in document.iterfind("{*}key")}

    def data(element: ElementTree.Element) -> dict[str | None, str | None]:
        return {names.get(child.get("key")): child.text for child in element}

    space = graph.tag.removesuffix("graph")
    nodes = {node.get("id"): data(node) for node in graph.findall(f"{space}node")}
    edges = graph.findall(f"{space}edge")
    if not edges or not nodes:
        raise InputError("has no edges to measure. Export the whole network.")
    positions, implied_crs = _positions(nodes)
    number = {name: index for index, name in enumerate(nodes)}
    try:
        ends = np.array([(number[edge.get("source")], number[edge.get("target")]) for edge in edges])
    except KeyError as missing:
        raise InputError(f"an edge names node {missing}, which is not in the file. Export it again.") from None
    keys = {key for key, name in names.items() if name == "geometry"}
    texts = [next((child.text for child in edge if child.get("key") in keys), None) for edge in edges]
    bends, counts = _bends(texts, positions, ends)
    keep = _one_way(ends, bends, counts) if graph.get("edgedefault") == "directed" else np.ones(len(ends), bool)
    about = {names.get(child.get("key")): child.text for child in graph.findall(f"{space}data")}
    roots = [index for index, values in enumerate(nodes.values()) if values.get("root") in ("true", "True")]
    segments = Segments(
        np.concatenate([positions, bends]),
        _links(ends, counts, len(positions))[np.repeat(keep, counts + 1)],
        root=roots[0] if roots else -1,
        info={"soma": bool(roots), **({"unit": "m"} if about.get("unit") == "m" else {})},
    )
    return segments, implied_crs or about.get("crs")


def _positions(nodes: dict[str | None, dict[str | None, str | None]]) -> tuple[Array, str | None]:
    present = set().union(*nodes.values())
    pair = next((pair for pair in AXES if present.issuperset(pair)), None)
    if pair is None:
        raise InputError("its nodes have no coordinates. Give each node the attributes x and y (and z in 3D).")
    axes = (*pair, "z") if "z" in present else pair
    positions = np.full((len(nodes), len(axes)), np.nan)
    for row, values in enumerate(nodes.values()):
        try:
            positions[row] = [float(values[axis] or "nan") for axis in axes]
        except (KeyError, ValueError):
            break
    if len(bad := np.flatnonzero(~np.isfinite(positions).all(axis=1))):
        raise InputError(f"node '{list(nodes)[bad[0]]}' lacks a number for {' or '.join(axes)}. Correct that node.")
    return positions, AXES[pair]


def _bends(texts: list[str | None], positions: Array, ends: Array) -> tuple[Array, Array]:
    """The points between each edge's two nodes, from source to target, and how many each edge has."""
    wkt = np.array(
        [text if text and text.strip().lower() not in ("", "none", "nan") else None for text in texts], object
    )
    lines = shapely.from_wkt(wkt, on_invalid="ignore")
    single = np.isin(shapely.get_type_id(lines), [1, 2, 5]) & (shapely.get_num_geometries(lines) <= 1)
    _refuse_edges(wkt.astype(bool) & ~single, "is not a WKT LINESTRING")
    points, owner = shapely.get_coordinates(lines, include_z=positions.shape[1] == 3, return_index=True)
    edges = np.arange(len(ends))
    _refuse_edges(np.isin(edges, owner[~np.isfinite(points).all(axis=1)]), "lacks a coordinate that its nodes have")
    sizes = np.bincount(owner, minlength=len(ends))
    counts = np.maximum(sizes - 2, 0)
    if not len(points):
        return points, counts
    first = offsets_of(sizes)[:-1].clip(max=len(points) - 1)
    head, tail = points[first], points[first + sizes - 1]
    source, target = positions[ends[:, 0]], positions[ends[:, 1]]
    forward, backward = norms(head - source) + norms(tail - target), norms(head - target) + norms(tail - source)
    slack = np.maximum(shapely.length(lines), 0.02 * np.ptp(positions, axis=0).max())
    _refuse_edges((sizes > 0) & (np.minimum(forward, backward) > slack), "does not end at its nodes")
    along = ranges(np.ones_like(counts), counts)
    edge = np.repeat(edges, counts)
    return points[first[edge] + np.where(backward[edge] < forward[edge], sizes[edge] - 1 - along, along)], counts


def _refuse_edges(bad: Array, cause: str) -> None:
    if bad.any():
        raise InputError(f"the geometry of edge number {bad.argmax() + 1} {cause}. Correct or remove that geometry.")


def _one_way(ends: Array, bends: Array, counts: Array) -> Array:
    """Drop each directed edge that retraces an earlier one in the other direction."""
    keep = np.ones(len(ends), bool)
    waiting: Counter[tuple[int, int, bytes]] = Counter()
    offsets = offsets_of(counts).tolist()
    rounded = np.round(bends, 7) + 0.0
    for e, (a, b) in enumerate(ends.tolist()):
        course = rounded[offsets[e] : offsets[e + 1]]
        if waiting[twin := (b, a, course[::-1].tobytes())]:
            waiting[twin] -= 1
            keep[e] = False
        else:
            waiting[a, b, course.tobytes()] += 1
    return keep


def _links(ends: Array, counts: Array, n_nodes: int) -> Array:
    offsets = offsets_of(counts + 1)
    after = n_nodes + ranges(offsets_of(counts)[:-1], counts + 1)
    links = np.column_stack([after - 1, after])
    links[offsets[:-1], 0], links[offsets[1:] - 1, 1] = ends.T
    return links
