"""The 19 features of Hossen, Labate and Charon, unchanged by rigid motion, order and subdivision."""

import numpy as np

from morphograph.config.catalogue import EXACT_NODES
from morphograph.features import Features
from morphograph.features.boxes import fractal_dimension
from morphograph.features.directions import direction_features
from morphograph.features.geometry import bending_energies, circuity, hull_size
from morphograph.features.spectrum import spectral_features, strengths
from morphograph.graph.paths import PathSummary, path_summary
from morphograph.graph.shape import ShapeGraph

_EQUAL_STRENGTHS = 1e-9  # as a share of the largest


def invariant(graph: ShapeGraph, bending_scale: float) -> Features:
    """The graph's topology, geometry and directions. docs/features.md defines each."""
    n = graph.n_nodes
    by_chord = by_arc = PathSummary(np.nan, np.nan, np.nan)
    if n > 1:
        by_chord = path_summary(graph, graph.chords, EXACT_NODES)
        by_arc = path_summary(graph, graph.arc_lengths, EXACT_NODES)
    return {
        "n_edges": graph.n_edges,
        # A path of h hops passes h - 1 nodes, so the mean needs no per-node accumulation. NetworkX gives 0 for n = 2.
        "betweenness": (by_chord.mean_hops - 1) / max(n - 2, 1),
        **spectral_features(graph),
        "assortativity": assortativity(graph),
        "diameter": by_chord.diameter,
        "branch_length": graph.length / graph.n_edges,
        "branch_density": graph.length / hull_size(graph),
        "bending_energy": bending_energies(graph, bending_scale).mean(),
        "path_length": by_arc.mean_length,
        "circuity": circuity(graph),
        "fractal_dimension": fractal_dimension(graph),
        **direction_features(graph),
    }


def assortativity(graph: ShapeGraph) -> float:
    """Correlation of chord-weighted degree across edges, each taken both ways. NaN if all are equal."""
    not_a_loop = graph.edges[:, 0] != graph.edges[:, 1]
    at_ends = strengths(graph)[graph.edges[not_a_loop]]
    if not len(at_ends) or np.ptp(at_ends) <= _EQUAL_STRENGTHS * at_ends.max():
        return np.nan
    centred = at_ends - at_ends.mean()
    return 2 * (centred[:, 0] @ centred[:, 1]) / np.square(centred).sum()
