"""The Python interface: what it takes, the cohort's rules, wrong arguments, graphs from memory and plots."""

import os
import pickle
import shutil
import subprocess
import sys
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely
from matplotlib.figure import Figure
from PIL import Image

import morphograph as mg
from builders import random_graph
from morphograph.errors import log
from morphograph.graph.drawing import NEURITES
from morphograph.interface import working
from morphograph.interface.notices import collected_notices

pytestmark = pytest.mark.xdist_group("synthetic")
FORK_POINTS, FORK_EDGES = [[0, 0], [0, 5], [3, 9], [-3, 9]], [[0, 1], [1, 2], [1, 3]]


@pytest.fixture(scope="module")
def sheet():
    return mg.synthetic_cohort("swc")[::2].reset_index(drop=True)


@pytest.fixture(scope="module")
def table(sheet):
    return mg.measure_all(sheet, "invariant")


def fork(**options):
    return mg.ShapeGraph.from_arrays(FORK_POINTS, FORK_EDGES, **options)


def test_every_way_to_name_samples_gives_the_same_rows(sheet, table, tmp_path):
    few = sheet[:3]
    for path in few["path"]:
        shutil.copy(path, tmp_path)
    few.assign(path=few["sample"] + ".swc").to_csv(tmp_path / "samples.csv", index=False)
    graphs = {name: mg.read_graph(path) for name, path in zip(few["sample"], few["path"], strict=True)}
    ways = [tmp_path, f"{tmp_path}/*.swc", tmp_path / "samples.csv", few["path"], iter(few["path"]), graphs]
    for sources in [*ways, few.set_index("sample")]:
        pd.testing.assert_frame_equal(mg.measure_all(sources, "invariant"), table[:3])
    assert mg.measure_all(few["path"][::-1], "invariant")["sample"].tolist() == few["sample"].tolist()[::-1]
    assert table.iloc[0, 1:].to_dict() == pytest.approx(mg.measure(few["path"][0]), rel=1e-9)


def test_folders_give_groups_and_a_sheet_gives_voxel_sizes(sheet, tmp_path):
    for group in ("sham", "lesion"):
        (tmp_path / group).mkdir()
        for number in range(2):
            shutil.copy(sheet["path"][number], tmp_path / group / f"{group}{number}.swc")
    found = mg.sample_sheet(tmp_path)
    assert found["group"].tolist() == ["lesion", "lesion", "sham", "sham"]
    lengths = mg.measure_all(found.assign(voxel_size=["2 x 2 x 2", "3 x 3 x 3", "", ""]))["total_length"].to_numpy()
    assert lengths[:2] / lengths[2:] == pytest.approx([2, 3])


def test_a_bad_file_is_left_out_and_named_but_many_stop_the_call(sheet, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.swc").write_text("no trace")
    with pytest.warns(UserWarning, match="Excluded a") as caught:
        table = mg.measure_all([*sheet["path"][:3], tmp_path / "a.swc"], "invariant")
    assert caught[0].filename == __file__ and len(table) == 3
    assert mg.quality(table).iloc[0][["sample", "status"]].tolist() == ["a", "excluded"]
    with pytest.warns(UserWarning, match="Excluded"), pytest.raises(mg.InputError, match="more than a tenth"):
        mg.measure_all([*sheet["path"][:3], tmp_path / "a.swc", tmp_path / "b.swc"])


def test_graphs_in_memory_must_share_their_dimension_and_unit():
    with pytest.warns(UserWarning, match="Excluded 2: is 2D in a 3D cohort"):
        assert len(mg.measure_all([random_graph(0, 3), random_graph(1, 3), random_graph(2)], "invariant")) == 2
    with pytest.raises(mg.InputError, match="a cohort needs one unit"):
        mg.measure_all([fork(unit="um"), fork(unit="mm")])


def test_where_some_cells_lack_an_axon_all_are_measured_without():
    points, edges = [*FORK_POINTS, [0, -40]], [*FORK_EDGES, [0, 4]]
    cells = {"with": mg.ShapeGraph.from_arrays(points, edges, types=[3, 3, 3, 2], root=0)}
    cells["without"] = fork(types=[3, 3, 3], root=0)
    with pytest.warns(UserWarning, match="axon was traced in only 1 of 2"):
        table = mg.measure_all(cells)
    assert table["total_length"].tolist() == [15, 15] and table["axon_total_length"][0] == 40
    with pytest.warns(UserWarning, match="axon was traced"):
        assert mg.gromov_wasserstein(cells, points=30).loc["with", "without"] < 0.3


def test_copies_count_once_even_in_one_column_of_counts(sheet, table):
    doubled = pd.concat([sheet, sheet[:4].assign(sample=list("wxyz"))])
    with pytest.warns(UserWarning, match="Exact copies"):
        counts = mg.measure_all(doubled, "invariant")[["sample", "n_edges"]]
    pd.testing.assert_frame_equal(mg.effects(counts, doubled), mg.effects(table[["sample", "n_edges"]], sheet))


def test_the_objects_of_one_image_are_one_subject(tmp_path):
    for number in range(6):
        pixels = np.zeros((60, 80), np.uint8)
        for row in range(3):
            pixels[10 + 15 * row : 13 + 15 * row, 5 : 25 + 7 * number + 2 * row] = 255
        Image.fromarray(pixels).save(tmp_path / f"field{number}.png")
    table = mg.measure_all(tmp_path, objects="each")[["sample", "total_length"]]
    sheet = pd.DataFrame({"sample": [f"field{number}" for number in range(6)], "group": list("aaabbb")})
    found = mg.effects(table, sheet).iloc[0]
    assert len(table) == 18 and (found["n_a"], found["n_b"]) == (3, 3) and found["estimate"] == pytest.approx(21)
    assert mg.effects(table.assign(group=np.repeat(list("ab"), 9)))["n_a"].item() == 3


def test_numbers_that_describe_a_sample_are_no_features(sheet, table):
    dosed = sheet.assign(score=np.arange(len(sheet)) // 6)
    merged = table.merge(dosed[["sample", "score"]]).assign(age=np.arange(len(sheet))).reset_index()
    with pytest.warns(match="not analysed as features: index, score, age"), pytest.warns(match="no longer remembers"):
        assert set(mg.effects(merged, dosed, permutations=19)["feature"]) == set(table.columns[1:])


def test_a_result_is_a_dataframe_that_shows_and_keeps_its_further_tables(sheet, table):
    found = mg.classify(table, sheet, models="logistic", splits=2)
    hits = found.confusion.query("group == predicted")["count"].sum()
    assert found["accuracy"].item() == pytest.approx(hits / found.confusion["count"].sum())
    assert ".confusion" in repr(found) and ".confusion" in found._repr_html_() and "confusion" in dir(found)
    assert type(found[["accuracy"]]) is pd.DataFrame and "Also" not in repr(found.round(2).head().T)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(found)).held_out, found.held_out)


def test_a_matrix_is_clustered_in_any_order():
    names, places = list("fbdace"), np.array([0, 1, 2, 50, 51, 52])
    found = mg.cluster(pd.DataFrame(abs(places[:, None] - places), names, names), clusters=2, starts=1)
    assert (
        found["sample"].tolist() == names and found.groupby("cluster_direct")["sample"].sum().isin(["fbd", "ace"]).all()
    )


def test_profiles_are_of_the_log_jacobians_in_each_parcel():
    brains = mg.synthetic_cohort("warp", per_group=3)
    for warp in brains["path"][:2]:  # the second finds the parcels cut
        profiles = mg.parcel_profiles(warp, metric="kl", **brains.attrs)
        logs = mg.log_jacobian(warp).get_fdata()[profiles.labels.get_fdata() == 7]
        assert profiles.loc[7].tolist() == pytest.approx([logs.mean(), logs.var()], rel=1e-4)
    with pytest.raises(mg.InputError, match="the same `metric`"):
        mg.weighted_degree(profiles, "median_iqr")
    assert mg.weighted_degree(profiles).tolist() == mg.weighted_degree(profiles.to_numpy(), "kl").tolist()
    with pytest.raises(mg.InputError, match="seem to be swapped"):
        mg.parcel_profiles(brains.attrs["labels"], warp)
    with pytest.raises(mg.InputError, match="is a warp, not a mask"):
        mg.measure_all(brains)


def test_long_work_goes_to_other_processes_in_order_and_shows_a_bar(monkeypatch, capsys):
    for name in ("QUIET", "TRIAL", "PROCESS_START"):
        monkeypatch.setattr(working, name, 0)

    def work(number):
        from morphograph.errors import log

        log.warning("saw %d", number)
        return number, os.getpid()

    with collected_notices() as notices:
        numbers, processes = zip(*working.mapped(work, range(6), 2, "Counting"), strict=True)
    assert numbers == tuple(range(6)) and processes[0] == os.getpid() != processes[-1]
    assert notices == [f"saw {number}" for number in numbers] and not log.handlers
    assert "Counting" in capsys.readouterr().err


def test_the_time_left_is_estimated_without_the_step_that_compiled(monkeypatch):
    clock, said = iter([0, 50, 51, 52, 53]), []
    monkeypatch.setattr(working, "time", SimpleNamespace(monotonic=clock.__next__))
    bar = SimpleNamespace(update=lambda: None, set_postfix_str=lambda text, refresh: said.append(text))
    progress = working.Progress(bar, 12)
    for _ in range(4):
        progress.update()
    assert said == ["about 00:08 left"]


def test_curves_and_branches_state_their_unit(sheet):
    for function in (mg.sholl_curves, mg.branch_table):
        assert set(function(sheet[:2], unit="micron")["length_unit"]) == {"um"}
        assert set(function([fork()])["length_unit"]) == {"unnamed"}


def test_rows_without_a_partner_are_named_but_not_those_that_the_call_left_out(sheet, table, tmp_path):
    sheet[["sample"]][2:].assign(lab="x").to_csv(labs := tmp_path / "labs.csv", index=False)
    renamed = sheet[1:].replace({"group": {"polar": "has no axon"}})
    with pytest.warns(UserWarning) as caught:
        mg.distances(table, renamed, groups=["stellate", "tortuous"], metadata={"table": labs}, permutations=19)
    assert [str(warning.message) for warning in caught] == [
        "`sheet` has no row for 1 sample of the table, which the analysis leaves out: stellate_01.",
        "labs.csv has no row for 1 id of the sheet: stellate_03.",
    ]


def test_short_work_is_silent(sheet, capsys, monkeypatch):
    monkeypatch.setattr(working, "QUIET", 1e6)
    mg.measure_all(sheet[:2], "invariant")
    assert capsys.readouterr() == ("", "")


WRONG = {
    "use measure_all": lambda table, sheet: mg.measure(["a.swc"]),
    "from_networkx": lambda table, sheet: mg.measure(nx.path_graph(3)),
    "cannot be opened": lambda table, sheet: mg.measure("nowhere.swc"),
    "the name of one set": lambda table, sheet: mg.measure(fork(), ["invariant"]),
    "must be a path, not None": lambda table, sheet: mg.read_graph(None),
    "is a folder": lambda table, sheet: mg.read_graph("."),
    "applies to kind mask": lambda table, sheet: mg.read_graph(sheet["path"][0], closing=2),
    r"must be \(lat, lon\)": lambda table, sheet: mg.read_graph("a.osm", centre=5, tile_size=100),
    "a ShapeGraph or the path": lambda table, sheet: mg.reduce_graph(None),
    "resolutions": lambda table, sheet: mg.reduce_graph(fork(), 80),
    "a dict of graphs": lambda table, sheet: mg.save_graphs("a.npz", [fork()]),
    "comes first": lambda table, sheet: mg.save_graphs({"a": fork()}, "a.npz"),
    "cannot be stored": lambda table, sheet: mg.save_graphs("a.npz", {"a": fork().noting(at=np.ones(2))}),
    "must be a path, not int": lambda table, sheet: mg.load_graphs(3),
    "with parcel_profiles": lambda table, sheet: mg.weighted_degree("warp.nii.gz"),
    "`threads` must be": lambda table, sheet: mg.weighted_degree(np.eye(3), threads="all"),
    "one number here": lambda table, sheet: mg.weighted_degree(np.eye(3), top_percent=[5, 10]),
    "from_arrays instead": lambda table, sheet: mg.ShapeGraph(FORK_POINTS, FORK_EDGES, FORK_POINTS, [0, 4]),
    "the name of a column": lambda table, sheet: mg.effects(table, sheet, group=sheet["group"]),
    "the sheet second": lambda table, sheet: mg.effects(sheet, table.merge(sheet)),
    "seem to be swapped": lambda table, sheet: mg.quality(sheet, table),
    "`sheet` seem to be swapped": lambda table, sheet: mg.effects(sheet.assign(dose=range(18)), table),
    "with sample_sheet": lambda table, sheet: mg.effects(table, "."),
    'features={"primary"': lambda table, sheet: mg.effects(table, sheet, primary=["n_edges"]),
    "has only 'polar'. Name two or more": lambda table, sheet: mg.effects(table, sheet, groups="polar"),
    "in Python, of `quality`": lambda table, sheet: mg.effects(table, sheet, covariates=["point_spacing"]),
    "is empty": lambda table, sheet: mg.measure_all([]),
    "fits none": lambda table, sheet: mg.measure_all("nowhere/*.swc"),
    "there is no file": lambda table, sheet: mg.measure_all(["nowhere.swc"]),
    "more than once": lambda table, sheet: mg.measure_all([sheet["path"][0]] * 2),
    "both paths and graphs": lambda table, sheet: mg.measure_all([fork(), "a.swc"]),
    "read already": lambda table, sheet: mg.measure_all([fork()], unit="um"),
    "no column 'path'": lambda table, sheet: mg.measure_all(table),
    "Did you mean 'extended'": lambda table, sheet: mg.measure_all(sheet, "extend"),
    "Did you mean 'voxel_size'": lambda table, sheet: mg.measure_all(sheet, voxelsize=[1, 1, 1]),
    "of kind mask, not swc": lambda table, sheet: mg.measure_all(sheet, "boxcount"),
    "`cores` must be": lambda table, sheet: mg.measure_all(sheet, cores=0),
    "Did you mean 'permutations'": lambda table, sheet: mg.effects(table, sheet, permutation=99),
    "a set has no first": lambda table, sheet: mg.effects(table, sheet, groups={"polar", "stellate"}),
    "select those columns": lambda table, sheet: mg.effects(table, sheet, features=["n_edges"]),
    "or the path of a sheet": lambda table, sheet: mg.effects(table, list(sheet["group"])),
    "has no rows": lambda table, sheet: mg.effects(table[:0], sheet),
    "nothing to estimate": lambda table, sheet: mg.distances(table),
    "use effects": lambda table, sheet: mg.distances(table, sheet.assign(age=range(18)), predictor="age"),
    "5 samples or more": lambda table, sheet: mg.cluster(table[:4]),
    "fewer than the 18": lambda table, sheet: mg.cluster(table, clusters=18),
    "symmetric": lambda table, sheet: mg.cluster(pd.DataFrame(np.tri(6))),
    "two groups with two subjects": lambda table, sheet: mg.classify(table),
    "reads curves": lambda table, sheet: mg.classify(table, sheet, models="svarm"),
    "does not remember": lambda table, sheet: mg.quality(table.merge(sheet)),
    "Did you mean 'geodesic'": lambda table, sheet: mg.gromov_wasserstein(sheet, metric="geodesics"),
    "the limit is 3,000": lambda table, sheet: mg.gromov_wasserstein([fork()] * 3001),
    "not an edge metric": lambda table, sheet: mg.parcel_profiles("w.nii.gz", "l.nii.gz", "cosine"),
    "`labels` must be a path": lambda table, sheet: mg.parcel_profiles("w.nii.gz", np.ones((3, 3, 3))),
    "Did you mean 'network'": lambda table, sheet: mg.synthetic_cohort("networks"),
    "names point 4": lambda table, sheet: mg.ShapeGraph.from_arrays(FORK_POINTS, np.add(FORK_EDGES, 1)),
    "2 or 3 coordinates": lambda table, sheet: mg.ShapeGraph.from_arrays(np.transpose(FORK_POINTS), FORK_EDGES),
    "one for each edge": lambda table, sheet: fork(types=[3, 3, 3, 3]),
    "no coordinates": lambda table, sheet: mg.ShapeGraph.from_networkx(nx.path_graph(3)),
    "a NetworkX graph": lambda table, sheet: mg.ShapeGraph.from_networkx("a.graphml"),
    "one set of Matplotlib axes": lambda table, sheet: fork().plot(Figure()),
    "has no plane 'xz'": lambda table, sheet: fork().plot(plane="xz"),
    "properties of Matplotlib's lines": lambda table, sheet: fork().plot(colour="red"),
}


@pytest.mark.parametrize("message", WRONG)
def test_a_wrong_argument_is_explained(message, table, sheet):
    with pytest.raises(mg.InputError, match=message):
        WRONG[message](table, sheet)


@pytest.mark.parametrize("dim", [2, 3])
def test_a_graph_survives_networkx(dim):
    graph = random_graph(1, dim, extra=4).noting(unit="um")
    back = mg.ShapeGraph.from_networkx(graph.to_networkx())
    assert back.info["unit"] == "um" and mg.measure(back) == pytest.approx(mg.measure(graph), nan_ok=True)
    assert mg.ShapeGraph.from_networkx(fork(root=0).to_networkx()).root >= 0


def test_a_street_graph_is_measured_in_metres_with_two_way_streets_once():
    streets = nx.MultiDiGraph(crs="epsg:4326")
    streets.add_nodes_from([(11, {"x": 10.0, "y": 0.0}), (12, {"x": 10.001, "y": 0.001})])
    corner = shapely.LineString([(10, 0), (10.001, 0), (10.001, 0.001)])
    streets.add_edges_from([(11, 12, {"geometry": corner, "osmid": [1, 2]}), (12, 11, {"geometry": corner.reverse()})])
    # A thousandth of a degree at the equator, along it and across it.
    assert mg.ShapeGraph.from_networkx(streets).length == pytest.approx(111.319 + 110.574, abs=0.01)


def test_length_that_is_lost_with_smaller_pieces_is_announced(recwarn):
    points, edges = [*FORK_POINTS, [20, 0], [20, 5]], [*FORK_EDGES, [4, 5]]
    network = nx.Graph((tuple(points[a]), tuple(points[b])) for a, b in edges)
    mg.ShapeGraph.from_networkx(network, components="join")
    mg.ShapeGraph.from_arrays(points, edges)
    assert not recwarn
    with pytest.warns(UserWarning, match="2 pieces, and 25% of its length is left out") as caught:
        mg.ShapeGraph.from_networkx(network)
        mg.ShapeGraph.from_arrays(points, edges, max_gap=1)
    assert [warning.filename for warning in caught] == [__file__] * 2


def test_nodes_may_be_placed_by_pos():
    graph = nx.Graph([("a", "b")])
    nx.set_node_attributes(graph, {"a": np.zeros(3), "b": np.array([1.0, 2, 2])}, "pos")
    assert mg.ShapeGraph.from_networkx(graph).length == 3


def test_arrays_give_what_the_same_swc_gives(read):
    rows = np.array([[1, 3, 0, 0, 0, 2, -1], [2, 3, 0, 5, 1, 1, 1], [3, 4, 3, 9, 2, 0.5, 2], [4, 3, -3, 9, 0, 0.7, 2]])
    edges = np.column_stack([rows[1:, 6], rows[1:, 0]]) - 1
    both_ways, types = np.vstack([edges, edges[:, ::-1]]), np.tile(rows[1:, 1], 2)
    graph = mg.ShapeGraph.from_arrays(rows[:, 2:5], both_ways, radii=rows[:, 5], types=types, root=0)
    assert mg.measure(graph, "extended") == pytest.approx(mg.measure(read(rows), "extended"), nan_ok=True)


@pytest.mark.parametrize("projection", [None, "3d"])
def test_a_plot_draws_each_neurite_once_in_its_colour(projection):
    points = [[0, 0, 0], [0, 5, 0], [3, 9, 0], [0, -7, 0], [0, -9, 0], [1, 0, 0], [1, 0, 2]]
    edges = [[0, 1], [1, 2], [0, 3], [3, 4], [0, 5], [5, 6]]
    cell = mg.ShapeGraph.from_arrays(points, edges, types=[4, 4, 3, 2, 3, 3], root=0)
    ax = cell.plot(Figure().add_subplot(projection=projection))
    drawn = {line.get_color(): np.array(line.get_data_3d() if projection else line.get_data()) for line in ax.lines}
    lengths = [np.nansum(np.linalg.norm(np.diff(drawn[neurite.colour]), axis=0)) for neurite in NEURITES[1:]]
    assert lengths == pytest.approx([2, 10 if projection else 8, 10]) and not drawn["black"].any()
    assert [text.get_text() for text in ax.get_legend().texts] == ["axon", "dendrite", "apical"]


def test_plotting_leaves_the_settings_of_matplotlib_alone():
    code = (
        "import matplotlib as mpl, morphograph as mg; mpl.use('agg'); before = dict(mpl.rcParams);"
        "import morphograph.interface.plotting, morphograph.interface.describing; assert dict(mpl.rcParams) == before"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
