"""The graph track against the tools that users have now, on one core."""

import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw
from scipy.cluster.hierarchy import linkage
from scipy.linalg import inv
from scipy.spatial.distance import cdist, squareform

import reference
from builders import polylines
from morphograph import ShapeGraph, measure, read_graph, reduce_graph
from morphograph.arrays import Array
from morphograph.config.catalogue import REDUCTION_METHODS
from morphograph.config.settings import GromovWasserstein, Reduce
from morphograph.features.clouds import metric_space
from morphograph.graph.export import write_graphml
from morphograph.io.tables import read_table
from morphograph.reduction.cycle import cycle_with
from morphograph.reduction.distances import edge_distances
from morphograph.stats.cohort import make_cohort
from morphograph.stats.dendrogram import cut
from planning import design_of
from timing import DATA, compare, cpu_each, cpu_seconds, files, report_python

# Descriptors of `extended`, each as a summary of one of NeuroM's features.
NEUROM: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "total_length": ("total_length", np.sum),
    "total_surface": ("total_area", np.sum),
    "total_volume": ("total_volume", np.sum),
    "soma_radius": ("soma_radius", np.mean),
    "n_tips": ("number_of_leaves", np.sum),
    "n_stems": ("number_of_neurites", np.sum),
    "length_p50": ("section_lengths", np.median),
    "tortuosity_mean": ("section_tortuosity", np.mean),
    "branch_order_mean": ("section_branch_orders", np.mean),
    "strahler_max": ("section_strahler_orders", np.max),
    "tip_path_mean": ("terminal_path_lengths", np.mean),
    "fork_angle_remote": ("remote_bifurcation_angles", lambda angles: np.degrees(np.mean(angles))),
}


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
            f"19 features, {cohort}, against NetworkX and PoreSpy",
            cpu_each(measure, ours),
            cpu_each(literal_features, theirs),
        )


def neurons() -> None:
    """From a file to the same descriptors. Ours cannot be had singly, so our time is that of all of `extended`."""
    import morphio
    import neurom

    morphio.set_maximum_warnings(0)
    our_rows, their_rows = [], []

    def ours(path: Path) -> None:
        our_rows.append(measure(read_graph(path), "extended"))

    def theirs(path: Path) -> None:
        cell = neurom.load_morphology(path)
        their_rows.append({name: summary(neurom.get(feature, cell)) for name, (feature, summary) in NEUROM.items()})

    paths = files("markram_rat_cortex", 30)
    title = f"Read and {len(NEUROM)} descriptors, Markram, against NeuroM"
    compare(title, cpu_each(ours, paths), cpu_each(theirs, paths))
    ratios = pd.DataFrame(our_rows)[list(NEUROM)] / pd.DataFrame(their_rows)
    print("  median of our value over NeuroM's:", ratios.median().round(3).to_dict())


def readers() -> None:
    import osmnx

    streets = files("streets_100", 3)
    compare("GraphML, against osmnx.load_graphml", cpu_each(read_graph, streets), cpu_each(osmnx.load_graphml, streets))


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


def all_pairs_clusters(graph: ShapeGraph, clusters: int, settings: Reduce) -> Array:
    return cut(linkage(edge_distances(graph, settings.edge_distance), "average"), clusters)


def dense_resistances(graph: ShapeGraph) -> Array:
    conductance = graph.adjacency(1 / graph.arc_lengths).toarray()
    laplacian = np.diag(conductance.sum(axis=1)) - conductance
    laplacian[0, 0] *= 2
    inverse = inv(laplacian, assume_a="pos")
    return np.maximum(squareform(inverse.diagonal() + inverse.diagonal()[:, None] - 2 * inverse, checks=False), 0)


def dense_reduction(graph: ShapeGraph) -> dict[str, ShapeGraph]:
    """With the distances between all branches, and LAPACK's inverse for the resistances."""
    with (
        patch("morphograph.reduction.hierarchical.step", cycle_with(all_pairs_clusters)),
        patch("morphograph.reduction.cycle.resistances", dense_resistances),
    ):
        return reduce_graph(graph)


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
        dense_reduction(graph)


def reduction() -> None:
    import fdasrsf  # noqa: F401 (imported before the clock starts)

    for cohort, stride in (("retina_hrf", 25), ("markram_rat_cortex", 100)):
        graphs = [read_graph(path) for path in files(cohort, stride)]
        ours = cpu_each(reduce_graph, [graphs[0], *graphs])
        compare(
            f"Reduction, {cohort}, against cdist and fdasrsf",
            ours,
            np.mean([cpu_seconds(plain_reduction, graph) for graph in graphs]),
        )
    mesh = town(51)
    all_pairs_clusters(town(4), 10, Reduce())  # compiles
    compare(
        "Reduction of 5,100 edges, against all pairs and a dense inverse",
        cpu_seconds(reduce_graph, mesh),
        cpu_seconds(dense_reduction, mesh),
    )
    report_python("Reduction of 5,100 edges", "from bench_graphs import town\nm.reduce_graph(town(51))")


def reduction_methods() -> None:
    for path in (files("retina_drive")[0], DATA / "street_formats/files/belgrade.geojson"):
        graph, spent = read_graph(path), {}
        for method in REDUCTION_METHODS:
            reduce_graph(town(6), method=method)
            spent[method] = round(cpu_seconds(reduce_graph, graph, method=method), 2)
        print(f"Seconds to reduce {path.name}, {graph.n_edges:,} edges: {spent}", flush=True)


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

        ours = cpu_seconds(lambda cohort=cohort, found=found: found.append(paper_grid(cohort, 0)))
        peer = 4500 * cpu_each(point, found[0].sample(90, random_state=0).itertuples())
        compare(f"Paper's grid, {name}, against SVC per point (same accuracy at {sum(same)} of 90)", ours, peer)


def gromov() -> None:
    if find_spec("cajal") is None:
        print("CAJAL is not installed (`pip install --no-deps cajal`), so Gromov-Wasserstein was not timed.")
        return
    for cohort, stride in (("streets_100", 4), ("astrocyte_cells", 35), ("microglia_ketamine", 15)):
        graphs = [read_graph(path) for path in files(cohort, stride)]
        for metric in ("euclidean", "geodesic"):
            against_cajal(f"{cohort}, {metric}", np.array([metric_space(graph, 100, metric) for graph in graphs]))


def against_cajal(title: str, spaces: Array) -> None:
    """Seconds a pair, with the default number of starts. CAJAL's distance is half the root of the loss."""
    from cajal.gw_cython import GW_cell, gw_pairwise

    from morphograph.stats.gromov import distance_part

    weights, found = np.full(spaces.shape[1], 1 / spaces.shape[1]), []
    ours = cpu_seconds(lambda: found.append(distance_part(spaces, 0, 1, GromovWasserstein().starts, 0)))
    peer = cpu_seconds(lambda: found.append(2 * gw_pairwise([GW_cell(space, weights) for space in spaces])))
    ratios = found[0] / found[1]
    compare(f"Gromov-Wasserstein, {title}, {len(ratios)} pairs, against CAJAL", ours / len(ratios), peer / len(ratios))
    print(
        f"  our distance over CAJAL's: mean {ratios.mean():.3f}, greatest {ratios.max():.3f}; "
        f"below 0.99 in {(ratios < 0.99).mean():.0%} of the pairs, above 1.01 in {(ratios > 1.01).mean():.0%}"
    )
