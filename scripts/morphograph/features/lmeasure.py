"""A comparator: fifteen L-Measure morphometrics. A graph with cycles is read as its shortest-path tree."""

import numpy as np

from morphograph.arrays import Array
from morphograph.features import Features
from morphograph.features.boxes import fractal_dimension
from morphograph.features.branches import Branches
from morphograph.features.summary import mean
from morphograph.graph.shape import ShapeGraph


def lmeasure(graph: ShapeGraph, bending_scale: float) -> Features:
    """Width, height and depth lie along the file's own axes, as in L-Measure, so this set changes with rotation."""
    branches = Branches(graph, bending_scale)
    tree = branches.tree
    is_fork = graph.degrees > 2
    if graph.root >= 0:
        is_fork[graph.root] = False
    spans = np.ptp(graph.points, axis=0)
    return {
        "bifurcations": np.count_nonzero(is_fork),
        "branches": graph.n_edges,
        "width": spans[0],
        "height": spans[1],
        "depth": spans[2] if graph.dim == 3 else np.nan,
        "total_length": graph.length,
        "max_euclidean_distance": np.linalg.norm(graph.points - graph.nodes[tree.root], axis=1).max(),
        "max_path_distance": tree.path.max(),
        "max_branch_order": max(tree.branch_order.max(), 0),
        "contraction": np.mean(graph.chords / graph.arc_lengths),
        "fragmentation": len(graph.step_lengths),
        "partition_asymmetry": mean(branches.asymmetry),
        "local_angle": mean(branches.fork_angles(_first_steps(graph))),
        "remote_angle": mean(branches.fork_angles(branches.remote_headings)),
        "fractal_dimension": fractal_dimension(graph),
    }


def _first_steps(graph: ShapeGraph) -> Array:
    """For each branch end, the unit vector of the step that leads from it into the branch."""
    from_start = graph.tangents[graph.step_offsets[:-1]]
    from_end = -graph.tangents[graph.step_offsets[1:] - 1]
    return np.stack([from_start, from_end], axis=1).reshape(-1, graph.dim)
