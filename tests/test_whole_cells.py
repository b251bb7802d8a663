"""Cohorts in which only some cells have a traced axon."""

import json

import numpy as np
import pandas as pd
import pytest

from morphograph import measure, read_graph
from morphograph.demo.growth import Habit, grow
from morphograph.features import level_without_axon
from morphograph.features.axon import axon_share, load_comparable, without_axon
from morphograph.features.table import gather_features
from morphograph.graph.store import save_levels
from morphograph.io.archives import save_records
from morphograph.io.tables import read_table
from morphograph.stats.axons import partial_axon_columns
from morphograph.study.whole_cells import WholeCells, choose_whole_cells
from running import run, save_config, save_sheet


def write_cell(path, seed, has_axon, size=1.0):
    """Synthetic: four dendrites, and a far longer axon that leaves from the middle of the first stem."""
    rng, rows = np.random.default_rng(seed), ["1 1 0 0 0 5 -1"]
    for kind, scale, parent in [(3, 3 * size, 1)] * 4 + [(2, 30, 4)] * has_axon:
        last, start = {-1: parent}, np.array(rows[parent - 1].split()[2:5], float)
        for index, (points, above, _) in enumerate(grow(np.zeros(3), rng.normal(size=3), Habit(2, 10, 0.1, 0.6), rng)):
            last[index] = last[above]
            for x, y, z in start + scale * points:
                rows.append(f"{len(rows) + 1} {kind} {x:.3f} {y:.3f} {z:.3f} {rng.uniform(0.5, 1):.2f} {last[index]}")
                last[index] = len(rows)
    path.write_text("\n".join(rows) + "\n")
    return path


def test_a_cell_without_its_axon_is_the_cell_as_if_it_had_not_been_traced(tmp_path):
    whole, untraced = (read_graph(write_cell(tmp_path / "c.swc", 0, has_axon)) for has_axon in (True, False))
    assert axon_share(whole) == pytest.approx(1 - untraced.length / whole.length) and axon_share(untraced) == 0
    assert measure(without_axon(whole), "extended") == pytest.approx(measure(untraced, "extended"), nan_ok=True)


def test_dendrites_that_only_the_axon_joined_stay_one_graph_with_a_root(tmp_path):
    rows = ["1 1 0 0 0 5 -1", "2 2 10 0 0 1 1", "3 3 10 20 0 1 2", "4 2 40 0 0 1 2", "5 3 40 30 0 1 4"]
    (tmp_path / "c.swc").write_text("\n".join(rows))
    cut = without_axon(read_graph(tmp_path / "c.swc"))
    assert cut.cycles == 0 and cut.nodes[cut.root].tolist() == [10, 0] and set(cut.step_types) == {3}


def test_a_stray_point_of_another_type_makes_no_dendrite(tmp_path):
    for kind, share in ((0, 1), (3, 0.999)):
        (tmp_path / "c.swc").write_text(f"1 2 0 0 0 1 -1\n2 2 999 0 0 1 1\n3 {kind} 999 1 0 1 2\n")
        assert axon_share(read_graph(tmp_path / "c.swc")) == pytest.approx(share)


@pytest.mark.parametrize(("last", "is_partial"), [(0.5, False), (0.01, True), (np.nan, True)])
def test_features_of_an_axon_that_many_lack_are_set_apart(last, is_partial):
    shares = np.array([0.6] * 8 + [last] * 2)
    values, names = np.column_stack([np.ones(10), shares, 9 * shares]), np.array(["size", "axon_share", "axon_size"])
    assert partial_axon_columns(values, names).tolist() == [False, is_partial, is_partial]
    assert partial_axon_columns(values[:, ::2], names[::2]).tolist() == [False, np.isnan(last)]


def choice_for(**counts):
    shares = {"both": 0.6, "stub": 0.01, "none": 0, "axon": 1, "untyped": None}
    return choose_whole_cells({f"{kind}{k}": shares[kind] for kind, count in counts.items() for k in range(count)})


@pytest.mark.parametrize("counts", [{"both": 9}, {"stub": 9}, {"axon": 9}, {"none": 9, "untyped": 3}, {"untyped": 9}])
def test_cells_that_are_alike_are_taken_as_they_are(counts):
    assert choice_for(**counts) == WholeCells()


@pytest.mark.parametrize(
    ("counts", "is_cut", "left_out", "words"),
    [
        ({"both": 20, "none": 77}, True, "", "only 20 of 97 cells"),
        ({"both": 1, "none": 378}, True, "", "only 1 of 379"),
        ({"both": 20, "stub": 77}, True, "", "only 20 of 97"),
        ({"both": 19, "none": 1}, True, "", "only 19 of 20"),
        ({"both": 377, "none": 2}, False, "none0 none1", "377 of 379"),
        ({"both": 30, "axon": 1}, False, "axon0", "axon0"),
        ({"both": 5, "none": 5, "axon": 1}, True, "axon0", "only an axon"),
        ({"both": 1, "axon": 30}, False, "both0", "30 of 31 cells are only an axon"),
        ({"none": 5, "axon": 5}, False, "", "the one kind with the other"),
        ({"both": 5, "untyped": 5}, False, "", "no neurite types"),
    ],
)
def test_cells_that_are_not_alike(counts, is_cut, left_out, words):
    choice = choice_for(**counts)
    assert (choice.without_axon, " ".join(choice.left_out)) == (is_cut, left_out) and words in choice.sentence


def test_rows_are_chosen_at_every_level(tmp_path):
    whole = {"a": {"size": 9, "axon_size": 7}, "b": {"size": 3}, "c": {"size": 5, "axon_size": 5}}
    save_records(tmp_path / "b.npz", {"0.5": whole, level_without_axon("0.5"): {"a": {"size": 2}}})
    table = gather_features([tmp_path / "b.npz"], "0.5", "abc", without_axon=True, left_out=["c"])
    assert table.fillna(0).to_dict("list") == {"size": [2, 3, 0], "axon_size": [7, 0, 5]}
    assert gather_features([tmp_path / "b.npz"], "0.5", "abc")["size"].tolist() == [9, 3, 5]


def test_points_are_sampled_from_the_same_whole_cells(tmp_path):
    whole, untraced = (read_graph(write_cell(tmp_path / "c.swc", 0, has_axon)) for has_axon in (True, False))
    both = {"a": whole, "b": untraced}
    save_levels(tmp_path / "g.npz", {"full": both, "0.5": both, level_without_axon("0.5"): {"a": untraced}})
    for level in ("full", "0.5"):
        graphs = load_comparable([tmp_path / "g.npz"], level, {"a", "b"}, cut_axons=True)
        assert [graph.length for graph in graphs.values()] == pytest.approx([untraced.length] * 2)


def write_cohort(folder, has_axon):
    """The second group's dendrites are 30% longer, and the first group has most of the traced axons."""
    rows = [{"sample": f"c{k:02}", "path": f"{k}.swc", "group": "ab"[k // 12]} for k in range(24)]
    for k, row in enumerate(rows):
        write_cell(folder / row["path"], k, k in has_axon, size=1.3 if row["group"] == "b" else 1)
    save_sheet(folder, rows)
    return rows


def test_the_workflow_recovers_the_difference_in_dendrites(tmp_path):
    rows = write_cohort(tmp_path, has_axon=[*range(5), 23])
    dataset = {"kind": "swc", "samples": "samples.tsv", "feature_sets": ["extended"], "analyses": ["compare"]}
    save_config(tmp_path, {"d": dataset | {"sholl_step": 10}})
    assert "only 6 of 24 cells" in " ".join(run(tmp_path, "--cores", "1").split())
    results = tmp_path / "results/d"
    assert json.loads((results / "whole_cells.json").read_text())["without_axon"]

    features = read_table(results / "features/full/extended.tsv").set_index("sample")
    dendrites = [read_graph(tmp_path / row["path"], neurites=["dendrite"]) for row in rows]
    expected = pd.DataFrame([measure(graph, "extended") for graph in dendrites])
    assert features[expected.columns].to_numpy() == pytest.approx(expected.to_numpy(), nan_ok=True)
    assert features[["axon_total_length", "axon_sholl_peak"]].count().tolist() == [6, 6]

    found = read_table(results / "differences.tsv").set_index("feature").query("q < 0.05")
    assert (found.loc[["total_length", "sholl_area"], "estimate"] > 0).all()
    assert not {"n_tips", "n_edges", "n_stems", "sholl_peak"} & set(found.index)

    assert read_table(results / "correlations/full/extended.tsv").filter(like="axon_").columns.empty

    curves = read_table(results / "sholl.tsv").set_index(["neurite", "sample", "radius"])["crossings"]
    assert curves["all"].equals(curves["dendrite"])
    assert curves["all"].groupby("sample").max().tolist() == features["sholl_peak"].tolist()
    assert read_table(results / "sholl_tests.tsv").set_index("neurite").loc["all", "p"] < 0.05


@pytest.mark.folders
def test_reduced_levels_are_those_of_a_cohort_without_axons_whatever_the_batches(tmp_path):
    write_cohort(tmp_path, has_axon=[*range(5), 23])
    dataset = {"kind": "swc", "samples": "samples.tsv", "feature_sets": ["invariant"], "analyses": []}
    dataset |= {"reduce": {"resolutions": [0.5]}}
    save_config(tmp_path, {"mixed": dataset, "dendrites": dataset | {"neurites": ["dendrite"]}}, batch_size=16)
    run(tmp_path, "--cores", "1")
    for level in ("full", "trimmed", "0.5"):
        tables = [
            read_table(tmp_path / f"results/{name}/features/{level}/invariant.tsv") for name in ("mixed", "dendrites")
        ]
        pd.testing.assert_frame_equal(*tables)
