"""`summary37` and `summary17`: Table 2 of Beaudett and Srivastava."""

from collections.abc import Sequence

import numpy as np

from morphograph.arrays import Array
from morphograph.features import Features
from morphograph.features.geometry import mean_curvatures, tortuosities
from morphograph.graph.shape import ShapeGraph

PERCENTILES = (0, 5, 10, 25, 50, 75, 90, 95, 100)


def mean(values: Array) -> float:
    """Of the defined values; NaN where there is none."""
    values = values[np.isfinite(values)]
    return values.sum() / len(values) if len(values) else np.nan


def distribution(name: str, values: Array, percentiles: Sequence[int] = PERCENTILES) -> Features:
    """Percentiles and mean of the defined values."""
    values = np.sort(values[np.isfinite(values)])
    names = [*(f"{name}_p{p}" for p in percentiles), f"{name}_mean"]
    if not len(values):
        return dict.fromkeys(names, np.nan)
    # As numpy.percentile, at a tenth of its cost on short arrays.
    at = np.interp([p * (len(values) - 1) / 100 for p in percentiles], np.arange(len(values)), values)
    return dict(zip(names, [*at.tolist(), values.sum() / len(values)], strict=True))


def summary17(graph: ShapeGraph, bending_scale: float) -> Features:
    by_degree = np.bincount(np.minimum(graph.degrees, 4), minlength=5)
    return {
        "n_nodes": graph.n_nodes,
        **dict(zip(["degree_1", "degree_2", "degree_3", "degree_4plus"], by_degree[1:], strict=True)),
        "n_edges": graph.n_edges,
        "total_length": graph.length,
        **distribution("length", graph.arc_lengths),
    }


def summary37(graph: ShapeGraph, bending_scale: float) -> Features:
    return {
        **summary17(graph, bending_scale),
        **distribution("curvature", mean_curvatures(graph)),
        **distribution("tortuosity", tortuosities(graph)),
    }
