"""GraphML with node coordinates and optional WKT geometry, as OSMnx and NetworkX write it."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import shapely

from morphograph.arrays import Array, norms, offsets_of, ranges
from morphograph.config.settings import Reading
from morphograph.errors import InputError, StrPath
from morphograph.graph.normal import Segments
from morphograph.readers.geography import LONLAT, Network
from morphograph.readers.geometries import parse_geometries
from morphograph.readers.graphml_document import Document
from morphograph.readers.networks import read_once

# The attributes that may hold a node's position, in order of preference, and the CRS that they imply.
AXES = {("x", "y"): None, ("lon", "lat"): LONLAT, ("longitude", "latitude"): LONLAT}
NO_GEOMETRY = ("", "None", "nan")
LINE_TYPES = (shapely.GeometryType.LINESTRING, shapely.GeometryType.LINEARRING, shapely.GeometryType.MULTILINESTRING)
# A geometry may miss its nodes by its own length, or by this share of the network's width if that is more.
MAX_MISS_SHARE = 0.02
# The two directions of a street are the same course if their points agree to this many decimals.
COURSE_DECIMALS = 7


class _Frame(NamedTuple):
    """The nodes' `names` and `positions`, and each edge's source and target as node numbers."""

    names: list[str]
    positions: Array
    ends: Array


class _Bends(NamedTuple):
    """The `points` between the two nodes of each edge, from source to target, and their `counts` by edge."""

    points: Array
    counts: Array


def read(path: StrPath, settings: Reading) -> Network:
    """The edges along their geometry, or straight where they have none. A two-way street counts once."""
    return read_once(_parse, path)


def _parse(path: StrPath) -> Network:
    document = Document(path)
    if not document.nodes or not document.edges:
        raise InputError("has no edges to measure. Export the whole network.")
    names = [node.get("id") for node in document.nodes]
    axes = _axes(document)
    frame = _Frame(names, _positions(document, axes, names), _edge_ends(document, names))
    bends = _bends(document.values("edge", "geometry"), frame)
    links = _links(frame, bends)
    if document.is_directed:
        links = links[np.repeat(~_retraces(frame.ends, bends), bends.counts + 1)]

    roots = [node for node, text in enumerate(document.values("node", "root")) if text in ("true", "True")]
    info: dict[str, object] = {"soma": bool(roots)}
    if document.values("graph", "unit") == ["m"]:
        info["unit"] = "m"
    vertices = np.concatenate([frame.positions, bends.points])
    segments = Segments(vertices, links, root=roots[0] if roots else -1, info=info)
    return Network(segments, AXES[axes] or document.values("graph", "crs")[0])


def _axes(document: Document) -> tuple[str, str]:
    for east, north in AXES:
        if document.declares("node", east) and document.declares("node", north):
            return east, north
    raise InputError("its nodes have no coordinates. Give each node the attributes x and y (and z in 3D).")


def _positions(document: Document, axes: tuple[str, ...], names: list[str]) -> Array:
    if document.declares("node", "z"):
        axes = (*axes, "z")
    positions = np.column_stack([_numbers(document.values("node", axis)) for axis in axes])
    if not np.isfinite(positions).all():
        node, axis = np.argwhere(~np.isfinite(positions))[0]
        raise InputError(f"node '{names[node]}' lacks a number for {axes[axis]}. Correct that node.")
    return positions


def _numbers(texts: list[str | None]) -> list[float]:
    numbers = []
    for text in texts:
        try:
            numbers.append(float(text or "nan"))
        except ValueError:
            numbers.append(np.nan)
    return numbers


def _edge_ends(document: Document, names: list[str]) -> Array:
    number_of = {name: number for number, name in enumerate(names)}
    if len(number_of) < len(names):
        [(repeated, _)] = Counter(names).most_common(1)
        raise InputError(f"node '{repeated}' is repeated. Give every node its own id.")
    try:
        sources = [number_of[edge.get("source")] for edge in document.edges]
        targets = [number_of[edge.get("target")] for edge in document.edges]
    except KeyError as missing:
        raise InputError(f"an edge names node {missing}, which is not in the file. Export it again.") from None
    return np.column_stack([sources, targets])


def _refuse(frame: _Frame, edges: Array, cause: str) -> None:
    """Name the first of these edges, if there is any."""
    if len(edges):
        source, target = (frame.names[node] for node in frame.ends[edges[0]])
        raise InputError(f"the geometry from node '{source}' to '{target}' {cause}. Correct or remove it.")


def _lines(texts: list[str | None], frame: _Frame) -> Array:
    """Each edge's geometry as one line; None where it has no geometry."""
    wkt = np.array([text if text and text.strip() not in NO_GEOMETRY else None for text in texts], object)
    lines = parse_geometries(shapely.from_wkt, wkt)
    is_one_line = np.isin(shapely.get_type_id(lines), LINE_TYPES) & (shapely.get_num_geometries(lines) <= 1)
    _refuse(frame, np.flatnonzero(wkt.astype(bool) & ~is_one_line), "is not a WKT LINESTRING")
    return lines


def _bends(texts: list[str | None], frame: _Frame) -> _Bends:
    """The inner points of each geometry. Its first and last give way to the nodes themselves."""
    lines = _lines(texts, frame)
    is_3d = frame.positions.shape[1] == 3
    points, edge_of_point = shapely.get_coordinates(lines, include_z=is_3d, return_index=True)
    _refuse(frame, edge_of_point[~np.isfinite(points).all(axis=1)], "lacks a coordinate that its nodes have")
    sizes = np.bincount(edge_of_point, minlength=len(lines))
    counts = np.maximum(sizes - 2, 0)

    drawn = np.flatnonzero(sizes)
    offsets = offsets_of(sizes)
    first, last = offsets[drawn], offsets[drawn + 1] - 1
    is_reversed = _runs_backwards(frame, drawn, points[first], points[last], shapely.length(lines[drawn]))

    # For each bend: which of the drawn edges it lies on, and how many steps from that edge's source.
    edge = np.repeat(np.arange(len(drawn)), counts[drawn])
    steps = ranges(np.ones_like(drawn), counts[drawn])
    return _Bends(points[np.where(is_reversed[edge], last[edge] - steps, first[edge] + steps)], counts)


def _runs_backwards(frame: _Frame, edges: Array, heads: Array, tails: Array, lengths: Array) -> Array:
    """Whether the geometry of each of `edges`, from its head to its tail, fits better from target to source."""
    sources = frame.positions[frame.ends[edges, 0]]
    targets = frame.positions[frame.ends[edges, 1]]
    miss_forwards = norms(heads - sources) + norms(tails - targets)
    miss_backwards = norms(heads - targets) + norms(tails - sources)
    width = np.ptp(frame.positions, axis=0).max()
    misses = np.minimum(miss_forwards, miss_backwards) > np.maximum(lengths, MAX_MISS_SHARE * width)
    _refuse(frame, edges[misses], "does not end at its nodes")
    return miss_backwards < miss_forwards


def _retraces(ends: Array, bends: _Bends) -> Array:
    """Whether each directed edge runs back along an earlier one that no other has been paired with."""
    retraces = np.zeros(len(ends), bool)
    unpaired: Counter[tuple[int, int, bytes]] = Counter()
    offsets = offsets_of(bends.counts).tolist()
    rounded = np.round(bends.points, COURSE_DECIMALS) + 0.0  # -0.0 becomes 0.0, whose bytes differ
    for edge, (source, target) in enumerate(ends.tolist()):
        course = rounded[offsets[edge] : offsets[edge + 1]]
        opposite = (target, source, course[::-1].tobytes())
        if unpaired[opposite]:
            unpaired[opposite] -= 1
            retraces[edge] = True
        else:
            unpaired[source, target, course.tobytes()] += 1
    return retraces


def _links(frame: _Frame, bends: _Bends) -> Array:
    """Edge by edge, the links from its source through its bends to its target. Bends are numbered after the nodes."""
    links_per_edge = bends.counts + 1
    first_bend = len(frame.positions) + offsets_of(bends.counts)[:-1]
    # Link k of an edge leads from its bend k - 1 to its bend k, but for the two ends, which are nodes.
    to_vertex = ranges(first_bend, links_per_edge)
    from_vertex = to_vertex - 1
    offsets = offsets_of(links_per_edge)
    from_vertex[offsets[:-1]] = frame.ends[:, 0]
    to_vertex[offsets[1:] - 1] = frame.ends[:, 1]
    return np.column_stack([from_vertex, to_vertex])
