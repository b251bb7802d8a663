"""Leaf pruning: the shortest terminal branch goes, again and again. What remains is the original curves."""

import heapq

import numpy as np

from morphograph.config.settings import Reduce
from morphograph.graph.normal import renormalise, spanning_links
from morphograph.graph.shape import ShapeGraph
from morphograph.reduction.distances import snapped


def step(graph: ShapeGraph, n_nodes: int, n_edges: int, settings: Reduce) -> ShapeGraph:
    return prune_to(graph, n_nodes)


def prune_to(graph: ShapeGraph, n_nodes: int) -> ShapeGraph:
    """At most `n_nodes` nodes. A mesh has few leaves, so branches that only close a cycle compete with them."""
    if graph.n_nodes <= n_nodes:
        return graph
    graph = renormalise(graph)
    while graph.n_nodes > n_nodes:
        graph = renormalise(graph.select(_survivors(graph, n_nodes)))
    return graph


def _survivors(graph: ShapeGraph, n_nodes: int) -> np.ndarray:
    lengths = snapped(graph.arc_lengths.copy(), graph.gyration)
    longest_first = np.argsort(-lengths, kind="stable")
    spare = np.zeros(graph.n_edges, bool)
    spare[longest_first] = ~spanning_links(graph.n_nodes, graph.edges[longest_first])
    # Chains are branches as they merge: (length, two end nodes, member branches, whether it only closes a cycle).
    chains = [(lengths[e], ends, [e], spare[e]) for e, ends in enumerate(graph.edges.tolist())]
    at: list[list[int]] = [[] for _ in range(graph.n_nodes)]
    for end, v in enumerate(graph.edges.ravel().tolist()):
        at[v].append(end // 2)
    heap = sorted((chain[0], index) for index, chain in enumerate(chains))
    keep, nodes, alive = np.ones(graph.n_edges, bool), graph.n_nodes, set(range(graph.n_edges))
    while heap and nodes > n_nodes and len(alive) > 1:
        _, index = heapq.heappop(heap)
        _, ends, members, closes = chains[index]
        if index not in alive or not (closes or any(len(at[v]) == 1 and v != graph.root for v in ends)):
            continue
        alive.remove(index)
        keep[members] = False
        for v in ends:
            at[v].remove(index)
        for v in dict.fromkeys(ends):
            if not at[v]:
                nodes -= 1
            elif len(at[v]) == 1:
                heapq.heappush(heap, (chains[at[v][0]][0], at[v][0]))
            elif len(set(at[v])) == len(at[v]) == 2 and v != graph.root:
                a, b = (chains[k] for k in at[v])
                far = [sum(chain[1]) - v for chain in (a, b)]
                for old, w in zip(at[v], far, strict=True):
                    at[w][at[w].index(old)] = len(chains)
                alive ^= {*at[v], len(chains)}
                heapq.heappush(heap, (a[0] + b[0], len(chains)))
                chains.append((a[0] + b[0], far, a[2] + b[2], a[3] or b[3]))
                at[v], nodes = [], nodes - 1
    return keep
