"""A new graph whose edges are means of bundles of old branches."""

from dataclasses import replace

import numpy as np

from morphograph.arrays import Array, norms, offsets_of
from morphograph.graph.curves import resample
from morphograph.graph.normal import normal_form, spanning_links, to_segments
from morphograph.graph.shape import ShapeGraph
from morphograph.reduction.distances import POINTS, snapped
from morphograph.reduction.elastic import fit_between, karcher_mean

# New edge (a, b), a < b -> its old branches, as branch ends: 2e runs from node a to b as stored, 2e + 1 reversed.
Bundles = dict[tuple[int, int], list[int]]


def simplify(graph: ShapeGraph) -> ShapeGraph:
    """Merge away nodes of degree 2, except the root and those whose removal would make a parallel edge."""
    first, neighbours, _ = graph.incidence
    keep = graph.degrees != 2
    if graph.root >= 0:
        keep[graph.root] = True
    if graph.cycles:
        adjacent = [set(part) for part in np.split(neighbours, first[1:-1])]
        for v in np.flatnonzero(~keep):
            a, b = min(adjacent[v]), max(adjacent[v])
            if a == b or b in adjacent[a]:
                keep[v] = True
            else:
                adjacent[a] ^= {v, b}
                adjacent[b] ^= {v, a}
    return normal_form(to_segments(graph), np.flatnonzero(keep))


def rebuild(graph: ShapeGraph, nodes: Array, bundles: Bundles, root: int, allow_cycles: bool) -> ShapeGraph:
    """Returns the graph as it was if nothing of any length would be left."""
    edges = np.array(list(bundles), np.int64).reshape(-1, 2)
    members = list(bundles.values())
    gaps = snapped(norms(nodes[edges[:, 0]] - nodes[edges[:, 1]]), graph.gyration)
    if not gaps.any():
        return graph
    chosen = np.arange(len(edges))
    if graph.cycles == 0 and not allow_cycles:
        # Old branches first, then the shortest new edges.
        order = np.lexsort((gaps, np.array([len(bundle) > 1 for bundle in members])))
        chosen = np.sort(order[spanning_links(len(nodes), edges[order])])
    maker = _CurveMaker(graph)
    curves, radii, types = zip(*(maker.curve(members[e], *nodes[edges[e]]) for e in chosen), strict=True)
    rebuilt = replace(
        graph,
        nodes=nodes,
        edges=edges[chosen],
        points=np.concatenate(curves),
        offsets=offsets_of([len(curve) for curve in curves]),
        radii=None if graph.radii is None else np.concatenate(radii),
        types=None if graph.types is None else np.array(types),
        root=root,
    )
    # The first pass contracts edges between nodes that fell on one spot.
    return simplify(normal_form(to_segments(rebuilt), np.arange(len(nodes))))


class _CurveMaker:
    def __init__(self, graph: ShapeGraph) -> None:
        self.graph = graph
        self.radii = np.zeros(len(graph.points)) if graph.radii is None else graph.radii
        self.types = np.zeros(graph.n_edges, np.int64) if graph.types is None else graph.types
        # Indexed by branch end, so each branch stands in both directions.
        self.even, self.even_radii = (
            np.stack([values, values[:, ::-1]], axis=1).reshape(-1, *values.shape[1:])
            for values in (resample(graph, POINTS), resample(graph, POINTS, self.radii))
        )
        self.open = (graph.chords >= 0.1 * graph.arc_lengths).tolist()

    def curve(self, bundle: list[int], start: Array, end: Array) -> tuple[Array, Array, int]:
        """The points, radii and type of the edge that stands for the bundle."""
        graph, edge = self.graph, bundle[0] // 2
        if len(bundle) == 1:
            own = slice(graph.offsets[edge], graph.offsets[edge + 1])
            way = -1 if bundle[0] % 2 else 1
            points, radii = graph.points[own][::way], self.radii[own][::way]
            if (points[0] == start).all() and (points[-1] == end).all():
                return points, radii, self.types[edge]
            if self.open[edge]:
                return fit_between(np.ascontiguousarray(points), start, end), radii, self.types[edge]
        radii = self.even_radii[bundle].mean(axis=0)
        longest = max((member // 2 for member in bundle), key=graph.arc_lengths.__getitem__)
        # Stretching a near-loop between two nodes would blow it up.
        usable = [member for member in bundle if self.open[member // 2]]
        points = karcher_mean(self.even[usable], start, end) if usable else np.linspace(start, end, POINTS)
        return points, radii, self.types[longest]
