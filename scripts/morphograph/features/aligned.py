"""`aligned`: `extended`, and descriptors along the file's own axes, for cohorts that share a frame."""

import numpy as np

from morphograph.arrays import Array
from morphograph.features import Features
from morphograph.features.extended import MAIN_NEURITES, extended
from morphograph.graph.curves import pieces, values_along
from morphograph.graph.normal import split_between
from morphograph.graph.rooted import centre_node
from morphograph.graph.shape import ShapeGraph

PERCENTILES = (5, 25, 50, 75, 95)
_PIECES = 1000  # about how many places the percentiles are taken over


def aligned(graph: ShapeGraph, bending_scale: float) -> Features:
    """Positions count from the root, so samples must share the directions of their axes, but not the origin."""
    origin = graph.nodes[centre_node(graph)]
    whole = _pose(graph, origin)
    features = extended(graph, bending_scale) | whole
    if graph.step_types is None:
        return features
    for name, codes in MAIN_NEURITES.items():
        is_own = np.isin(graph.step_types, codes)
        if is_own.any():
            parted = split_between(graph, is_own)
            assert parted.types is not None
            found = whole if is_own.all() else _pose(parted.select(np.isin(parted.types, codes)), origin)
            features |= {f"{name}_{key}": value for key, value in found.items()}
    return features


def _pose(part: ShapeGraph, origin: Array) -> Features:
    """Along each axis: where the length lies, how far it spreads, and how much of it runs that way."""
    edges, fractions, lengths = pieces(part, part.length / _PIECES)
    positions = values_along(part, part.points, edges, fractions) - origin
    percentiles = np.percentile(positions, PERCENTILES, axis=0, weights=lengths, method="inverted_cdf")
    features: Features = {}
    for k, axis in enumerate("xyz"[: part.dim]):
        features |= {f"position_{axis}_p{p}": at for p, at in zip(PERCENTILES, percentiles[:, k], strict=True)}
        features[f"position_{axis}_mean"] = part.centroid[k] - origin[k]
        features[f"spread_{axis}"] = np.sqrt(part.covariance[k, k])
        features[f"tangent_{axis}_share"] = part.tangent_moments[k, k]
    return features
