"""What a graph shows of how its sample was traced, and by what it is known if it was saved twice."""

import numpy as np

from morphograph.arrays import norms
from morphograph.graph.shape import ShapeGraph
from morphograph.study.exclusions import Facts
from morphograph.study.flags import neurite_names

# Smaller graphs are alike by chance.
MIN_SIGNED_NODES = 10
_DECILES = np.linspace(0, 1, 11)
# Rounding the coordinates changes the length far more than it moves the nodes.
_LENGTH_WEIGHT = 0.25


def tracing_facts(graph: ShapeGraph) -> Facts:
    """For traces alone: a mask's points and radii follow from its pixels, and a street's points from its bends."""
    facts: Facts = {"point_spacing": _point_spacing(graph)}
    if graph.radii is not None and np.isfinite(graph.radii).any():
        facts["min_radius"] = float(np.nanmin(graph.radii))
    if graph.step_types is not None:
        facts["neurite_types"] = neurite_names(np.unique(graph.step_types).tolist())
    return facts


def signature(graph: ShapeGraph) -> tuple[float, ...]:
    """Numbers that moving, turning, mirroring and renumbering leave alone, and that rounding barely changes.

    They are the node count, the logs of size and length, and the nodes' distances from their middle over that size.
    """
    if graph.n_nodes < MIN_SIGNED_NODES:
        return ()
    distances = norms(graph.nodes - graph.nodes.mean(axis=0))
    size = distances.mean()
    relative = np.quantile(distances, _DECILES) / size
    return (graph.n_nodes, float(np.log(size)), _LENGTH_WEIGHT * float(np.log(graph.length)), *relative.tolist())


def _point_spacing(graph: ShapeGraph) -> float:
    """The mean of the middle half of the steps. On a grid of voxels the median would jump from side to diagonal."""
    lengths = np.sort(graph.step_lengths)
    quarter = len(lengths) // 4
    return float(lengths[quarter : len(lengths) - quarter].mean())
