"""The shortest bridge from each piece of a graph to another: from a node of one to any point of the other."""

from typing import NamedTuple

import numpy as np
from numba import njit

from morphograph.arrays import Array, ranges
from morphograph.graph.boxes import MOST_WAITING, ROOT, BoxTree, box_tree, over_boxes
from morphograph.graph.shape import ShapeGraph

# Relative margins for rounding. A gap of exactly `max_gap` is bridged, and gaps this close are equal.
_MAX_GAP_MARGIN = 1e-9
_EQUAL_GAPS = 1e-12
# A foot within this share of a step from a point is that point, or a sliver of a branch would be left.
_SLIVER = 1e-9
_STEPS_IN_A_STRETCH = 16
_MIXED = -1


class Bridges(NamedTuple):
    """Each runs from the node `source` to its foot, `fraction` of the way along `step`, which is in branch `edge`."""

    squared_gap: Array
    source: Array
    edge: Array
    step: Array
    fraction: Array

    @staticmethod
    def blank(count: int) -> "Bridges":
        """Places for `count` bridges."""
        return Bridges(
            squared_gap=np.zeros(count),
            source=np.full(count, -1),
            edge=np.full(count, -1),
            step=np.full(count, -1),
            fraction=np.zeros(count),
        )

    def take(self, chosen: Array) -> "Bridges":
        """Those at the indices, or under the mask."""
        return Bridges(*(values[chosen] for values in self))

    def followed_by(self, others: "Bridges") -> "Bridges":
        """These, and then the others."""
        return Bridges(*(np.concatenate(pair) for pair in zip(self, others, strict=True)))


class _Stretches(NamedTuple):
    """Each is the part of branch `edge` from the point `first` to the point `last`."""

    edge: Array
    first: Array
    last: Array


class _Pieces(NamedTuple):
    """The piece of each node and stretch, and of each box unless that is `_MIXED`."""

    of_node: Array
    of_stretch: Array
    of_box: Array


class Gaps:
    """A graph's branches in a tree of boxes, which serves for as long as its pieces are being joined."""

    def __init__(self, graph: ShapeGraph) -> None:
        self._graph = graph
        self._stretches = _, first, last = _stretches(graph)
        # `reduceat` stops short of the next stretch's first point, which may be this one's last.
        low, high = (
            extreme(extreme.reduceat(graph.points, first), graph.points[last]) for extreme in (np.minimum, np.maximum)
        )
        self._tree = box_tree(low, high)
        self._node_of_stretch = graph.edges[self._stretches.edge, 0]
        # Nodes that are searched from in turn should be close, so that they find the same boxes in the cache.
        by_place = graph.edges[self._stretches.edge[self._tree.items.ravel()]].ravel()
        place_of_node = np.zeros(graph.n_nodes, np.int64)
        place_of_node[by_place] = np.arange(len(by_place))
        self._node_order = np.argsort(place_of_node)

    def shortest_bridges(self, labels: Array, max_gap: float) -> Bridges:
        """That of each piece that has one within `max_gap`, from shortest to longest. `labels` are by node.

        Of equal bridges, that with the lowest branch, source and step is taken.
        """
        graph, tree = self._graph, self._tree
        of_stretch = labels[self._node_of_stretch]
        lowest, highest = (over_boxes(extreme, of_stretch, tree.items) for extreme in (np.minimum, np.maximum))
        pieces = _Pieces(labels, of_stretch, np.where(lowest == highest, lowest, _MIXED))
        best = Bridges.blank(graph.n_nodes)
        best.squared_gap[labels] = max_gap**2 * (1 + _MAX_GAP_MARGIN)

        def search(wanted_by_box: Array) -> None:
            _search(graph.nodes, self._node_order, graph.points, self._stretches, tree, pieces, wanted_by_box, best)

        # Each piece first looks out from its own nodes. That bounds how far off a node may be that bridges to it.
        search(np.zeros(len(tree.low)))
        search(over_boxes(np.maximum, best.squared_gap[of_stretch], tree.items))
        found = np.flatnonzero(best.source >= 0)
        return best.take(found[np.argsort(best.squared_gap[found], kind="stable")])


def _stretches(graph: ShapeGraph) -> _Stretches:
    counts = -(-np.diff(graph.step_offsets) // _STEPS_IN_A_STRETCH)
    edge = np.repeat(np.arange(graph.n_edges), counts)
    first = graph.offsets[edge] + _STEPS_IN_A_STRETCH * ranges(np.zeros_like(counts), counts)
    return _Stretches(edge, first, np.minimum(first + _STEPS_IN_A_STRETCH, graph.offsets[edge + 1] - 1))


@njit(cache=True)
def _search(
    nodes: Array,
    order: Array,
    points: Array,
    stretches: _Stretches,
    tree: BoxTree,
    pieces: _Pieces,
    wanted_by_box: Array,
    best: Bridges,
) -> None:
    """Try each node against the steps of other pieces. `best` keeps the shortest bridge of each piece.

    A box is opened if it is as near as the best bridge of the node's piece, or as the squared gap `wanted_by_box`.
    """
    low, high, items, stretch_low, stretch_high = tree
    waiting, gaps_waiting = np.empty(MOST_WAITING, np.int64), np.empty(MOST_WAITING)
    for node in order:
        own = pieces.of_node[node]
        waiting[0], gaps_waiting[0], count = ROOT, 0.0, 1
        while count:
            count -= 1
            box = waiting[count]
            wanted = max(best.squared_gap[own], wanted_by_box[box]) * (1 + _MAX_GAP_MARGIN)
            if pieces.of_box[box] == own or gaps_waiting[count] > wanted:
                continue
            if box < len(items):
                near, far = 2 * box, 2 * box + 1
                to_near = _squared_gap_to_box(nodes, node, low, high, near)
                to_far = _squared_gap_to_box(nodes, node, low, high, far)
                if to_far < to_near:
                    near, far, to_near, to_far = far, near, to_far, to_near
                gaps_waiting[count], gaps_waiting[count + 1] = to_far, to_near
                waiting[count], waiting[count + 1] = far, near
                count += 2
                continue
            for place in range(items.shape[1]):
                stretch = items[box - len(items), place]
                other, edge = pieces.of_stretch[stretch], stretches.edge[stretch]
                wanted = max(best.squared_gap[own], best.squared_gap[other]) * (1 + _MAX_GAP_MARGIN)
                if other == own or _squared_gap_to_box(nodes, node, stretch_low, stretch_high, stretch) > wanted:
                    continue
                for point in range(stretches.first[stretch], stretches.last[stretch]):
                    fraction, squared_gap = _foot_on_step(nodes, node, points, point)
                    if squared_gap <= wanted:
                        step = point - edge  # every earlier branch has one step fewer than points
                        _offer(best, (own, other), squared_gap, (edge, node, step), fraction)


@njit(cache=True)
def _offer(best: Bridges, pieces: tuple[int, int], squared_gap: float, rank: tuple[int, int, int], at: float) -> None:
    """Give the bridge to each of its pieces for which it is the best yet. `rank` is its branch, source and step."""
    for piece in pieces:
        is_shorter = squared_gap < best.squared_gap[piece] * (1 - _EQUAL_GAPS)
        is_as_short = squared_gap <= best.squared_gap[piece] * (1 + _EQUAL_GAPS)
        if is_shorter or (is_as_short and rank < (best.edge[piece], best.source[piece], best.step[piece])):
            best.squared_gap[piece], best.fraction[piece] = squared_gap, at
            best.edge[piece], best.source[piece], best.step[piece] = rank


@njit(cache=True)
def _squared_gap_to_box(nodes: Array, node: int, low: Array, high: Array, box: int) -> float:
    total = 0.0
    for k in range(nodes.shape[1]):
        total += max(low[box, k] - nodes[node, k], nodes[node, k] - high[box, k], 0.0) ** 2
    return total


@njit(cache=True)
def _foot_on_step(nodes: Array, node: int, points: Array, start: int) -> tuple[float, float]:
    """The fraction of the step from point `start` to the next that is nearest to the node, and the squared gap."""
    along = squared_length = 0.0
    for k in range(nodes.shape[1]):
        step = points[start + 1, k] - points[start, k]
        along += (nodes[node, k] - points[start, k]) * step
        squared_length += step**2
    fraction = along / squared_length
    if fraction < _SLIVER:
        fraction = 0.0
    elif fraction > 1 - _SLIVER:
        fraction = 1.0
    squared_gap = 0.0
    for k in range(nodes.shape[1]):
        foot = points[start, k] + fraction * (points[start + 1, k] - points[start, k])
        squared_gap += (foot - nodes[node, k]) ** 2
    return fraction, squared_gap
