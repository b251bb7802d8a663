"""How much of a graph survives reduction."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from morphograph.arrays import Array
from morphograph.graph.curves import pieces, values_along
from morphograph.graph.shape import ShapeGraph

# How far a curve may stray and still count as kept, in units of the full graph's Rg.
TOLERANCES = {"fidelity": 0.05, "fidelity_strict": 0.02}
_POINTS_PER_TOLERANCE = 4


class _Cloud(NamedTuple):
    """Points along the curves, and the share of the length that each stands for."""

    tree: KDTree
    weights: Array


def level_records(levels: dict[str, ShapeGraph]) -> Iterator[dict[str, object]]:
    """Size and fidelity of each level: the length-weighted F-score against `full`, at each of the tolerances."""
    full = levels["full"]
    tolerances = {name: share * full.gyration for name, share in TOLERANCES.items()}
    spacing = min(tolerances.values()) / _POINTS_PER_TOLERANCE
    original = _cloud(full, spacing)
    for level, graph in levels.items():
        if graph is full:
            scores = dict.fromkeys(tolerances, 1.0)
        else:
            scores = _f_scores(original, _cloud(graph, spacing), tolerances)
        size = {"n_nodes": graph.n_nodes, "n_edges": graph.n_edges, "cycles": graph.cycles, "length": graph.length}
        yield {"level": level, **size, **scores}


def _cloud(graph: ShapeGraph, spacing: float) -> _Cloud:
    edges, fractions, lengths = pieces(graph, spacing)
    points = values_along(graph, graph.points, edges, fractions)
    return _Cloud(KDTree(points, balanced_tree=False, compact_nodes=False), lengths / graph.length)


def _f_scores(original: _Cloud, reduced: _Cloud, tolerances: dict[str, float]) -> dict[str, float]:
    """Recall is the share of the original that lies near the reduced graph, and precision is the converse."""
    search_radius = max(tolerances.values()) * 1.01
    to_reduced, _ = reduced.tree.query(original.tree.data, distance_upper_bound=search_radius)
    to_original, _ = original.tree.query(reduced.tree.data, distance_upper_bound=search_radius)
    scores = {}
    for name, tolerance in tolerances.items():
        recall = original.weights @ (to_reduced <= tolerance)
        precision = reduced.weights @ (to_original <= tolerance)
        harmonic_mean = 2 * recall * precision / max(recall + precision, 1e-12)
        scores[name] = np.minimum(harmonic_mean, 1)
    return scores
