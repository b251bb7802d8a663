"""What a trace's soma, radii and types mean, on synthetic cells small enough to check by hand."""

import numpy as np
import pytest

from morphograph import InputError, load_graphs, measure, read_graph, save_graphs
from morphograph.graph.export import write_swc

# Rows of id, type, x, y, z, radius and parent: a dendrite of 10 + 13 + 13, and an axon of 20.
SOMA = [1, 1, 0, 0, 0, 3, -1]
DENDRITE = [[2, 3, 10, 0, 0, 1, 1], [3, 3, 22, 5, 0, 0.5, 2], [4, 3, 22, 0, 5, 0.5, 2]]
AXON = [[5, 2, -10, 0, 0, 0.4, 1], [6, 2, -20, 0, 0, 0.3, 5]]
CELL = [SOMA, *DENDRITE, *AXON]
TYPE, RADIUS, PARENT = 1, 5, 6


def changed(rows, column, values):
    """The rows, with new values in one column for the ids that `values` has."""
    return [[*row[:column], values.get(row[0], row[column]), *row[column + 1 :]] for row in rows]


def outline(first_id, z=0, points=12, parent=-1):
    angles = np.arange(points) * 2 * np.pi / points
    rows = [[first_id + k, 1, 5 * np.cos(a), 5 * np.sin(a), z, 0, first_id + k - 1] for k, a in enumerate(angles)]
    return changed(rows, PARENT, {first_id: parent})


def shifted(rows, by, scale=1):
    return [[i + 1000, t, scale * x, scale * y + by, scale * z, r, p + 1000 * (p > 0)] for i, t, x, y, z, r, p in rows]


def features(graph, *names):
    found = measure(graph, "extended")
    return pytest.approx([found[name] for name in names], abs=1e-9, nan_ok=True)


LOOSE = changed(DENDRITE + AXON, PARENT, {2: -1, 5: -1})


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param([SOMA, *LOOSE], id="lone point"),
        pytest.param([[1, 1, 0, 0, 0, 0, -1], *LOOSE], id="lone point without a radius"),
        pytest.param(changed(CELL, TYPE, {1: 3}), id="no soma"),
        pytest.param(outline(100) + LOOSE, id="outline apart"),
        pytest.param(outline(100, parent=111) + LOOSE, id="closed outline"),
        pytest.param(outline(100, -2) + outline(200, 2) + LOOSE, id="two outlines"),
        pytest.param(outline(100, points=500) + changed(LOOSE, PARENT, {2: 100, 5: 350}), id="fine outline"),
        pytest.param(outline(100) + changed(LOOSE, PARENT, {2: 100}), id="one loose stem"),
        pytest.param([[7, *SOMA[1:]], *changed(CELL, PARENT, {5: 7})], id="a soma for each tree"),
        pytest.param([[7, 1, 0, 300, 0, 9, -1], *CELL], id="a soma without neurites elsewhere"),
        pytest.param(changed(CELL, PARENT, {6: -1, 5: 6, 1: 5}), id="soma in mid-file"),
        pytest.param([SOMA, *changed(LOOSE, PARENT, {6: -1, 5: 6})], id="a stem traced inward"),
        pytest.param(changed(CELL, TYPE, {2: 5, 3: 3, 4: 6, 6: 6}), id="fork and end codes"),
    ],
)
def test_the_root_and_the_types_survive(read, rows):
    graph = read(rows)
    names = "n_stems", "n_edges", "reach_max", "axon_total_length", "dendrite_total_length"
    assert features(graph, *names) == [2, 4, np.hypot(22, 5), 20, 36]


def test_links_to_loose_stems_count_as_added_and_obey_max_gap(read):
    assert read([SOMA, *LOOSE]).info["length_added"] == 2 * (10 - 3)
    assert read([SOMA, *LOOSE], max_gap=1).length == 26


def test_an_arbor_typed_as_soma_is_kept(read):
    assert read(changed(CELL, TYPE, dict.fromkeys(range(7), 1))).length == 56
    twigs = [[7, 1, 22, 9, 0, 1, 3], [8, 1, 26, 5, 0, 1, 3]]
    assert read(changed(CELL, TYPE, dict.fromkeys(range(6), 1)) + twigs).length == 64


@pytest.mark.parametrize("cell", [CELL, outline(100) + LOOSE])
def test_two_cells_are_refused_unless_components_is_set(read, cell):
    both = cell + shifted(cell, 500, scale=2)
    with pytest.raises(InputError, match=r"holds 2 cells.*`components: largest`"):
        read(both)
    longest = read(both, components="largest")
    assert [longest.length, *longest.nodes[longest.root]] == pytest.approx([112, 0, 500, 0])
    assert read(both, components="join").length > 600


@pytest.mark.parametrize("radii", [{}, {3: 0}, {2: -1}, {5: np.nan, 6: 0}])
def test_calibre_is_that_of_the_measured_neurites(read, radii):
    rows = changed(CELL, RADIUS, dict.fromkeys(range(2, 7), 0.5) | radii)
    assert features(read(rows), "radius_by_length", "radius_cv", "taper") == [0.5, 0, 0]


@pytest.mark.parametrize("settings", [{}, {"smoothing": 1e-3}, {"prune_spurs": 2}])
def test_each_stem_keeps_its_own_radius_through_edits(read, settings):
    rows = changed(CELL, RADIUS, {2: 2, 3: 2, 4: 2, 5: 0.25, 6: 0.25})
    twig, fragment = [7, 3, 10, 1, 0, 2, 2], [[8, 2, -25, 0, 0, 0.25, -1], [9, 2, -30, 0, 0, 0.25, 8]]
    graph = read([*rows, twig, *fragment], **settings)
    assert features(graph, "axon_radius_by_length", "dendrite_radius_by_length", "taper") == [0.25, 2, 0]


@pytest.mark.parametrize("radii", [[3, -1, -1, -1, -1, -1], [3, 0, 0, 0, 0, 0], [1] * 6, [1, 1, 0, 1, 0, 1]])
def test_placeholders_are_no_radii(read, radii):
    assert read(changed(CELL, RADIUS, dict(enumerate(radii, 1)))).radii is None


def test_an_unmeasured_neurite_has_no_calibre(read):
    graph = read(changed(CELL, RADIUS, {5: -1, 6: -1}))
    assert features(graph, "axon_radius_by_length", "radius_by_length") == [np.nan, (10 + 26 * 0.75) / 36]


def test_5_and_6_are_types_where_they_mark_no_forks_or_tips(read):
    assert read(changed(CELL, TYPE, {5: 6, 6: 6}), neurites=[6]).length == 20
    assert read(changed(CELL, TYPE, {2: 5, 3: 5, 4: 5}), neurites=[5]).length == 36


def test_a_type_that_changes_along_a_branch_leaves_the_topology_alone(read, tmp_path):
    plain, mixed = read(CELL), read(changed(CELL, TYPE, {5: 4}))
    assert measure(mixed) == pytest.approx(measure(plain), nan_ok=True)
    save_graphs(tmp_path / "graphs.npz", {"mixed": mixed})
    write_swc(mixed, tmp_path / "out.swc")
    names = "axon_total_length", "dendrite_total_length", "apical_share", "dendrite_n_tips", "axon_branch_order_max"
    for graph in (mixed, load_graphs(tmp_path / "graphs.npz")["mixed"], read_graph(tmp_path / "out.swc")):
        assert features(graph, *names) == [10, 46, 10 / 46, 2, 0]


def test_a_neurite_that_misses_the_soma_is_rooted_where_it_starts(read):
    axon = read(changed(CELL, TYPE, {5: 3}), neurites=["axon"])
    assert axon.nodes[axon.root].tolist() == [-10, 0]
