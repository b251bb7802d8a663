"""How much of a graph survives reduction."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from morphograph.arrays import Array
from morphograph.graph.curves import pieces, values_along
from morphograph.graph.shape import ShapeGraph

TOLERANCES = {"fidelity": 0.05, "fidelity_strict": 0.02}


def _cloud(graph: ShapeGraph, spacing: float) -> tuple[KDTree, Array]:
    edges, fractions, lengths = pieces(graph, spacing)
    points = values_along(graph, graph.points, edges, fractions)
    return KDTree(points, balanced_tree=False, compact_nodes=False), lengths / graph.length


def level_records(levels: dict[str, ShapeGraph]) -> Iterator[dict[str, object]]:
    """Size and fidelity of each level: the length-weighted F-score against `full`, at tolerances in units of its Rg."""
    scale = levels["full"].gyration
    spacing, reach = min(TOLERANCES.values()) * scale / 4, max(TOLERANCES.values()) * scale * 1.01
    original, weights = _cloud(levels["full"], spacing)
    for level, graph in levels.items():
        scores = dict.fromkeys(TOLERANCES, 1.0)
        if graph is not levels["full"]:
            reduced, reduced_weights = _cloud(graph, spacing)
            missed = reduced.query(original.data, distance_upper_bound=reach)[0]
            invented = original.query(reduced.data, distance_upper_bound=reach)[0]
            for name, tolerance in TOLERANCES.items():
                recall, precision = (
                    weights @ (missed <= tolerance * scale),
                    reduced_weights @ (invented <= tolerance * scale),
                )
                scores[name] = np.minimum(2 * recall * precision / max(recall + precision, 1e-12), 1)
        size = {"n_nodes": graph.n_nodes, "n_edges": graph.n_edges, "cycles": graph.cycles, "length": graph.length}
        yield {"level": level, **size, **scores}
