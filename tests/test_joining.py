"""The searches that join pieces against trying every pair."""

import numpy as np
import pytest

from builders import polylines
from morphograph import read_graph
from morphograph.graph.boxes import box_tree, overlaps
from morphograph.graph.gaps import Gaps
from morphograph.graph.join import connect
from morphograph.graph.normal import component_labels, normal_form
from morphograph.graph.skeleton import skeleton_segments


def plain_gaps(graph, labels):
    """The distance from every step to every node, or infinity within a piece. Also the piece of each step."""
    to_nodes = graph.nodes - graph.points[graph.step_starts, None]
    fractions = ((to_nodes * graph.steps[:, None]).sum(axis=2) / graph.step_lengths[:, None] ** 2).clip(0, 1)
    gaps = np.linalg.norm(to_nodes - fractions[..., None] * graph.steps[:, None], axis=2)
    piece_of_step = labels[graph.edges[graph.step_edges, 0]]
    return np.where(piece_of_step[:, None] == labels, np.inf, gaps), piece_of_step


def plain_shortest_bridges(graph, labels, max_gap):
    gaps, piece_of_step = plain_gaps(graph, labels)
    bridges = []
    for piece in np.unique(labels):
        own = np.where((piece_of_step[:, None] == piece) | (labels == piece), gaps, np.inf)
        if own.min() <= max_gap:
            equals = np.argwhere(own <= own.min() * (1 + 1e-13))
            bridges.append(min((graph.step_edges[step], node, step) for step, node in equals))
    return sorted(bridges)


def plain_length_added(graph):
    """Link the closest pair of pieces again and again."""
    labels = component_labels(graph.n_nodes, graph.edges)
    gaps, piece_of_step = plain_gaps(graph, labels)
    total = 0
    while np.isfinite(gaps.min()):
        step, node = np.unravel_index(gaps.argmin(), gaps.shape)
        total += gaps[step, node]
        kept, gone = piece_of_step[step], labels[node]
        labels[labels == gone], piece_of_step[piece_of_step == gone] = kept, kept
        gaps[piece_of_step[:, None] == labels] = np.inf
    return total


def pieces_of(kind, seed):
    rng = np.random.default_rng(seed)
    if kind == "pixels":  # with many equal gaps
        return normal_form(skeleton_segments(rng.random((36, 36)) < 0.3, np.ones(2), min_pixels=2))
    dim = 3 if kind == "space" else 2
    walks = [rng.uniform(0, 90, dim) + rng.normal(0, 1, (rng.integers(2, 40), dim)).cumsum(axis=0) for _ in range(45)]
    long_line, far_off = np.array([[-500] * dim, [600] * dim]), 1e5 + rng.random((2, dim))
    return polylines(*walks, long_line, far_off)


@pytest.mark.parametrize("kind", ["pixels", "plane", "space"])
@pytest.mark.parametrize("seed", range(3))
def test_bridges_are_those_of_trying_every_pair(kind, seed):
    graph = pieces_of(kind, seed)
    gaps, labels = Gaps(graph), component_labels(graph.n_nodes, graph.edges)
    for pieces, max_gap in ((labels, np.inf), (labels, 2.0), (labels % 5, np.inf)):
        found = gaps.shortest_bridges(pieces, max_gap)
        bridges = sorted(zip(found.edge, found.source, found.step, strict=True))
        assert bridges == plain_shortest_bridges(graph, pieces, max_gap)
    assert connect(graph, join=True).info["length_added"] == pytest.approx(plain_length_added(graph), rel=1e-12)


@pytest.mark.parametrize("count", [0, 1, 8, 9, 333])
@pytest.mark.parametrize("widest", [2, 30])
def test_each_overlap_of_boxes_is_found_once(count, widest):
    rng = np.random.default_rng(count)
    low, other_low = (rng.integers(0, 30, (n, 2)).astype(float) for n in (count, 50))
    high, other_high = (corner + rng.integers(0, widest, corner.shape) for corner in (low, other_low))
    expected = np.argwhere(((other_low[:, None] <= high) & (other_high[:, None] >= low)).all(axis=2))
    found = np.column_stack(overlaps(box_tree(low, high), other_low, other_high))
    assert sorted(found.tolist()) == expected.tolist()


@pytest.mark.parametrize(("gap", "stems"), [(2.5, 1), (3.5, 2)])
def test_a_loose_root_is_no_stem_if_another_tree_is_closer_than_the_soma(tmp_path, gap, stems):
    """The loose tree starts 3 from the soma's surface, and its own points are the first 100 that are nearest."""
    soma_and_stem = ["1 1 0 0 0 5 -1", "2 3 0 12 0 1 1", f"3 3 8 {gap} 0 1 2"]
    loose = [f"{4 + k} 3 {8 + k / 100} 0 0 1 {3 + k if k else -1}" for k in range(100)]
    (tmp_path / "a.swc").write_text("\n".join(soma_and_stem + loose))
    graph = read_graph(tmp_path / "a.swc")
    assert graph.degrees[graph.root] == stems
