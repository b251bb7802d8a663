"""The normal form: no repeated points, no zero-length edges, no nodes of degree 2.

Every reader and every edit describes its curves as straight `Segments`, and `normal_form` makes the graph.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numba import njit

from morphograph.arrays import Array, norms, offsets_of
from morphograph.errors import InputError
from morphograph.graph.shape import ShapeGraph


@dataclass(frozen=True, eq=False)
class Segments:
    """Straight `links` between `vertices`. Radii belong to vertices, types to links."""

    vertices: Array
    links: Array
    radii: Array | None = None
    types: Array | None = None
    root: int = -1
    info: dict[str, Any] = field(default_factory=dict)

    @property
    def lengths(self) -> Array:
        return norms(self.vertices.take(self.links[:, 1], axis=0) - self.vertices.take(self.links[:, 0], axis=0))


def to_segments(graph: ShapeGraph) -> Segments:
    """The graph's steps, in order. Its nodes come first among the vertices and keep their numbers."""
    vertex = np.arange(len(graph.points)) + graph.n_nodes
    vertex[graph.offsets[:-1]], vertex[graph.offsets[1:] - 1] = graph.edges.T
    radii = None
    if graph.radii is not None:
        radii = np.zeros(graph.n_nodes + len(graph.points))
        radii[vertex] = graph.radii
    return Segments(
        np.concatenate([graph.nodes, graph.points]),
        np.column_stack([vertex[graph.step_starts], vertex[graph.step_starts + 1]]),
        radii,
        None if graph.types is None else graph.types[graph.step_edges],
        graph.root,
        graph.info,
    )


def normal_form(segments: Segments, pinned: Array | None = None) -> ShapeGraph:
    """Chain the segments into branches. `pinned` vertices stay nodes even at degree 2."""
    vertices = np.ascontiguousarray(segments.vertices, np.float64)
    lengths = segments.lengths.astype(np.float64)
    # Points this close differ by rounding alone, and the direction between them is noise.
    real = lengths > 1e-13 * np.abs(vertices).max(initial=0)
    if not real.any():
        raise InputError("has no branch of any length to measure. Check that the export holds the whole object.")
    merged = component_labels(len(vertices), segments.links[~real])
    links = merged[segments.links[real]]
    degrees = np.bincount(links.ravel(), minlength=len(vertices))
    is_node = (degrees != 2) & (degrees > 0)
    if pinned is not None:
        is_node[merged[pinned]] = degrees[merged[pinned]] > 0
    types = np.zeros(len(links), np.int64) if segments.types is None else segments.types[real].astype(np.int64)
    incident = np.argsort(links.ravel(), kind="stable")
    path, offsets, branch_types = _chain(vertices, links, lengths[real], types, offsets_of(degrees), incident, is_node)
    number = np.cumsum(is_node) - 1
    root = merged[segments.root] if segments.root >= 0 else -1
    return ShapeGraph(
        vertices[is_node],
        number[np.column_stack([path[offsets[:-1]], path[offsets[1:] - 1]])],
        vertices.take(path, axis=0),
        offsets,
        None if segments.radii is None else segments.radii[path],
        None if segments.types is None else branch_types,
        int(number[root]) if root >= 0 and is_node[root] else -1,
        segments.info,
    )


def root_pin(graph: ShapeGraph | Segments) -> Array:
    return np.array([graph.root] if graph.root >= 0 else [], np.int64)


def renormalise(graph: ShapeGraph) -> ShapeGraph:
    """The normal form after an edit, keeping the root."""
    return normal_form(to_segments(graph), root_pin(graph))


def component_labels(n: int, links: Array) -> Array:
    """For each of `n` vertices, the lowest vertex that the links connect it to."""
    return _unite(np.arange(n), np.ascontiguousarray(links, np.int64), np.zeros(len(links), bool))


def spanning_links(n: int, links: Array) -> Array:
    """Which links join two components when taken in order: Kruskal's rule, if they are sorted."""
    joins = np.zeros(len(links), bool)
    _unite(np.arange(n), np.ascontiguousarray(links, np.int64), joins)
    return joins


@njit(cache=True)
def _unite(parent: Array, links: Array, joins: Array) -> Array:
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
    for v in range(len(parent)):
        parent[v] = parent[parent[v]]
    return parent


@njit(cache=True)
def _ring_node(vertices: Array, ends: Array, lengths: Array, first: Array, incident: Array, start: int) -> int:
    """The ring's vertex farthest from its centroid: a choice that order, motion and subdivision do not change."""
    centroid = np.zeros(vertices.shape[1])
    total, best, farthest = 0.0, ends[start], -1.0
    for lap in range(2):
        end = start
        while True:
            a, b = ends[end], ends[end ^ 1]
            distance = 0.0
            total += lengths[end // 2] * (1 - lap)
            for k in range(len(centroid)):
                if lap == 0:
                    centroid[k] += lengths[end // 2] * (vertices[a, k] + vertices[b, k]) / 2
                else:
                    distance += (vertices[a, k] - centroid[k] / total) ** 2
            if lap == 1 and distance > farthest * (1 + 1e-9):
                best, farthest = a, distance
            end = incident[first[b]] + incident[first[b] + 1] - (end ^ 1)
            if end == start:
                break
    return best


@njit(cache=True)
def _chain(
    vertices: Array, links: Array, lengths: Array, types: Array, first: Array, incident: Array, is_node: Array
) -> tuple[Array, Array, Array]:
    """Walk from node to node. Link ends are numbered 2k and 2k + 1, so `end ^ 1` is a link's other end."""
    ends = links.ravel()
    path = np.empty(len(ends), np.int64)
    offsets = np.zeros(len(links) + 1, np.int64)
    branch_types = np.zeros(len(links), np.int64)
    walked = np.zeros(len(links), np.bool_)
    n_points = n_branches = 0
    for rings in range(2):
        for start in incident:
            if walked[start // 2] or not (rings or is_node[ends[start]]):
                continue
            end = start
            if rings:
                node = _ring_node(vertices, ends, lengths, first, incident, start)
                is_node[node] = True
                end = incident[first[node]]
            path[n_points] = ends[end]
            n_points += 1
            lead = 0.0
            while True:
                link, reached = end // 2, ends[end ^ 1]
                walked[link] = True
                path[n_points] = reached
                n_points += 1
                # A running majority vote by length, for branches whose points change type.
                lead += lengths[link] if types[link] == branch_types[n_branches] else -lengths[link]
                if lead < 0:
                    branch_types[n_branches], lead = types[link], -lead
                if is_node[reached]:
                    break
                end = incident[first[reached]] + incident[first[reached] + 1] - (end ^ 1)
            n_branches += 1
            offsets[n_branches] = n_points
    return path[:n_points], offsets[: n_branches + 1], branch_types[:n_branches]
