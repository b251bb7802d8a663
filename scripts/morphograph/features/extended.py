"""`extended`: the invariant 19, and every further descriptor that the data allow."""

import numpy as np

from morphograph.arrays import norms
from morphograph.features import Features, ratio
from morphograph.features.arbor import arbor_features
from morphograph.features.branches import Branches
from morphograph.features.geometry import angles_between
from morphograph.features.invariant import invariant
from morphograph.features.summary import distribution, mean
from morphograph.graph.shape import ShapeGraph

NEURITES = {"axon": (2,), "dendrite": (3, 4)}
APICAL = 4


def extended(graph: ShapeGraph, bending_scale: float) -> Features:
    branches = Branches(graph, bending_scale)
    features = invariant(graph, bending_scale)
    whole = arbor_features(branches, np.ones(graph.n_edges, bool))
    features |= whole | _junctions(branches)
    del features["length_mean"]  # it is branch_length
    features["hull_size"] = graph.length / features["branch_density"]
    if graph.dim == 2:
        features |= _grid(branches)
    if graph.types is not None:
        features |= _neurites(branches, whole)
    if "area" in graph.info:
        features |= {"mask_area": graph.info["area"], "mask_solidity": graph.info["area"] / features["hull_size"]}
    if "area_fraction" in graph.info:
        features["area_fraction"] = graph.info["area_fraction"]
    return features


def _junctions(branches: Branches) -> Features:
    graph = branches.graph
    shares = np.bincount(np.minimum(graph.degrees, 5), minlength=6) / graph.n_nodes
    a, b = branches.meetings
    angles = np.degrees(angles_between(branches.local_headings[a], branches.local_headings[b]))
    angles = angles[np.isfinite(angles)]
    return {
        **{f"degree_{name}_share": shares[k] for k, name in ((1, "1"), (3, "3"), (4, "4"), (5, "5plus"))},
        "cycles_per_node": graph.cycles / graph.n_nodes,
        **distribution("junction_angle", angles, (10, 50, 90)),
        # Soft windows of about 10 degrees: a hard limit would jump on drawn and pixel data.
        "right_angle_share": mean(np.exp(-(((angles - 90) / 10) ** 2))),
        "straight_angle_share": mean(np.exp(-(((angles - 180) / 10) ** 2))),
        "straight_length_share": graph.arc_lengths
        @ np.exp(-np.nan_to_num(branches.tortuosity - 1, nan=1) / 0.002)
        / graph.length,
        "neighbour_length_ratio": mean(np.abs(np.log(graph.arc_lengths[a // 2] / graph.arc_lengths[b // 2]))),
    }


def _grid(branches: Branches) -> Features:
    """How far directions fall on two perpendicular axes: everywhere, and about each node."""
    graph = branches.graph
    per_branch = np.add.reduceat(graph.step_lengths * (graph.tangents @ [1, 1j]) ** 4, graph.step_offsets[:-1])
    phase, length = np.zeros(graph.n_nodes, complex), np.zeros(graph.n_nodes)
    np.add.at(phase, graph.edges, per_branch[:, None])
    np.add.at(length, graph.edges, graph.arc_lengths[:, None])
    features = {
        "fourfold_order": abs(per_branch.sum()) / graph.length,
        "fourfold_order_node": np.abs(phase).sum() / length.sum(),
    }
    for _ in range(4):
        for values in (phase, length):
            np.add.at(values, graph.edges, values[graph.edges[:, ::-1]])
    return features | {"fourfold_order_district": np.abs(phase).sum() / length.sum()}


def _neurites(branches: Branches, whole: Features) -> Features:
    graph = branches.graph
    assert graph.types is not None
    masks = {name: own for name, codes in NEURITES.items() if (own := np.isin(graph.types, codes)).any()}
    features: Features = {}
    for name, own in masks.items():
        found = whole if own.all() else arbor_features(branches, own)
        features |= {f"{name}_{key}": value for key, value in found.items()}
    if "dendrite" in masks:
        features["apical_share"] = graph.arc_lengths[graph.types == APICAL].sum() / features["dendrite_total_length"]
    if len(masks) == 2:
        axon, dendrite = graph.select(masks["axon"]), graph.select(masks["dendrite"])
        offsets = np.array([axon.centroid, dendrite.centroid]) - graph.nodes[branches.tree.root]
        features |= {
            "axon_share": axon.length / graph.length,
            "axon_dendrite_extent_ratio": axon.gyration / dendrite.gyration,
            "axon_dendrite_separation": np.linalg.norm(offsets[0] - offsets[1]) / graph.gyration,
            "axon_dendrite_side": ratio(offsets[0] @ offsets[1], norms(offsets).prod()),
            "axon_dendrite_alignment": np.sum(axon.covariance * dendrite.covariance)
            / (axon.gyration * dendrite.gyration) ** 2,
        }
    return features
