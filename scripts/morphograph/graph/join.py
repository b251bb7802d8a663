"""One connected graph from several components."""

from dataclasses import replace

import numpy as np
from numba import njit

from morphograph.arrays import Array
from morphograph.errors import check_limit
from morphograph.graph.normal import Segments, component_labels, normal_form, root_pin, spanning_links, to_segments
from morphograph.graph.shape import ShapeGraph

MAX_COMPONENTS = 20_000


def edge_components(graph: ShapeGraph) -> tuple[Array, Array]:
    """Each branch's component, and each component's length."""
    _, labels = np.unique(component_labels(graph.n_nodes, graph.edges)[graph.edges[:, 0]], return_inverse=True)
    return labels, np.bincount(labels, graph.arc_lengths)


def connect(graph: ShapeGraph, join: bool, max_gap: float | None = None, min_fragment: float = 0.0) -> ShapeGraph:
    """Bridge the components (if `join`) and keep the longest of what results, noting the length added and lost."""
    labels, lengths = edge_components(graph)
    if len(lengths) == 1:
        return graph.noting(n_components=1, length_added=0.0, length_lost=0.0)
    whole, added = graph, 0.0
    if join:
        graph = graph.select(lengths[labels] >= min_fragment * lengths.max())
        graph, added = _bridge(graph, np.inf if max_gap is None else max_gap)
    joined_labels, joined_lengths = edge_components(graph)
    if len(joined_lengths) > 1:
        graph = graph.select(joined_labels == joined_lengths.argmax())
    lost = max(whole.length + added - graph.length, 0.0)
    return graph.noting(n_components=len(lengths), length_added=added, length_lost=lost)


def attach(segments: Segments, sources: Array, targets: Array, fractions: Array) -> Segments:
    """Link each source vertex to the point at `fraction` along its target link, splitting that link."""
    order = np.lexsort((fractions, targets))
    sources, targets, fractions = sources[order], targets[order], fractions[order]
    a, b = segments.links[targets].T
    new = len(segments.vertices) + np.arange(len(targets))
    follows = np.append(False, targets[1:] == targets[:-1])
    last = np.append(~follows[1:], True)
    links = segments.links.copy()
    links[targets[last], 0] = new[last]
    before = np.column_stack([np.where(follows, new - 1, a), new])

    def interpolated(values: Array, weights: Array) -> Array:
        return np.concatenate([values, values[a] * (1 - weights) + values[b] * weights])

    types = segments.types
    return replace(
        segments,
        vertices=interpolated(segments.vertices, fractions[:, None]),
        links=np.concatenate([links, before, np.column_stack([sources, new])]),
        radii=None if segments.radii is None else interpolated(segments.radii, fractions),
        types=None if types is None else np.concatenate([types, types[targets], types[targets]]),
    )


def _bridge(graph: ShapeGraph, max_gap: float) -> tuple[ShapeGraph, float]:
    """The bridged graph, and the length of the bridges in its longest piece.

    Boruvka's rounds pick the same bridges as linking the closest pair again and again, in log time.
    """
    labels = component_labels(graph.n_nodes, graph.edges)
    check_limit(len(np.unique(labels)), MAX_COMPONENTS, "pieces", "Raise `min_fragment` or set `components: largest`.")
    low = np.minimum.reduceat(graph.points, graph.offsets[:-1])
    high = np.maximum.reduceat(graph.points, graph.offsets[:-1])
    found = np.empty((0, 5))
    while labels.any():
        nearest = np.full((graph.n_nodes, 5), np.inf)
        nearest[:, 0] = np.where(labels == np.arange(graph.n_nodes), max_gap**2 * (1 + 1e-9), 0)
        _nearest_foreign(graph.nodes, graph.edges, graph.points, graph.offsets, low, high, labels, nearest)
        nearest = nearest[np.isfinite(nearest[:, 1])]
        if not len(nearest):
            break
        found = np.concatenate([found, nearest[np.argsort(nearest[:, 0], kind="stable")]])
        pairs = np.concatenate([graph.edges, found[:, 1:3].astype(np.int64)])
        found = found[spanning_links(graph.n_nodes, pairs)[graph.n_edges :]]
        labels = component_labels(graph.n_nodes, pairs)
    if not len(found):
        return graph, 0.0
    sources, steps = found[:, 1].astype(np.int64), found[:, 3].astype(np.int64)
    added = np.bincount(labels[sources], np.sqrt(found[:, 0]), graph.n_nodes)
    longest = (added + np.bincount(labels[graph.edges[:, 0]], graph.arc_lengths, graph.n_nodes)).argmax()
    return normal_form(attach(to_segments(graph), sources, steps, found[:, 4]), root_pin(graph)), float(added[longest])


@njit(cache=True)
def _nearest_foreign(
    nodes: Array, edges: Array, points: Array, offsets: Array, low: Array, high: Array, labels: Array, nearest: Array
) -> None:
    """Per component, its closest node-to-curve pair with another: gap squared, node, far node, step, fraction."""
    dim = nodes.shape[1]
    for e in range(len(edges)):
        own = labels[edges[e, 0]]
        for v in range(len(nodes)):
            if labels[v] == own:
                continue
            to_box = 0.0
            for k in range(dim):
                to_box += max(low[e, k] - nodes[v, k], nodes[v, k] - high[e, k], 0.0) ** 2
            if to_box > max(nearest[own, 0], nearest[labels[v], 0]):
                continue
            for p in range(offsets[e], offsets[e + 1] - 1):
                along = span = gap = 0.0
                for k in range(dim):
                    along += (nodes[v, k] - points[p, k]) * (points[p + 1, k] - points[p, k])
                    span += (points[p + 1, k] - points[p, k]) ** 2
                fraction = along / span
                # A foot within rounding of a point is that point, or a sliver of a branch would be left.
                fraction = 0.0 if fraction < 1e-9 else 1.0 if fraction > 1 - 1e-9 else fraction
                for k in range(dim):
                    gap += (points[p, k] + fraction * (points[p + 1, k] - points[p, k]) - nodes[v, k]) ** 2
                for c in (own, labels[v]):
                    if gap < nearest[c, 0] * (1 - 1e-12):
                        nearest[c, 0], nearest[c, 1], nearest[c, 2] = gap, v, edges[e, 0]
                        nearest[c, 3], nearest[c, 4] = p - e, fraction
