"""A comparator: fifteen L-Measure morphometrics. A graph with cycles is read as its shortest-path tree."""

import numpy as np

from morphograph.features import Features
from morphograph.features.boxes import fractal_dimension
from morphograph.features.branches import Branches
from morphograph.features.summary import mean
from morphograph.graph.shape import ShapeGraph


def lmeasure(graph: ShapeGraph, bending_scale: float) -> Features:
    branches = Branches(graph, bending_scale)
    tree = branches.tree
    first_steps = np.stack(
        [graph.tangents[graph.step_offsets[:-1]], -graph.tangents[graph.step_offsets[1:] - 1]], axis=1
    )
    return {
        "bifurcations": np.count_nonzero(graph.degrees > 2) - (graph.root >= 0 and graph.degrees[graph.root] > 2),
        "branches": graph.n_edges,
        # Along the file's own axes, as in L-Measure: this set is not invariant to rotation or subdivision.
        **dict(zip(["width", "height", "depth"], [*np.ptp(graph.points, axis=0), np.nan], strict=False)),
        "total_length": graph.length,
        "max_euclidean_distance": np.linalg.norm(graph.points - graph.nodes[tree.root], axis=1).max(),
        "max_path_distance": tree.path.max(),
        "max_branch_order": max(tree.branch_order.max(), 0),
        "contraction": np.mean(graph.chords / graph.arc_lengths),
        "fragmentation": len(graph.step_lengths),
        "partition_asymmetry": mean(branches.asymmetry),
        "local_angle": mean(branches.fork_angles(first_steps.reshape(-1, graph.dim))),
        "remote_angle": mean(branches.fork_angles(branches.remote_headings)),
        "fractal_dimension": fractal_dimension(graph),
    }
