"""The normal form: no repeated points, no zero-length edges, no nodes of degree 2.

Every reader and every edit describes its curves as straight `Segments`, and `normal_form` makes the graph.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from morphograph.arrays import Array, norms, offsets_of
from morphograph.errors import InputError
from morphograph.graph.shape import ShapeGraph

# Points closer than this share of the largest coordinate differ by rounding alone: the direction between them is noise.
_SAME_POINT = 1e-13
_EQUALLY_FAR = 1e-9


@dataclass(frozen=True, eq=False)
class Segments:
    """Straight `links` between `vertices`. Radii belong to vertices, types to links.

    Links that meet may differ in radius, as the stems of a soma do. `end_radii`, of the shape of `links`, then takes
    the place of `radii`.
    """

    vertices: Array
    links: Array
    radii: Array | None = None
    types: Array | None = None
    root: int = -1
    info: dict[str, Any] = field(default_factory=dict)
    end_radii: Array | None = None

    @property
    def lengths(self) -> Array:
        """The length of each link."""
        return norms(self.vertices.take(self.links[:, 1], axis=0) - self.vertices.take(self.links[:, 0], axis=0))


def to_segments(graph: ShapeGraph) -> Segments:
    """The graph's steps, in order. Its nodes come first among the vertices and keep their numbers."""
    vertex = np.arange(len(graph.points)) + graph.n_nodes
    vertex[graph.offsets[:-1]] = graph.edges[:, 0]
    vertex[graph.offsets[1:] - 1] = graph.edges[:, 1]
    step_ends = np.column_stack([graph.step_starts, graph.step_starts + 1])
    radii = end_radii = None
    if graph.radii is not None:
        radii = np.zeros(graph.n_nodes + len(graph.points))
        radii[vertex] = graph.radii
        end_radii = graph.radii[step_ends] if graph.root >= 0 else None
    vertices = np.concatenate([graph.nodes, graph.points])
    return Segments(vertices, vertex[step_ends], radii, graph.step_types, graph.root, graph.info, end_radii)


class _Links(NamedTuple):
    """Links laid out for walking. Link k has the ends 2k and 2k + 1, so `end ^ 1` is a link's other end.

    The ends at vertex v are `ends[first[v]:first[v + 1]]`.
    """

    vertex_of_end: Array
    ends: Array
    first: Array
    lengths: Array


class _Walk(NamedTuple):
    """For each point of all branches in turn, the link ends by which the walk arrives at it and leaves it.

    At a branch's first and last point, the two are the same. `offsets` says where each branch starts.
    """

    arrivals: Array
    departures: Array
    offsets: Array


def normal_form(segments: Segments, pinned: Array | None = None) -> ShapeGraph:
    """Chain the segments into branches. `pinned` vertices stay nodes even at degree 2."""
    vertices = np.ascontiguousarray(segments.vertices, np.float64)
    lengths = segments.lengths.astype(np.float64)
    has_length = lengths > _SAME_POINT * np.abs(vertices).max(initial=0)
    if not has_length.any():
        raise InputError("has no branch of any length to measure. Check that the export holds the whole object.")
    merged_into = component_labels(len(vertices), segments.links[~has_length])
    vertex_of_end = merged_into[segments.links[has_length]].ravel()

    degrees = np.bincount(vertex_of_end, minlength=len(vertices))
    is_node = (degrees != 2) & (degrees > 0)
    if pinned is not None:
        is_node[merged_into[pinned]] = degrees[merged_into[pinned]] > 0

    links = _Links(
        vertex_of_end=vertex_of_end,
        ends=np.argsort(vertex_of_end, kind="stable"),
        first=offsets_of(degrees),
        lengths=lengths[has_length],
    )
    walk = _chain(vertices, links, is_node)
    path, offsets = vertex_of_end[walk.arrivals], walk.offsets

    radii = None if segments.radii is None else segments.radii[path]
    if segments.end_radii is not None:
        radii = _radii_along(walk, segments.end_radii.compress(has_length, axis=0).ravel())
    types = mixed_types = None
    if segments.types is not None:
        types, mixed_types = _types_along(walk, segments.types[has_length].astype(np.int64), links.lengths)

    node_number = np.cumsum(is_node) - 1
    root = merged_into[segments.root] if segments.root >= 0 else -1
    return ShapeGraph(
        nodes=vertices[is_node],
        edges=node_number[np.column_stack([path[offsets[:-1]], path[offsets[1:] - 1]])],
        points=vertices.take(path, axis=0),
        offsets=offsets,
        radii=radii,
        types=types,
        root=int(node_number[root]) if root >= 0 and is_node[root] else -1,
        info=segments.info,
        mixed_types=mixed_types,
    )


def _radii_along(walk: _Walk, radius_of_end: Array) -> Array:
    """At each point, the mean of the radii on its two sides, or the one that is known."""
    before, after = radius_of_end[walk.arrivals], radius_of_end[walk.departures]
    return (np.fmin(before, after) + np.fmax(before, after)) / 2


def _types_along(walk: _Walk, link_types: Array, link_lengths: Array) -> tuple[Array, Array | None]:
    """The type of most of each branch's length, and each step's type if that changes along any branch."""
    before, after = link_types[walk.arrivals // 2], link_types[walk.departures // 2]
    types = after[walk.offsets[:-1]]
    changes = np.flatnonzero(before != after)
    if not len(changes):
        return types, None
    for branch in np.unique(np.searchsorted(walk.offsets, changes, side="right") - 1):
        steps = slice(walk.offsets[branch], walk.offsets[branch + 1] - 1)
        codes, code_of_step = np.unique(after[steps], return_inverse=True)
        types[branch] = codes[np.bincount(code_of_step, link_lengths[walk.departures[steps] // 2]).argmax()]
    return types, np.delete(after, walk.offsets[1:] - 1)


def root_pin(graph: ShapeGraph | Segments) -> Array:
    """The vertices to pin in `normal_form` so that the root, if there is one, stays a node."""
    return np.array([graph.root] if graph.root >= 0 else [], np.int64)


def renormalise(graph: ShapeGraph) -> ShapeGraph:
    """The normal form after an edit, keeping the root."""
    return normal_form(to_segments(graph), root_pin(graph))


def split_between(graph: ShapeGraph, step_labels: Array) -> ShapeGraph:
    """The graph with a node of degree 2 wherever the steps' label changes along a branch."""
    is_change = (np.diff(step_labels) != 0) & (np.diff(graph.step_edges) == 0)
    if not is_change.any():
        return graph
    segments = to_segments(graph)
    return normal_form(segments, np.append(np.arange(graph.n_nodes), segments.links[:-1][is_change, 1]))


def component_labels(n: int, links: Array) -> Array:
    """For each of `n` vertices, the lowest vertex that the links connect it to."""
    labels, _ = _unite(np.arange(n), np.ascontiguousarray(links, np.int64))
    return labels


def spanning_links(n: int, links: Array) -> Array:
    """Which links join two components when taken in order: Kruskal's rule, if they are sorted."""
    _, joins = _unite(np.arange(n), np.ascontiguousarray(links, np.int64))
    return joins


def spanning_links_by(cost: Array, n: int, links: Array) -> Array:
    """Which links make the spanning forest of least cost. Of two equal links, the earlier is preferred."""
    cheapest_first = np.argsort(cost, kind="stable")
    spanning = np.empty(len(links), bool)
    spanning[cheapest_first] = spanning_links(n, links[cheapest_first])
    return spanning


@njit(cache=True)
def _unite(parent: Array, links: Array) -> tuple[Array, Array]:
    """Union-find with path halving: each vertex's lowest connected vertex, and whether each link joined two sets.

    At first, each vertex is its own `parent`.
    """
    joins = np.empty(len(links), np.bool_)
    for k in range(len(links)):
        a, b = links[k, 0], links[k, 1]
        while parent[a] != a:
            parent[a] = parent[parent[a]]
            a = parent[a]
        while parent[b] != b:
            parent[b] = parent[parent[b]]
            b = parent[b]
        joins[k] = a != b
        parent[max(a, b)] = min(a, b)
    # A parent is lower than its child, so in rising order it already points to the lowest.
    for v in range(len(parent)):
        parent[v] = parent[parent[v]]
    return parent, joins


def _chain(vertices: Array, links: _Links, is_node: Array) -> _Walk:
    """Walk along every branch. A ring has no node, so one of its vertices is marked in `is_node`."""
    n_links = len(links.lengths)
    walk = _Walk(np.empty(2 * n_links, np.int64), np.empty(2 * n_links, np.int64), np.zeros(n_links + 1, np.int64))
    walked = np.zeros(n_links, np.bool_)
    count = _walk_from_nodes(links, is_node, walked, walk)
    if not walked.all():  # a kernel of its own, which most cohorts never wait to compile
        count = _walk_rings(vertices, links, is_node, walked, walk, count)
    n_points = walk.offsets[count]
    return _Walk(walk.arrivals[:n_points], walk.departures[:n_points], walk.offsets[: count + 1])


@njit(cache=True)
def _walk_from_nodes(links: _Links, is_node: Array, walked: Array, walk: _Walk) -> int:
    """Record the branches that end at nodes, and return their number."""
    offsets, count = walk.offsets, 0
    for end in links.ends:
        if not walked[end // 2] and is_node[links.vertex_of_end[end]]:
            offsets[count + 1] = _walk_branch(links, is_node, end, walked, walk, offsets[count])
            count += 1
    return count


@njit(cache=True)
def _walk_rings(vertices: Array, links: _Links, is_node: Array, walked: Array, walk: _Walk, count: int) -> int:
    """Any link that is left after `count` branches lies on a ring. Returns the number of all branches."""
    offsets = walk.offsets
    for end in links.ends:
        if not walked[end // 2]:
            node = _ring_node(vertices, links, end)
            is_node[node] = True
            start = links.ends[links.first[node]]
            offsets[count + 1] = _walk_branch(links, is_node, start, walked, walk, offsets[count])
            count += 1
    return count


@njit(cache=True, inline="always")
def _walk_branch(links: _Links, is_node: Array, end: int, walked: Array, walk: _Walk, at: int) -> int:
    """Record the points from a node's `end` to the next node, from place `at` of the walk. Returns where they stop."""
    arrivals, departures, _ = walk
    arrivals[at] = end
    while True:
        walked[end // 2] = True
        departures[at] = end
        at += 1
        arrivals[at] = end ^ 1
        if is_node[links.vertex_of_end[end ^ 1]]:
            break
        end = _onward_end(links, end)
    departures[at] = end ^ 1
    return at + 1


@njit(cache=True, inline="always")
def _onward_end(links: _Links, end: int) -> int:
    """Cross the link from `end` to a vertex of degree 2, and give the end by which the walk leaves that vertex."""
    arrival = end ^ 1
    first = links.first[links.vertex_of_end[arrival]]
    one, other = links.ends[first], links.ends[first + 1]
    return other if one == arrival else one


@njit(cache=True)
def _ring_node(vertices: Array, links: _Links, start: int) -> int:
    """The ring's vertex farthest from its centroid: a choice that order, motion and subdivision do not change."""
    ring = [start]
    while _onward_end(links, ring[-1]) != start:
        ring.append(_onward_end(links, ring[-1]))

    dim = vertices.shape[1]
    moment, length = np.zeros(dim), 0.0
    for end in ring:
        a, b = links.vertex_of_end[end], links.vertex_of_end[end ^ 1]
        length += links.lengths[end // 2]
        for k in range(dim):
            moment[k] += links.lengths[end // 2] * (vertices[a, k] + vertices[b, k]) / 2

    best, farthest = links.vertex_of_end[start], -1.0
    for end in ring:
        vertex, squared_distance = links.vertex_of_end[end], 0.0
        for k in range(dim):
            squared_distance += (vertices[vertex, k] - moment[k] / length) ** 2
        if squared_distance > farthest * (1 + _EQUALLY_FAR):
            best, farthest = vertex, squared_distance
    return best
