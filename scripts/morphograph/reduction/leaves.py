"""Leaf pruning: the shortest terminal branch goes, again and again. What remains is the original curves."""

import heapq
from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.config.settings import Reduce
from morphograph.graph.normal import renormalise, spanning_links_by
from morphograph.graph.shape import ShapeGraph
from morphograph.reduction.distances import snapped


def step(graph: ShapeGraph, n_nodes: int, n_edges: int, settings: Reduce) -> ShapeGraph:
    """Prune to `n_nodes`. The method has no use for the number of edges or for the settings."""
    return prune_to(graph, n_nodes)


def prune_to(graph: ShapeGraph, n_nodes: int) -> ShapeGraph:
    """At most `n_nodes` nodes. A mesh has few leaves, so branches that only close a cycle compete with them."""
    if graph.n_nodes <= n_nodes:
        return graph
    graph = renormalise(graph)
    while graph.n_nodes > n_nodes:
        graph = renormalise(graph.select(_survivors(graph, n_nodes)))
    return graph


def _survivors(graph: ShapeGraph, n_nodes: int) -> Array:
    """Which branches are left once the shortest removable ones have gone."""
    pruning = _Pruning(graph)
    while pruning.queue and pruning.n_nodes > n_nodes and len(pruning.chains) > 1:
        _, number = heapq.heappop(pruning.queue)
        if pruning.is_removable(number):
            pruning.remove(number)
    keep = np.zeros(graph.n_edges, bool)
    keep[[branch for chain in pruning.chains.values() for branch in chain.branches]] = True
    return keep


class _Chain(NamedTuple):
    """Branches that have merged end to end. If it `closes_cycle`, the graph stays connected without it."""

    length: float
    ends: list[int]
    branches: list[int]
    closes_cycle: bool


class _Pruning:
    """A graph as it is pruned, without its curves. Each branch starts as a chain of the same number."""

    def __init__(self, graph: ShapeGraph) -> None:
        lengths = snapped(graph.arc_lengths.copy(), graph.gyration)
        # The tree of the longest branches holds the graph together.
        in_tree = spanning_links_by(-lengths, graph.n_nodes, graph.edges)
        self.root = graph.root
        self.n_nodes = graph.n_nodes
        self.chains: dict[int, _Chain] = {}
        self.chains_at: list[list[int]] = [[] for _ in range(graph.n_nodes)]
        self.next_number = graph.n_edges
        branches = zip(lengths.tolist(), graph.edges.tolist(), (~in_tree).tolist(), strict=True)
        for branch, (length, ends, closes_cycle) in enumerate(branches):
            self.chains[branch] = _Chain(length, ends, [branch], closes_cycle)
            for node in ends:
                self.chains_at[node].append(branch)
        # A heap of (length, number). A chain that cannot go yet is queued again when that may have changed.
        self.queue = sorted((chain.length, number) for number, chain in self.chains.items())

    def is_removable(self, number: int) -> bool:
        """Whether the chain is still there, and ends in a tip or only closes a cycle."""
        chain = self.chains.get(number)
        if chain is None:
            return False
        start, end = chain.ends
        return chain.closes_cycle or self._is_tip(start) or self._is_tip(end)

    def remove(self, number: int) -> None:
        """Take the chain away. Each of its nodes then vanishes, becomes a tip, merges two chains, or stays."""
        ends = self.chains.pop(number).ends
        for node in ends:
            self.chains_at[node].remove(number)
        for node in dict.fromkeys(ends):  # once, for a loop
            left = self.chains_at[node]
            if not left:
                self.n_nodes -= 1
            elif len(left) == 1:
                self._enqueue(left[0])
            elif len(left) == 2 and left[0] != left[1] and node != self.root:
                self._merge_at(node)

    def _merge_at(self, node: int) -> None:
        """Replace the two chains that meet at the node, and the node, by one chain."""
        merged = self.next_number
        self.next_number += 1
        parts, far_ends = [], []
        for number in self.chains_at[node]:
            part = self.chains.pop(number)
            start, end = part.ends
            far_end = end if start == node else start
            at_far_end = self.chains_at[far_end]
            at_far_end[at_far_end.index(number)] = merged
            parts.append(part)
            far_ends.append(far_end)
        a, b = parts
        closes_cycle = a.closes_cycle or b.closes_cycle
        self.chains[merged] = _Chain(a.length + b.length, far_ends, a.branches + b.branches, closes_cycle)
        self._enqueue(merged)
        self.chains_at[node] = []
        self.n_nodes -= 1

    def _is_tip(self, node: int) -> bool:
        return len(self.chains_at[node]) == 1 and node != self.root

    def _enqueue(self, number: int) -> None:
        heapq.heappush(self.queue, (self.chains[number].length, number))
