"""Descriptors of a set of branches: the whole graph, its axon or its dendrites."""

from collections.abc import Sequence

import numpy as np

from morphograph.arrays import Array, norms
from morphograph.features import Features, ratio
from morphograph.features.branches import Branches
from morphograph.features.calibre import calibre_features
from morphograph.features.summary import SPREAD, distribution, mean
from morphograph.graph.curves import pieces, values_along
from morphograph.graph.rooted import Rooted, persistence
from morphograph.graph.shape import ShapeGraph

SHOLL_RADII = (0.1, 0.2, 0.35, 0.5, 0.75)  # as shares of the greatest reach
_PIECES = 300  # about how many places the distance from the root is averaged over
_NO_VARIANCE = 1e-14  # as a share of the greatest
_ON_SPHERE = 1e-9  # a point this close to a sphere, as a share of its radius, counts as outside
# All descriptors again for each kind of dendrite would mostly repeat the dendrites'.
_MAIN = (
    "total_length",
    "n_tips",
    "length_mean",
    "terminal_length_mean",
    "tortuosity_mean",
    "n_stems",
    "branch_order_max",
    "partition_asymmetry",
    "fork_angle_remote",
    "tip_path_p100",
    "tip_path_mean",
    "radius_by_length",
    "total_surface",
    "total_volume",
)


def arbor_features(branches: Branches, codes: Sequence[int] | None = None) -> Features:
    """The descriptors of the branches of these SWC types, or of all, seen from the whole graph's root."""
    own = branches.of_types(codes)
    part = branches.graph if own.all() else branches.graph.select(own)
    origin = branches.graph.nodes[branches.tree.root]
    features = _branching(branches, own) | _extent(part) | _reach(part, origin)
    return features | _tree_features(branches, codes) | calibre_features(branches, own)


def main_features(branches: Branches, codes: Sequence[int]) -> Features:
    """The most often reported of the `arbor_features`."""
    own = branches.of_types(codes)
    features = _branching(branches, own) | _tree_features(branches, codes) | calibre_features(branches, own)
    return {name: features[name] for name in _MAIN if name in features}


def _branching(branches: Branches, own: Array) -> Features:
    lengths, terminal = branches.graph.arc_lengths[own], branches.terminal[own]
    return {
        "total_length": lengths.sum(),
        "n_tips": terminal.sum(),
        **distribution("length", lengths, SPREAD),
        "length_cv": lengths.std() / lengths.mean(),
        **distribution("terminal_length", lengths[terminal], (50,)),
        **distribution("internal_length", lengths[~terminal], (50,)),
        "terminal_share": lengths[terminal].sum() / lengths.sum(),
        **distribution("tortuosity", branches.tortuosity[own], (50, 90)),
        **distribution("curvature", branches.curvature[own], (50, 90)),
    }


def _extent(part: ShapeGraph) -> Features:
    """The standard deviation along each principal axis, and how unequal they are."""
    variances = part.principal.variances
    extents = np.sqrt(np.where(variances > _NO_VARIANCE * variances[0], variances, 0))
    features = {f"extent_{k}": extent for k, extent in enumerate(extents, 1)}
    features["elongation"] = 1 - extents[1] / extents[0]
    if part.dim == 3:
        features["flatness"] = 1 - ratio(extents[2], extents[1])
    return features


def _reach(part: ShapeGraph, origin: Array) -> Features:
    """How the curves' length lies about the root."""
    edges, fractions, lengths = pieces(part, part.length / _PIECES)
    distance = norms(values_along(part, part.points, edges, fractions) - origin)
    weights = lengths / part.length
    mean_distance = weights @ distance
    max_distance = norms(part.points - origin).max()
    crossings, radial_travel = sholl(part, origin, max_distance * np.array(SHOLL_RADII))
    return {
        "reach_max": max_distance,
        "reach_mean": mean_distance,
        "reach_cv": np.sqrt(weights @ (distance - mean_distance) ** 2) / mean_distance,
        "root_offset": np.linalg.norm(part.centroid - origin) / part.gyration,
        "radial_alignment": radial_travel / part.length,
        **{f"sholl_{round(100 * radius)}": count for radius, count in zip(SHOLL_RADII, crossings, strict=True)},
    }


def sholl(graph: ShapeGraph, origin: Array, radii: Array) -> tuple[Array, float]:
    """Crossings of each sphere about `origin`, and the total distance travelled towards or away from it.

    A step may dip into a sphere and out again, so it is taken in two parts that meet at its point nearest the origin.
    """
    points = graph.points - origin
    starts = points.take(graph.step_starts, axis=0)
    to_nearest = np.clip(-np.einsum("ij,ij->i", starts, graph.tangents), 0, graph.step_lengths)
    reach = norms(points)
    start_reach, end_reach = reach[graph.step_starts], reach[graph.step_starts + 1]
    least_reach = norms(starts + to_nearest[:, None] * graph.tangents)
    spheres = radii[:, None] * (1 - _ON_SPHERE)

    def n_outside(distances: Array) -> Array:
        return (distances > spheres).sum(axis=1)

    # A part crosses a sphere if its far end is outside and the nearest point is not.
    crossings = n_outside(start_reach) + n_outside(end_reach) - 2 * n_outside(least_reach)
    return crossings, float((start_reach + end_reach - 2 * least_reach).sum())


def _tree_features(branches: Branches, codes: Sequence[int] | None) -> Features:
    """Empty for a mesh, and for a neurite that is no more than the far side of a loop."""
    opened = branches.as_tree()
    if opened is None or not (own := opened.of_types(codes)).any():
        return {}
    return _tree(opened, own) | _bars(opened.tree, own)


def _tree(branches: Branches, own: Array) -> Features:
    tree, lengths = branches.tree, branches.graph.arc_lengths[own]
    distal = branches.distal[own]
    tips = distal[branches.terminal[own]]
    junctions = distal[branches.graph.degrees[distal] > 2]
    left_ends, right_ends = branches.forks
    forks = own[left_ends // 2] & own[right_ends // 2]
    strahler = tree.strahler[distal]
    return {
        "n_stems": np.count_nonzero(branches.proximal[own] == tree.root),
        "branch_order_max": tree.branch_order[distal].max(),
        "branch_order_mean": tree.branch_order[distal].mean(),
        "strahler_max": strahler.max(),
        "strahler_2_share": lengths[strahler == 2].sum() / lengths.sum(),
        "partition_asymmetry": mean(branches.asymmetry[forks]),
        "fork_angle_local": mean(branches.fork_angles(branches.local_headings)[forks]),
        "fork_angle_remote": mean(branches.fork_angles(branches.remote_headings)[forks]),
        **distribution("tip_path", tree.path[tips], (50, 100)),
        "tip_directness": mean(branches.reach[tips] / tree.path[tips]),
        **distribution("fork_reach", branches.reach[junctions], (10, 50)),
    }


def _bars(tree: Rooted, own: Array) -> Features:
    """The persistence bars of path distance whose tips are on these branches."""
    tips, deaths = persistence(tree, tree.path)
    on_own_branch = own[tree.parent_edge[tips]]
    bars = (tree.path[tips] - tree.path[deaths])[on_own_branch]
    shares = bars / bars.sum() if len(bars) else bars
    entropy = -shares @ np.log(shares)
    return {**distribution("bar_length", bars, (50, 90)), "bar_evenness": ratio(np.exp(entropy), len(bars))}
