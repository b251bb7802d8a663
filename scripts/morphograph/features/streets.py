"""Comparators from urban morphology: OSMnx's basic statistics and Boeing's four indicators."""

import numpy as np

from morphograph.features import Features
from morphograph.features.directions import entropy_and_order
from morphograph.features.geometry import circuity, hull_size
from morphograph.features.summary import degree_counts
from morphograph.graph.shape import ShapeGraph

MAX_DEGREE = 8


def osmnx(graph: ShapeGraph, bending_scale: float) -> Features:
    """The scalars of `osmnx.basic_stats`, with every street two-way and the convex hull as the area."""
    n, streets, length = graph.n_nodes, graph.n_edges, graph.length
    counts = degree_counts(graph, MAX_DEGREE)
    intersections = np.count_nonzero(graph.degrees > 1)
    area_km = hull_size(graph) / 1e6
    return {
        "n": n,
        "m": 2 * streets,
        "k_avg": 4 * streets / n,
        "edge_length_total": 2 * length,
        "edge_length_avg": length / streets,
        "streets_per_node_avg": 2 * streets / n,
        **{f"streets_per_node_counts_{k}": counts[k] for k in range(1, MAX_DEGREE + 1)},
        **{f"streets_per_node_proportions_{k}": counts[k] / n for k in range(1, MAX_DEGREE + 1)},
        "intersection_count": intersections,
        "street_length_total": length,
        "street_segment_count": streets,
        "street_length_avg": length / streets,
        "circuity_avg": circuity(graph),
        "self_loop_proportion": np.mean(graph.edges[:, 0] == graph.edges[:, 1]),
        "node_density_km": n / area_km,
        "intersection_density_km": intersections / area_km,
        "edge_density_km": 2 * length / area_km,
        "street_density_km": length / area_km,
    }


def boeing(graph: ShapeGraph, bending_scale: float) -> Features:
    """Boeing's indicators of how ordered, winding, fine-grained and connected a street network is."""
    return {
        "orientation_order": entropy_and_order(graph)["orientation_order"],
        "circuity": circuity(graph),
        "median_branch_length": np.median(graph.arc_lengths),
        "mean_degree": graph.degrees.mean(),
    }
