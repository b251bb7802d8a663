"""`extended`: the invariant 19, and every further descriptor that the data allow."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from morphograph.arrays import Array, norms
from morphograph.config.neurites import APICAL, NEURITES
from morphograph.features import Features, ratio
from morphograph.features.arbor import arbor_features, main_features
from morphograph.features.branches import Branches
from morphograph.features.geometry import angles_between
from morphograph.features.invariant import invariant
from morphograph.features.summary import degree_counts, distribution, mean
from morphograph.graph.normal import split_between
from morphograph.graph.shape import ShapeGraph

MAIN_NEURITES = {name: NEURITES[name] for name in ("axon", "dendrite")}
DENDRITES = {name: NEURITES[name] for name in ("basal", "apical")}
# Widths of soft windows. A hard limit would jump on drawn and pixel data.
_ANGLE_WINDOW = 10  # degrees
_TORTUOSITY_WINDOW = 0.002
_DISTRICT_HOPS = 4


def extended(graph: ShapeGraph, bending_scale: float) -> Features:
    """Descriptors of trees, 2D grids, radii, neurite types and masks are there only where the graph has them."""
    branches = Branches(graph, bending_scale)
    features = invariant(graph, bending_scale)
    whole = arbor_features(branches)
    features |= whole | _junctions(branches)
    del features["length_mean"]  # it is branch_length
    features["hull_size"] = graph.length / features["branch_density"]
    if graph.dim == 2:
        features |= _grid(graph)
    if graph.types is not None:
        features |= _neurites(branches, whole) | _kinds_of_dendrite(branches)
    if "soma_radius" in graph.info:
        features["soma_radius"] = graph.info["soma_radius"]
    if "area" in graph.info:
        features |= {"mask_area": graph.info["area"], "mask_solidity": graph.info["area"] / features["hull_size"]}
    if "area_fraction" in graph.info:
        features["area_fraction"] = graph.info["area_fraction"]
    return features


def _junctions(branches: Branches) -> Features:
    graph = branches.graph
    shares = degree_counts(graph, 5) / graph.n_nodes
    a, b = branches.meetings
    angles = np.degrees(angles_between(branches.local_headings[a], branches.local_headings[b]))
    angles = angles[np.isfinite(angles)]
    length_ratios = graph.arc_lengths[a // 2] / graph.arc_lengths[b // 2]
    detour = np.nan_to_num(branches.tortuosity - 1, nan=1)  # a loop has no tortuosity, and is far from straight
    straightness = np.exp(-detour / _TORTUOSITY_WINDOW)
    return {
        "degree_1_share": shares[1],
        "degree_3_share": shares[3],
        "degree_4_share": shares[4],
        "degree_5plus_share": shares[5],
        "cycles_per_node": graph.cycles / graph.n_nodes,
        **distribution("junction_angle", angles, (10, 50, 90)),
        "right_angle_share": _share_near(angles, 90),
        "straight_angle_share": _share_near(angles, 180),
        "straight_length_share": graph.arc_lengths @ straightness / graph.length,
        "neighbour_length_ratio": mean(np.abs(np.log(length_ratios))),
    }


def _share_near(angles: Array, target: float) -> float:
    away = (angles - target) / _ANGLE_WINDOW
    return mean(np.exp(-(away**2)))


def _grid(graph: ShapeGraph) -> Features:
    """How far directions fall on two perpendicular axes: everywhere, at each node, and in the district about each.

    The order of some steps is |sum of length x exp(4i angle)| / sum of length, which is 1 on a grid.
    """
    directions = graph.tangents @ [1, 1j]  # exp(i angle)
    per_branch = np.add.reduceat(graph.step_lengths * directions**4, graph.step_offsets[:-1])
    overall = abs(per_branch.sum()) / graph.length

    phase, length = np.zeros(graph.n_nodes, complex), np.zeros(graph.n_nodes)
    np.add.at(phase, graph.edges, per_branch[:, None])
    np.add.at(length, graph.edges, graph.arc_lengths[:, None])
    at_nodes = np.abs(phase).sum() / length.sum()

    # In each hop, every node adds its neighbours' sums to its own.
    far_ends = graph.edges[:, ::-1]
    for _ in range(_DISTRICT_HOPS):
        np.add.at(phase, graph.edges, phase[far_ends])
        np.add.at(length, graph.edges, length[far_ends])
    in_districts = np.abs(phase).sum() / length.sum()
    return {"fourfold_order": overall, "fourfold_order_node": at_nodes, "fourfold_order_district": in_districts}


def _neurites(branches: Branches, whole: Features) -> Features:
    """The axon and the dendrites, each alone and against each other. `whole` describes all branches together."""
    branches = _parted(branches, MAIN_NEURITES)
    graph = branches.graph
    step_types = graph.step_types
    assert step_types is not None
    masks = {name: branches.of_types(codes) for name, codes in MAIN_NEURITES.items()}
    masks = {name: own for name, own in masks.items() if own.any()}
    features: Features = {}
    for name, own in masks.items():
        found = whole if own.all() else arbor_features(branches, MAIN_NEURITES[name])
        features |= {f"{name}_{key}": value for key, value in found.items()}
    if "dendrite" in masks:
        features["apical_share"] = graph.step_lengths[step_types == APICAL].sum() / features["dendrite_total_length"]
    if "axon" in masks and "dendrite" in masks:
        features |= _axon_against_dendrite(branches, graph.select(masks["axon"]), graph.select(masks["dendrite"]))
    return features


def _kinds_of_dendrite(branches: Branches) -> Features:
    """Basal and apical dendrites. Empty without an apical one, since the basal would repeat the dendrites."""
    step_types = branches.graph.step_types
    if step_types is None or APICAL not in step_types:
        return {}
    branches = _parted(branches, DENDRITES)
    return {
        f"{name}_{key}": value
        for name, codes in DENDRITES.items()
        if branches.of_types(codes).any()
        for key, value in main_features(branches, codes).items()
    }


def _parted(branches: Branches, neurites: Mapping[str, Sequence[int]]) -> Branches:
    """The branches, cut where one turns into another of the neurites, and seen from the same root."""
    graph = branches.graph
    if graph.mixed_types is None:
        return branches
    neurite_of_step = np.zeros(len(graph.mixed_types), int)
    for number, codes in enumerate(neurites.values(), 1):
        neurite_of_step[np.isin(graph.mixed_types, codes)] = number
    return Branches(split_between(replace(graph, root=branches.tree.root), neurite_of_step), branches.bending_scale)


def _axon_against_dendrite(branches: Branches, axon: ShapeGraph, dendrite: ShapeGraph) -> Features:
    graph = branches.graph
    from_root = np.array([axon.centroid, dendrite.centroid]) - graph.nodes[branches.tree.root]
    to_axon, to_dendrite = from_root
    overlap = np.sum(axon.covariance * dendrite.covariance)
    return {
        "axon_share": axon.length / graph.length,
        "axon_dendrite_extent_ratio": axon.gyration / dendrite.gyration,
        "axon_dendrite_separation": np.linalg.norm(to_axon - to_dendrite) / graph.gyration,
        "axon_dendrite_side": ratio(to_axon @ to_dendrite, norms(from_root).prod()),
        "axon_dendrite_alignment": overlap / (axon.gyration * dendrite.gyration) ** 2,
    }
