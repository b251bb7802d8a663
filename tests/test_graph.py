import json

import networkx as nx
import numpy as np
import pytest

from builders import disguised, polylines, random_graph, ring
from morphograph import InputError, load_graphs, read_graph, save_graphs
from morphograph.graph.curves import resample, smooth
from morphograph.graph.export import write_graphml, write_swc
from morphograph.graph.join import connect
from morphograph.graph.normal import Segments, normal_form
from morphograph.graph.prune import prune_short


def test_normal_form_drops_repeats_and_merges_chains():
    vertices = np.array([[0, 0], [1, 0], [1, 0], [2, 0], [3, 1], [3, -1.0]])
    graph = normal_form(Segments(vertices, np.array([[0, 1], [1, 2], [2, 3], [3, 4], [3, 5], [5, 5]])))
    assert (graph.n_nodes, graph.n_edges, len(graph.points)) == (4, 3, 7)
    assert graph.length == pytest.approx(2 + 2 * np.sqrt(2))


def test_a_ring_keeps_one_node_wherever_it_starts():
    kite = polylines([(0, 0), (1, 1), (5, 0), (1, -1), (0, 0)])
    assert kite.nodes.tolist() == [[5, 0]]
    reach = np.linalg.norm(kite.nodes[0] - kite.centroid)
    for seed in range(5):
        other = disguised(kite, seed)
        assert (other.n_nodes, other.n_edges) == (1, 1)
        assert np.linalg.norm(other.nodes[0] - other.centroid) == pytest.approx(reach)


def test_tangent_moments_are_weighted_by_length():
    assert np.allclose(polylines([(0, 0), (3, 0), (3, 1)]).tangent_moments, [[0.75, 0], [0, 0.25]])


def test_join_bridges_a_node_to_the_middle_of_a_curve():
    graph = connect(polylines([(0, 0), (10, 0)], [(4, 1), (4, 6)], [(7, -2), (7, -9)]), join=True)
    assert (graph.n_nodes, graph.n_edges, graph.length) == (6, 5, pytest.approx(25))
    assert graph.info == {"n_components": 3, "length_added": pytest.approx(3), "length_lost": pytest.approx(0)}


@pytest.mark.parametrize(
    ("options", "length", "lost"),
    [
        ({"join": False}, 10, 5.2),
        ({"join": True, "max_gap": 1}, 16, 0.2),
        ({"join": True, "min_fragment": 0.05}, 16, 0.2),
    ],
)
def test_pieces_are_dropped_as_asked(options, length, lost):
    graph = connect(polylines([(0, 0), (10, 0)], [(4, 1), (4, 6)], [(7, -2), (7, -2.2)]), **options)
    assert (graph.length, graph.info["length_lost"]) == pytest.approx((length, lost))


@pytest.mark.parametrize("seed", range(5))
def test_bridges_are_a_minimum_spanning_tree_of_the_gaps(seed):
    rng = np.random.default_rng(seed)
    sticks = rng.uniform(0, 50, (12, 1, 3)) + rng.normal(0, 3, (12, 2, 3))
    dense = [np.linspace(*stick, 4000) for stick in sticks]
    gaps = np.array([[np.linalg.norm(a[:, None] - b, axis=2).min() for b in dense] for a in sticks])
    expected = nx.minimum_spanning_tree(nx.from_numpy_array(np.minimum(gaps, gaps.T))).size("weight")
    graph = connect(polylines(*sticks), join=True)
    assert graph.cycles == 0 and nx.is_connected(graph.to_networkx())
    assert graph.info["length_added"] == pytest.approx(expected, rel=1e-5)


def test_pruning_spurs_merges_what_is_left():
    graph = prune_short(polylines([(0, 0), (5, 0), (10, 0), (20, 0)], [(5, 0), (5, 1)], [(10, 0), (10, 2)]), 3)
    assert (graph.n_edges, graph.length) == (1, 20)


def test_smoothing_straightens_a_staircase_and_pins_its_ends():
    x = np.arange(200)
    line = polylines(np.column_stack([x, np.rint(x * np.tan(np.pi / 8))]))
    assert line.length > 1.07 * line.chords[0]
    assert smooth(line, 2.5).length == pytest.approx(line.chords[0], rel=2e-3)
    assert (smooth(line, 2.5).nodes == line.nodes).all()


def test_resampling_is_even_by_arc_length():
    assert np.allclose(resample(polylines([(0, 0), (3, 0), (3, 1)]), 5)[0], [(0, 0), (1, 0), (2, 0), (3, 0), (3, 1)])


def test_stored_graphs_come_back_whole(tmp_path):
    graphs = {"007": random_graph(0, 3, neuron=True).noting(unit="m"), "é/<b>": ring()}
    save_graphs(tmp_path / "graphs.npz", graphs)
    for (name, graph), (loaded_name, loaded) in zip(
        graphs.items(), load_graphs(tmp_path / "graphs.npz").items(), strict=True
    ):
        assert (name, graph.root, graph.info) == (loaded_name, loaded.root, loaded.info)
        for field in ("nodes", "edges", "points", "offsets", "radii", "types"):
            assert np.array_equal(getattr(graph, field), getattr(loaded, field))


def write_version(path, version):
    entry = {
        "name": "a",
        "shapes": {"nodes": [2, 2], "edges": [1, 2], "points": [2, 2], "offsets": [2]},
        "root": -1,
        "info": {},
    }
    header = json.dumps({"content": "graphs", "version": version, "graphs": [entry]}).encode()
    points = [0.0, 0, 3, 4]
    np.savez(path, header=np.frombuffer(header, np.uint8), nodes=points, edges=[0, 1], points=points, offsets=[0, 2])
    return path


def test_format_version_1_opens_and_a_later_one_is_refused(tmp_path):
    assert load_graphs(write_version(tmp_path / "one.npz", 1))["a"].length == 5
    with pytest.raises(InputError, match="Upgrade"):
        load_graphs(write_version(tmp_path / "later.npz", 99))


@pytest.mark.parametrize("dim", [2, 3])
def test_exports_open_here_and_in_other_tools(tmp_path, dim):
    import neurom

    tree, mesh = random_graph(1, dim, neuron=True), random_graph(2, dim, extra=8)
    for graph, write, name in (
        (tree, write_swc, "a.swc"),
        (tree, write_graphml, "a.graphml"),
        (mesh, write_graphml, "b.graphml"),
    ):
        write(graph, tmp_path / name)
        back = read_graph(tmp_path / name)
        assert (back.dim, back.n_nodes, back.n_edges, back.length) == (
            dim,
            graph.n_nodes,
            graph.n_edges,
            pytest.approx(graph.length),
        )
    assert nx.read_graphml(tmp_path / "b.graphml").size("length") == pytest.approx(mesh.length)
    tree.types[:] = 3
    write_swc(tree, tmp_path / "b.swc")
    assert neurom.get("number_of_sections", neurom.load_morphology(tmp_path / "b.swc")) == tree.n_edges
