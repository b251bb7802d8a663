"""One connected graph from several components."""

from dataclasses import replace

import numpy as np

from morphograph.arrays import Array
from morphograph.errors import check_limit
from morphograph.graph.gaps import Bridges, Gaps
from morphograph.graph.normal import Segments, component_labels, normal_form, root_pin, spanning_links, to_segments
from morphograph.graph.shape import ShapeGraph

MAX_COMPONENTS = 20_000


def edge_components(graph: ShapeGraph) -> tuple[Array, Array]:
    """Each branch's component, and each component's length."""
    _, labels = np.unique(component_labels(graph.n_nodes, graph.edges)[graph.edges[:, 0]], return_inverse=True)
    return labels, np.bincount(labels, graph.arc_lengths)


def connect(graph: ShapeGraph, join: bool, max_gap: float | None = None, min_fragment: float = 0.0) -> ShapeGraph:
    """Bridge the components (if `join`) and keep the longest of what results, noting the length added and lost."""
    pieces = component_labels(graph.n_nodes, graph.edges)[graph.edges[:, 0]]
    if (pieces == pieces[0]).all():
        return graph.noting(n_components=1, length_added=0.0, length_lost=0.0)
    labels, lengths = edge_components(graph)
    whole, added = graph, 0.0
    if join:
        graph = graph.select(lengths[labels] >= min_fragment * lengths.max())
        graph, added = _bridge(graph, np.inf if max_gap is None else max_gap)
    joined_labels, joined_lengths = edge_components(graph)
    if len(joined_lengths) > 1:
        graph = graph.select(joined_labels == joined_lengths.argmax())
    lost = whole.length + added - graph.length
    lost = lost if lost > 1e-9 * whole.length else 0.0  # or rounding would show as a loss
    return graph.noting(n_components=len(lengths), length_added=added, length_lost=lost)


def attach(segments: Segments, sources: Array, targets: Array, fractions: Array) -> Segments:
    """Link each source vertex to the point at `fraction` along its target link, splitting that link.

    The new links from the sources to their feet come last, sorted by target and fraction.
    """
    order = np.lexsort((fractions, targets))
    sources, targets, fractions = sources[order], targets[order], fractions[order]
    starts, ends = segments.links[targets].T
    feet = len(segments.vertices) + np.arange(len(targets))
    # A link with several feet becomes start -> foot -> .. -> foot -> end, and the old link is cut to the last part.
    follows_a_foot = np.append(False, targets[1:] == targets[:-1])
    is_last_foot = np.append(~follows_a_foot[1:], True)
    old_links = segments.links.copy()
    old_links[targets[is_last_foot], 0] = feet[is_last_foot]
    up_to_feet = np.column_stack([np.where(follows_a_foot, feet - 1, starts), feet])

    def with_feet(values: Array, weights: Array) -> Array:
        return np.concatenate([values, values[starts] * (1 - weights) + values[ends] * weights])

    types, end_radii = segments.types, segments.end_radii
    if types is not None:
        types = np.concatenate([types, types[targets], types[_links_continued(segments, sources, targets)]])
    if end_radii is not None:
        at_start, at_end = end_radii[targets].T
        at_feet = at_start * (1 - fractions) + at_end * fractions
        old_radii = end_radii.copy()
        old_radii[targets[is_last_foot], 0] = at_feet[is_last_foot]
        radii_up_to_feet = np.column_stack([np.where(follows_a_foot, np.roll(at_feet, 1), at_start), at_feet])
        at_sources = end_radii.ravel()[_an_end_at(segments, sources)]
        end_radii = np.concatenate([old_radii, radii_up_to_feet, np.column_stack([at_sources, at_feet])])
    return replace(
        segments,
        vertices=with_feet(segments.vertices, fractions[:, None]),
        links=np.concatenate([old_links, up_to_feet, np.column_stack([sources, feet])]),
        radii=None if segments.radii is None else with_feet(segments.radii, fractions),
        types=types,
        end_radii=end_radii,
    )


def _an_end_at(segments: Segments, vertices: Array) -> Array:
    """For each of the vertices, the place in `links.ravel()` of one link end that lies on it."""
    end_at = np.zeros(len(segments.vertices), np.int64)
    end_at[segments.links.ravel()] = np.arange(segments.links.size)
    return end_at[vertices]


def _links_continued(segments: Segments, sources: Array, targets: Array) -> Array:
    """The link that each bridge prolongs: its source's if that is a tip, and otherwise its target."""
    is_tip = (np.bincount(segments.links.ravel())[sources] == 1) & (sources != segments.root)
    return np.where(is_tip, _an_end_at(segments, sources) // 2, targets)


def _bridge(graph: ShapeGraph, max_gap: float) -> tuple[ShapeGraph, float]:
    """The bridged graph, and the length of the bridges in its longest piece."""
    bridges, labels = _spanning_bridges(graph, max_gap)
    if not len(bridges.source):
        return graph, 0.0
    bridge_lengths = np.bincount(labels[bridges.source], np.sqrt(bridges.squared_gap), graph.n_nodes)
    branch_lengths = np.bincount(labels[graph.edges[:, 0]], graph.arc_lengths, graph.n_nodes)
    longest_piece = (bridge_lengths + branch_lengths).argmax()
    segments = attach(to_segments(graph), bridges.source, bridges.step, bridges.fraction)
    return normal_form(segments, root_pin(graph)), float(bridge_lengths[longest_piece])


def _spanning_bridges(graph: ShapeGraph, max_gap: float) -> tuple[Bridges, Array]:
    """The minimum spanning forest of the gaps, and each node's component once they are bridged.

    In each of Boruvka's rounds, every component takes its shortest bridge. That picks the same bridges as linking the
    closest pair again and again, in a logarithmic number of rounds.
    """
    labels = component_labels(graph.n_nodes, graph.edges)
    check_limit(len(np.unique(labels)), MAX_COMPONENTS, "pieces", "Raise `min_fragment` or set `components: largest`.")
    gaps, bridges = Gaps(graph), Bridges.blank(0)
    while labels.any():  # a component's label is its lowest node, so a connected graph has only zeros
        shortest = gaps.shortest_bridges(labels, max_gap)
        if not len(shortest.source):
            break
        links = labels[np.column_stack([shortest.source, graph.edges[shortest.edge, 0]])]
        # Two components may choose each other, and equal gaps may close a cycle.
        bridges = bridges.followed_by(shortest.take(spanning_links(graph.n_nodes, links)))
        labels = component_labels(graph.n_nodes, links)[labels]
    return bridges, labels
