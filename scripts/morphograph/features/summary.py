"""`summary37` and `summary17`: Table 2 of Beaudett and Srivastava."""

from collections.abc import Sequence

import numpy as np

from morphograph.arrays import Array
from morphograph.features import Features
from morphograph.features.geometry import mean_curvatures, tortuosities
from morphograph.graph.shape import ShapeGraph

PERCENTILES = (0, 5, 10, 25, 50, 75, 90, 95, 100)
SPREAD = (10, 50, 90)


def mean(values: Array) -> float:
    """The mean of the defined values; NaN where there is none."""
    values = values[np.isfinite(values)]
    return values.sum() / len(values) if len(values) else np.nan


def distribution(name: str, values: Array, percentiles: Sequence[int] = PERCENTILES) -> Features:
    """Percentiles and mean of the defined values."""
    values = np.sort(values[np.isfinite(values)])
    names = [*(f"{name}_p{p}" for p in percentiles), f"{name}_mean"]
    if not len(values):
        return dict.fromkeys(names, np.nan)
    # As numpy.percentile, at a tenth of its cost on short arrays.
    ranks = [p * (len(values) - 1) / 100 for p in percentiles]
    at_ranks = np.interp(ranks, np.arange(len(values)), values)
    return dict(zip(names, [*at_ranks.tolist(), values.sum() / len(values)], strict=True))


def degree_counts(graph: ShapeGraph, highest: int) -> Array:
    """The number of nodes of each degree from 0 to `highest`, which also counts those above it."""
    return np.bincount(np.minimum(graph.degrees, highest), minlength=highest + 1)


def summary17(graph: ShapeGraph, bending_scale: float) -> Features:
    """Counts of nodes and edges, and the distribution of branch lengths."""
    by_degree = degree_counts(graph, 4)
    return {
        "n_nodes": graph.n_nodes,
        "degree_1": by_degree[1],
        "degree_2": by_degree[2],
        "degree_3": by_degree[3],
        "degree_4plus": by_degree[4],
        "n_edges": graph.n_edges,
        "total_length": graph.length,
        **distribution("length", graph.arc_lengths),
    }


def summary37(graph: ShapeGraph, bending_scale: float) -> Features:
    """The 17, and the distributions of the branches' curvature and tortuosity."""
    return {
        **summary17(graph, bending_scale),
        **distribution("curvature", mean_curvatures(graph)),
        **distribution("tortuosity", tortuosities(graph)),
    }
