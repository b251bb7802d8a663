"""GraphML with node coordinates and optional WKT geometry, as OSMnx and NetworkX write it."""

from collections import Counter

import numpy as np
import shapely
from lxml import etree

from morphograph.arrays import Array, norms, offsets_of, ranges
from morphograph.config.settings import Reading
from morphograph.errors import InputError, StrPath, reading
from morphograph.graph.normal import Segments
from morphograph.readers.geography import LONLAT, Network
from morphograph.readers.lines import read_once
from morphograph.readers.raw import read_bytes

AXES = {("x", "y"): None, ("lon", "lat"): LONLAT, ("longitude", "latitude"): LONLAT}


def read(path: StrPath, settings: Reading) -> Network:
    segments, crs = read_once(_parse, path)
    return Network(segments, crs)


class _Document:
    """The <graph> of a file. XPath finds the few attributes that matter without a walk over the rest."""

    def __init__(self, path: StrPath) -> None:
        with reading(path, "GraphML file", etree.XMLSyntaxError):
            root = etree.fromstring(
                read_bytes(path).lstrip(),
                etree.XMLParser(resolve_entities=False, collect_ids=False, remove_blank_text=True),
            )
        self.graph = root.find("{*}graph")
        if self.graph is None:
            raise InputError("holds no <graph>. Save it with osmnx.save_graphml or networkx.write_graphml.")
        self.space = etree.QName(self.graph).namespace
        # One name may have several keys: NetworkX makes one for each type of value.
        self.keys: dict[tuple[str, str], list[str]] = {}
        for key in root.iterfind("{*}key[@id]"):
            owners = ["graph", "node", "edge"] if key.get("for", "all") == "all" else [key.get("for")]
            for owner in owners:
                self.keys.setdefault((owner, key.get("attr.name", key.get("id")).lower()), []).append(key.get("id"))
        self.elements = {
            "graph": [self.graph],
            **{owner: self.graph.findall(f"{{*}}{owner}") for owner in ("node", "edge")},
        }

    def values(self, owner: str, name: str) -> list[str | None]:
        """An attribute's text for the graph, each node or each edge; None where it is absent."""
        found: dict[object, str | None] = {}
        path = f"{'.' if owner == 'graph' else 'g:' + owner}/g:data[@key=$key]"
        for key in self.keys.get((owner, name), []):
            cells = self.graph.xpath(
                path if self.space else path.reNetwork("g:", ""), namespaces={"g": self.space or "none"}, key=key
            )
            found |= {cell.getparent(): cell.text for cell in cells}
        return [found.get(element) for element in self.elements[owner]]


def _parse(path: StrPath) -> tuple[Segments, str | None]:
    document = _Document(path)
    names = [node.get("id") for node in document.elements["node"]]
    sources, targets = ([edge.get(end) for edge in document.elements["edge"]] for end in ("source", "target"))
    if not names or not sources:
        raise InputError("has no edges to measure. Export the whole network.")
    positions, implied_crs = _positions(document, names)
    number = {name: index for index, name in enumerate(names)}
    if len(number) < len(names):
        raise InputError(f"node '{Counter(names).most_common(1)[0][0]}' is repeated. Give every node its own id.")
    try:
        ends = np.column_stack([[number[name] for name in side] for side in (sources, targets)])
    except KeyError as missing:
        raise InputError(f"an edge names node {missing}, which is not in the file. Export it again.") from None
    bends, counts = _bends(document.values("edge", "geometry"), positions, ends, names)
    directed = document.graph.get("edgedefault") == "directed"
    keep = _one_way(ends, bends, counts) if directed else np.ones(len(ends), bool)
    roots = [v for v, text in enumerate(document.values("node", "root")) if text in ("true", "True")]
    in_metres = document.values("graph", "unit") == ["m"]
    segments = Segments(
        np.concatenate([positions, bends]),
        _links(ends, counts, len(positions))[np.repeat(keep, counts + 1)],
        root=roots[0] if roots else -1,
        info={"soma": bool(roots), **({"unit": "m"} if in_metres else {})},
    )
    return segments, implied_crs or document.values("graph", "crs")[0]


def _positions(document: _Document, names: list[str]) -> tuple[Array, str | None]:
    pair = next((pair for pair in AXES if all(("node", axis) in document.keys for axis in pair)), None)
    if pair is None:
        raise InputError("its nodes have no coordinates. Give each node the attributes x and y (and z in 3D).")
    axes = (*pair, "z") if ("node", "z") in document.keys else pair
    positions = np.column_stack([[_number(text) for text in document.values("node", axis)] for axis in axes])
    if len(bad := np.argwhere(~np.isfinite(positions))):
        raise InputError(f"node '{names[bad[0, 0]]}' lacks a number for {axes[bad[0, 1]]}. Correct that node.")
    return positions, AXES[pair]


def _number(text: str | None) -> float:
    try:
        return float(text or "nan")
    except ValueError:
        return np.nan


def _bends(texts: list[str | None], positions: Array, ends: Array, names: list[str]) -> tuple[Array, Array]:
    """The points between each edge's two nodes, from source to target, and how many each edge has."""

    def refuse(bad: Array, cause: str) -> None:
        if bad.any():
            a, b = ends[bad.argmax()]
            raise InputError(f"the geometry from node '{names[a]}' to '{names[b]}' {cause}. Correct or remove it.")

    wkt = np.array([text if text and text.strip() not in ("", "None", "nan") else None for text in texts], object)
    lines = shapely.from_wkt(wkt, on_invalid="ignore")
    single = np.isin(shapely.get_type_id(lines), [1, 2, 5]) & (shapely.get_num_geometries(lines) <= 1)
    refuse(wkt.astype(bool) & ~single, "is not a WKT LINESTRING")
    points, owner = shapely.get_coordinates(lines, include_z=positions.shape[1] == 3, return_index=True)
    edges = np.arange(len(ends))
    refuse(np.isin(edges, owner[~np.isfinite(points).all(axis=1)]), "lacks a coordinate that its nodes have")
    sizes = np.bincount(owner, minlength=len(ends))
    counts = np.maximum(sizes - 2, 0)
    if not len(points):
        return points, counts
    first = offsets_of(sizes)[:-1].clip(max=len(points) - 1)
    head, tail = points[first], points[first + sizes - 1]
    source, target = positions[ends[:, 0]], positions[ends[:, 1]]
    forward, backward = norms(head - source) + norms(tail - target), norms(head - target) + norms(tail - source)
    slack = np.maximum(shapely.length(lines), 0.02 * np.ptp(positions, axis=0).max())
    refuse((sizes > 0) & (np.minimum(forward, backward) > slack), "does not end at its nodes")
    along = ranges(np.ones_like(counts), counts)
    edge = np.repeat(edges, counts)
    return points[first[edge] + np.where(backward[edge] < forward[edge], sizes[edge] - 1 - along, along)], counts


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
