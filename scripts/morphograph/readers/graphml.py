"""GraphML with node coordinates and optional WKT geometry, as OSMnx and NetworkX write it."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import shapely

from morphograph.arrays import Array, norms, offsets_of, ranges
from morphograph.config.settings import Reading
from morphograph.errors import InputError, StrPath
from morphograph.graph.normal import Segments
from morphograph.readers.crs import metres_per_unit, refuse_bare_degrees
from morphograph.readers.geography import Network
from morphograph.readers.geometries import parse_geometries
from morphograph.readers.graphml_document import Document
from morphograph.readers.graphml_positions import node_positions
from morphograph.readers.networks import read_once

NO_GEOMETRY = ("", "None", "nan")
LINE_TYPES = np.array([shapely.GeometryType[name] for name in ("LINESTRING", "LINEARRING", "MULTILINESTRING")])
# A geometry may miss its nodes by its own length, or by this share of the network's width if that is more.
MAX_MISS_SHARE = 0.02
# The two directions of a street are the same course if their points agree to this many decimals.
COURSE_DECIMALS = 7
# Edges are not straight if their stated lengths are this many times the distances between their nodes.
MAX_STRAIGHT_RATIO = 1.02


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
    return read_once(_parse, path, settings)


def _parse(path: StrPath, settings: Reading) -> Network:
    document = Document(path)
    if not document.nodes or not document.edges:
        raise InputError("has no edges to measure. Export the whole network.")
    names = [node.get("id") for node in document.nodes]
    ends = _edge_ends(document, names)
    lines = _lines(document.values("edge", "geometry"), names, ends)
    positions, crs = node_positions(document, lines, settings)
    frame = _Frame(names, positions, ends)
    bends = _bends(lines, frame)
    links = _links(frame, bends)[np.repeat(~_repeats(ends, bends), bends.counts + 1)]

    roots = [node for node, text in enumerate(document.values("node", "root")) if text in ("true", "True", "1")]
    info: dict[str, object] = {"soma": bool(roots)}
    vertices = np.concatenate([positions, bends.points])
    segments = Segments(vertices, links, root=roots[0] if roots else -1, info=info)
    if document.values("graph", "unit") == ["m"]:
        info["unit"] = "m"
    elif crs is None:
        refuse_bare_degrees(segments, settings)
    if not settings.straight_edges and shapely.is_missing(lines).all():
        _refuse_omitted_curves(document.numbers("edge", "length"), frame, crs, settings)
    return Network(segments, crs)


def _refuse_omitted_curves(stated: Array, frame: _Frame, crs: str | None, settings: Reading) -> None:
    """Some tools keep an edge's length and drop its course. The lengths may be in the file's unit or the true one."""
    has_length = np.isfinite(stated)
    sources, targets = frame.positions[frame.ends[has_length].T]
    dim = frame.positions.shape[1]
    scale = metres_per_unit(frame.positions, crs) if crs else [*(settings.voxel_size or (1, 1)), 1][:dim]
    straight = max(norms(targets - sources).sum(), norms((targets - sources) * scale).sum())
    if (total := stated[has_length].sum()) > MAX_STRAIGHT_RATIO * straight:
        raise InputError(
            f"its edges have no `geometry`, and their lengths sum to {total:.6g} where straight lines give "
            f"{straight:.6g}. Export their curves, set `voxel_size` if the lengths are in another unit, or set "
            "`straight_edges: true` to measure straight lines."
        )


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


def _refuse(names: list[str], ends: Array, cause: str) -> None:
    """Name the first of the edges with these `ends`, if there is any."""
    if len(ends):
        source, target = (names[node] for node in ends[0])
        raise InputError(f"the geometry from node '{source}' to '{target}' {cause}. Correct or remove it.")


def _lines(texts: list[str | None], names: list[str], ends: Array) -> Array:
    """Each edge's geometry as one line; None where it has no geometry."""
    wkt = np.array([text if text and text.strip() not in NO_GEOMETRY else None for text in texts], object)
    lines = parse_geometries(shapely.from_wkt, wkt)
    is_line = (shapely.get_type_id(lines)[:, None] == LINE_TYPES).any(axis=1)
    is_one_line = is_line & (shapely.get_num_geometries(lines) <= 1)
    _refuse(names, ends[wkt.astype(bool) & ~is_one_line], "is not a WKT LINESTRING")
    return lines


def _bends(lines: Array, frame: _Frame) -> _Bends:
    """The inner points of each geometry. Its first and last give way to the nodes themselves."""
    is_3d = frame.positions.shape[1] == 3
    points, edge_of_point = shapely.get_coordinates(lines, include_z=is_3d, return_index=True)
    incomplete = edge_of_point[~np.isfinite(points).all(axis=1)]
    _refuse(frame.names, frame.ends[incomplete], "lacks a coordinate that its nodes have")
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
    _refuse(frame.names, frame.ends[edges[misses]], "does not end at its nodes")
    return miss_backwards < miss_forwards


def _repeats(ends: Array, bends: _Bends) -> Array:
    """Whether each edge takes the course of an earlier one, either way round. Its direction plays no part."""
    repeats = np.zeros(len(ends), bool)
    sources, targets = ends.T
    pairs = np.minimum(sources, targets) * (ends.max() + 1) + np.maximum(sources, targets)
    in_order = np.sort(pairs)
    recurring = in_order[1:][in_order[1:] == in_order[:-1]]
    if not len(recurring):
        return repeats
    parallel = np.flatnonzero(np.isin(pairs, recurring)).tolist()
    offsets = offsets_of(bends.counts).tolist()
    rounded = np.round(bends.points, COURSE_DECIMALS) + 0.0  # -0.0 becomes 0.0, whose bytes differ
    taken = set()
    for edge, (source, target) in zip(parallel, ends[parallel].tolist(), strict=True):
        points = rounded[offsets[edge] : offsets[edge + 1]]
        course = min((source, target, points.tobytes()), (target, source, points[::-1].tobytes()))
        repeats[edge] = course in taken
        taken.add(course)
    return repeats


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
