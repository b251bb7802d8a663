"""The graph track against the tools that users have now, on one core."""

import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw
from scipy.spatial.distance import cdist, squareform

import reference
from builders import polylines
from morphograph import ShapeGraph, measure, read_graph, reduce_graph
from morphograph.arrays import Array
from morphograph.graph.export import write_graphml
from morphograph.io.tables import read_table
from morphograph.stats.cohort import make_cohort
from planning import design_of
from timing import DATA, compare, each, files, report_python, seconds

NEUROM = [
    *(
        "section_lengths",
        "section_tortuosity",
        "section_branch_orders",
        "section_path_distances",
        "section_radial_distances",
    ),
    *("local_bifurcation_angles", "remote_bifurcation_angles", "partition_asymmetry", "sholl_frequency"),
]


def literal_features(graph: ShapeGraph) -> list[Any]:
    import porespy

    image = Image.new("1", (700, 700))
    pixels = (graph.points - graph.points.min(axis=0)) * 699 / np.ptp(graph.points, axis=0).max()
    for line in np.split(pixels, graph.offsets[1:-1]):
        ImageDraw.Draw(image).line(line.ravel().tolist(), 1)
    boxes = porespy.metrics.boxcount(np.asarray(image))
    return [
        reference.network_features(graph),
        reference.direction_features(graph),
        reference.bending_energy(graph),
        boxes,
    ]


def features() -> None:
    for cohort, stride in (("streets_100", 7), ("astrocyte_graphs", 100)):
        # Read twice, since a graph caches what is measured on it.
        ours, theirs = ([read_graph(path) for path in files(cohort, stride)] for _ in range(2))
        compare(
            f"19 features, {cohort}, against NetworkX and PoreSpy", each(measure, ours), each(literal_features, theirs)
        )


def neurons() -> None:
    import morphio
    import neurom

    morphio.set_maximum_warnings(0)

    def morphometrics(path: Path) -> list[Any]:
        cell = neurom.load_morphology(path)
        return [neurom.get(name, cell) for name in NEUROM]

    paths = files("markram_rat_cortex", 30)
    peer = each(morphometrics, paths)
    for name in ("invariant", "extended"):
        compare(
            f"Read and {name}, Markram, against NeuroM",
            each(lambda path, name=name: measure(read_graph(path), name), paths),
            peer,
        )


def readers() -> None:
    import osmnx
    import skan
    import tifffile
    from skimage.morphology import skeletonize

    def summarize(path: Path) -> Any:
        return skan.summarize(skan.Skeleton(skeletonize(tifffile.imread(path) > 0)), separator="_")

    masks, streets = files("retina_hrf", 4), files("streets_100", 3)
    compare("HRF file to graph, against skeletonize and skan", each(read_graph, masks), each(summarize, masks))
    report_python("One HRF mask in a new process", f"m.read_graph({str(masks[0])!r})")
    compare("GraphML, against osmnx.load_graphml", each(read_graph, streets), each(osmnx.load_graphml, streets))


def town(side: int) -> ShapeGraph:
    """A synthetic jittered grid of streets."""
    at = 100 * (np.moveaxis(np.indices((side, side)), 0, -1) + np.random.default_rng(0).normal(0, 0.2, (side, side, 2)))
    return polylines(*at, *at.transpose(1, 0, 2))


def city() -> None:
    from morphograph.features import invariant, spectrum

    with tempfile.TemporaryDirectory() as folder:
        write_graphml(town(225), path := f"{folder}/city.graphml")
        report_python("Read and extended, 50,000 nodes", f"m.measure(m.read_graph({path!r}), 'extended')")
    graph = read_graph(DATA / "street_formats/files/belgrade.geojson")
    exact = pd.Series(measure(graph))
    with patch.object(invariant, "EXACT_NODES", 100), patch.object(spectrum, "EXACT_NODES", 100):
        error = (pd.Series(measure(graph)) / exact - 1).abs()
    print(f"Relative error of the estimates, {graph.n_nodes} nodes:", error[error > 0].map("{:.1e}".format).to_dict())


def scipy_chamfers(curves: Array, worst: bool = False) -> Array:
    rows = []
    for index, curve in enumerate(curves[:-1]):
        distances = cdist(curve, np.concatenate(curves[index + 1 :])).reshape(len(curve), -1, len(curve))
        rows.append(distances.min(axis=0).mean(axis=1) + distances.min(axis=2).mean(axis=0))
    return np.concatenate(rows)


def fdasrsf_align(target: Array, q: Array, warped: Array) -> None:
    from fdasrsf.curve_functions import optimum_reparam_curve

    time = np.linspace(0, 1, len(q))
    warp = np.interp(time, optimum_reparam_curve(target.T.copy(), q.T.copy()), time)
    warped += (
        np.column_stack([np.interp(warp, time, axis) for axis in q.T])
        * np.sqrt(np.abs(np.gradient(warp, time)))[:, None]
    )


def plain_reduction(graph: ShapeGraph) -> None:
    def nearest(curves: Array) -> Array:
        return (squareform(scipy_chamfers(curves)) + np.diag([np.inf] * len(curves))).min(axis=1)

    with (
        patch("morphograph.reduction.distances.all_chamfers", scipy_chamfers),
        patch("morphograph.reduction.trim.nearest_chamfers", nearest),
        patch(
            "morphograph.reduction.trim.near_pairs", lambda curves, _: np.column_stack(np.triu_indices(len(curves), 1))
        ),
        patch("morphograph.reduction.trim.chamfers", lambda curves, _: scipy_chamfers(curves)),
        patch("morphograph.reduction.elastic.align", fdasrsf_align),
    ):
        reduce_graph(graph)


def reduction() -> None:
    import fdasrsf  # noqa: F401 (imported before the clock starts)

    for cohort, stride in (("retina_hrf", 25), ("markram_rat_cortex", 100)):
        graphs = [read_graph(path) for path in files(cohort, stride)]
        ours = each(reduce_graph, [graphs[0], *graphs])
        compare(
            f"Reduction, {cohort}, against cdist and fdasrsf",
            ours,
            np.mean([seconds(plain_reduction, graph) for graph in graphs]),
        )
    report_python("Reduction of 5,100 edges", "from bench_graphs import town\nm.reduce_graph(town(51))")


def grid() -> None:
    from sklearn.model_selection import cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    from morphograph.learning.grid import paper_grid
    from morphograph.learning.splits import paper_folds

    for name in ("retina_hrf", "markram_rat_cortex"):
        sheet = read_table(DATA / name / "samples.tsv")
        table = pd.DataFrame(
            [
                {"sample": row.sample, **measure(read_graph(DATA / name / row.path), "summary37")}
                for row in sheet.itertuples()
            ]
        )
        cohort, found, same = make_cohort(design_of(sheet[["group"]]), table.drop(columns="sample")), [], []

        def point(row: Any, cohort: Any = cohort, same: list[bool] = same) -> None:
            model = make_pipeline(StandardScaler(), SVC(C=row.C, gamma=row.gamma))
            predicted = cross_val_predict(model, cohort.values, cohort.groups, cv=paper_folds(cohort, 0))
            same.append((predicted == cohort.groups).mean() == row.accuracy)

        ours = seconds(lambda cohort=cohort, found=found: found.append(paper_grid(cohort, 0)))
        peer = 4500 * each(point, found[0].sample(90, random_state=0).itertuples())
        compare(f"Paper's grid, {name}, against SVC per point (same accuracy at {sum(same)} of 90)", ours, peer)


def gromov() -> None:
    import ot

    from morphograph.features.clouds import metric_space
    from morphograph.stats.gromov import distance_part

    spaces = np.array([metric_space(read_graph(path), 100, "euclidean") for path in files("streets_100", 8)])
    weights, starts = (
        np.full(100, 0.01),
        [None, *(np.random.default_rng(seed).permutation(np.eye(100)) / 100 for seed in (0, 1))],
    )

    def plain() -> list[float]:
        pairs = zip(*np.triu_indices(len(spaces), 1), strict=True)
        return [
            min(ot.gromov.gromov_wasserstein2(spaces[i], spaces[j], weights, weights, G0=start) for start in starts)
            for i, j in pairs
        ]

    compare(
        "Gromov-Wasserstein, 78 pairs, against a POT loop", seconds(distance_part, spaces, 0, 1, 3, 0), seconds(plain)
    )
