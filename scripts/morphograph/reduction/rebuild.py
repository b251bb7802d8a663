"""A new graph whose edges are means of bundles of old branches."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array, norms, offsets_of
from morphograph.graph.curves import resample
from morphograph.graph.normal import normal_form, spanning_links, to_segments
from morphograph.graph.shape import ShapeGraph
from morphograph.reduction.distances import POINTS, snapped
from morphograph.reduction.elastic import fit_between, karcher_mean

# New edge (a, b), a < b -> its old branches, as branch ends: 2e runs from node a to b as stored, 2e + 1 reversed.
Bundles = dict[tuple[int, int], list[int]]
# A branch whose chord is a smaller share of its length is nearly a loop. Stretched between two nodes, it would blow up.
_MIN_CHORD_SHARE = 0.1


def simplify(graph: ShapeGraph) -> ShapeGraph:
    """Merge away nodes of degree 2, except the root and those whose removal would make a parallel edge."""
    keep = graph.degrees != 2
    if graph.root >= 0:
        keep[graph.root] = True
    if graph.cycles:
        adjacent = [set(part) for part in np.split(graph.incidence.neighbours, graph.incidence.first[1:-1])]
        for v in np.flatnonzero(~keep):
            a, b = min(adjacent[v]), max(adjacent[v])
            if a == b or b in adjacent[a]:
                keep[v] = True
            else:
                adjacent[a].remove(v)
                adjacent[a].add(b)
                adjacent[b].remove(v)
                adjacent[b].add(a)
    return normal_form(to_segments(graph), np.flatnonzero(keep))


def rebuild(graph: ShapeGraph, nodes: Array, bundles: Bundles, root: int, allow_cycles: bool) -> ShapeGraph:
    """The graph on the new `nodes`, with a curve for each bundle; the old graph if nothing of any length would be left.

    A tree stays a tree unless `allow_cycles`.
    """
    edges = np.array(list(bundles), np.int64).reshape(-1, 2)
    members = list(bundles.values())
    gaps = snapped(norms(nodes[edges[:, 0]] - nodes[edges[:, 1]]), graph.gyration)
    if not gaps.any():
        return graph
    chosen = np.arange(len(edges))
    if graph.cycles == 0 and not allow_cycles:
        # Old branches first, then the shortest new edges.
        is_new = np.array([len(bundle) > 1 for bundle in members])
        order = np.lexsort((gaps, is_new))
        chosen = np.sort(order[spanning_links(len(nodes), edges[order])])
    maker = _CurveMaker(graph)
    curves = [maker.curve(members[edge], *nodes[edges[edge]]) for edge in chosen]
    rebuilt = replace(
        graph,
        nodes=nodes,
        edges=edges[chosen],
        points=np.concatenate([curve.points for curve in curves]),
        offsets=offsets_of([len(curve.points) for curve in curves]),
        radii=None if graph.radii is None else np.concatenate([curve.radii for curve in curves]),
        types=None,
        mixed_types=None,
        root=root,
    )
    step_types = None if graph.types is None else np.concatenate([curve.step_types for curve in curves])
    segments = replace(to_segments(rebuilt), types=step_types)
    # The first pass contracts edges between nodes that fell on one spot.
    return simplify(normal_form(segments, np.arange(len(nodes))))


class _Curve(NamedTuple):
    points: Array
    radii: Array
    step_types: Array


class _CurveMaker:
    """Makes the curves of new edges from one graph's branches. Radii and types are zeros where it has none."""

    def __init__(self, graph: ShapeGraph) -> None:
        self.graph = graph
        self.radii = np.zeros(len(graph.points)) if graph.radii is None else graph.radii
        self.types = np.zeros(graph.n_edges, np.int64) if graph.types is None else graph.types
        step_types = graph.step_types
        self.step_types = self.types[graph.step_edges] if step_types is None else step_types
        self.even_points = _from_each_end(resample(graph, POINTS))
        self.even_radii = _from_each_end(resample(graph, POINTS, self.radii))
        self.can_stretch = (graph.chords >= _MIN_CHORD_SHARE * graph.arc_lengths).tolist()

    def curve(self, bundle: list[int], start: Array, end: Array) -> _Curve:
        """The edge from `start` to `end` that stands for the bundle. A single branch keeps its shape if it can."""
        if len(bundle) == 1:
            branch = self._branch_from(bundle[0])
            if (branch.points[0] == start).all() and (branch.points[-1] == end).all():
                return branch
            if self.can_stretch[bundle[0] // 2]:
                return branch._replace(points=fit_between(np.ascontiguousarray(branch.points), start, end))
        return self._mean(bundle, start, end)

    def _branch_from(self, branch_end: int) -> _Curve:
        edge, is_reversed = divmod(branch_end, 2)
        own = slice(self.graph.offsets[edge], self.graph.offsets[edge + 1])
        steps = slice(self.graph.step_offsets[edge], self.graph.step_offsets[edge + 1])
        curve = _Curve(self.graph.points[own], self.radii[own], self.step_types[steps])
        return _Curve(*(values[::-1] for values in curve)) if is_reversed else curve

    def _mean(self, bundle: list[int], start: Array, end: Array) -> _Curve:
        """The elastic mean of the branches that can be stretched, or else a line. The longest gives the type."""
        usable = [member for member in bundle if self.can_stretch[member // 2]]
        points = karcher_mean(self.even_points[usable], start, end) if usable else np.linspace(start, end, POINTS)
        longest = max((member // 2 for member in bundle), key=lambda edge: self.graph.arc_lengths[edge])
        return _Curve(points, _mean_of_known(self.even_radii[bundle]), np.full(POINTS - 1, self.types[longest]))


def _mean_of_known(radii: Array) -> Array:
    """The mean of each column without its NaNs, or NaN if it has nothing else."""
    counts = np.isfinite(radii).sum(axis=0)
    return np.nansum(radii, axis=0) / np.where(counts > 0, counts, np.nan)


def _from_each_end(values: Array) -> Array:
    """Rows of values along each branch, as rows for each branch end: as stored, and then reversed."""
    return np.stack([values, values[:, ::-1]], axis=1).reshape(-1, *values.shape[1:])
