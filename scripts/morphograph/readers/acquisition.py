"""What a graph shows of how its sample was traced."""

import numpy as np

from morphograph.graph.shape import ShapeGraph
from morphograph.study.exclusions import Facts
from morphograph.study.flags import neurite_names


def tracing_facts(graph: ShapeGraph) -> Facts:
    """For traces alone: a mask's points and radii follow from its pixels, and a street's points from its bends."""
    facts: Facts = {"point_spacing": _point_spacing(graph)}
    if graph.radii is not None and np.isfinite(graph.radii).any():
        facts["min_radius"] = float(np.nanmin(graph.radii))
    if graph.step_types is not None:
        facts["neurite_types"] = neurite_names(np.unique(graph.step_types).tolist())
    return facts


def _point_spacing(graph: ShapeGraph) -> float:
    """The mean of the middle half of the steps. On a grid of voxels the median would jump from side to diagonal."""
    lengths = np.sort(graph.step_lengths)
    quarter = len(lengths) // 4
    return float(lengths[quarter : len(lengths) - quarter].mean())
