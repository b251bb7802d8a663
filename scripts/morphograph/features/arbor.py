"""Descriptors of a set of branches: the whole graph, its axon or its dendrites."""

import numpy as np

from morphograph.arrays import Array, norms
from morphograph.features import Features, ratio
from morphograph.features.branches import Branches
from morphograph.features.summary import distribution, mean
from morphograph.graph.curves import pieces, values_along
from morphograph.graph.rooted import persistence
from morphograph.graph.shape import ShapeGraph

SPREAD = (10, 50, 90)
SHOLL_RADII = (0.1, 0.2, 0.35, 0.5, 0.75)


def arbor_features(branches: Branches, own: Array) -> Features:
    part = branches.graph if own.all() else branches.graph.select(own)
    features = _branching(branches, own) | _extent(part, branches.graph.nodes[branches.tree.root])
    if branches.is_tree:
        features |= _tree(branches, own)
    if branches.graph.radii is not None:
        features |= _calibre(branches, own)
    return features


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


def _extent(part: ShapeGraph, origin: Array) -> Features:
    extents = np.sqrt(np.where(part.principal[0] > 1e-14 * part.principal[0][0], part.principal[0], 0))
    edges, fractions, weights = pieces(part, part.length / 300)
    distance = norms(values_along(part, part.points, edges, fractions) - origin)
    weights = weights / part.length
    mean_distance = weights @ distance
    reach = norms(part.points - origin)
    crossings, outward = sholl(part, origin, reach.max() * np.array(SHOLL_RADII))
    return {
        **{f"extent_{k}": extent for k, extent in enumerate(extents, 1)},
        "elongation": 1 - extents[1] / extents[0],
        **({"flatness": 1 - ratio(extents[2], extents[1])} if part.dim == 3 else {}),
        "reach_max": reach.max(),
        "reach_mean": mean_distance,
        "reach_cv": np.sqrt(weights @ (distance - mean_distance) ** 2) / mean_distance,
        "root_offset": np.linalg.norm(part.centroid - origin) / part.gyration,
        "radial_alignment": outward / part.length,
        **{f"sholl_{round(100 * radius)}": count for radius, count in zip(SHOLL_RADII, crossings, strict=True)},
    }


def sholl(graph: ShapeGraph, origin: Array, radii: Array) -> tuple[Array, float]:
    """Crossings of each sphere about `origin`, and the total distance travelled towards or away from it."""
    offsets = graph.points - origin
    reach, start = norms(offsets), offsets.take(graph.step_starts, axis=0)
    along = np.clip(-np.einsum("ij,ij->i", start, graph.tangents), 0, graph.step_lengths)
    # A step may dip into a sphere and out again, so it is taken in two parts that meet at its nearest point.
    nearest = norms(start + along[:, None] * graph.tangents)
    a, b = reach[graph.step_starts], reach[graph.step_starts + 1]
    radii = radii[:, None] * (1 - 1e-9)
    crossings = (a > radii).sum(axis=1) + (b > radii).sum(axis=1) - 2 * (nearest > radii).sum(axis=1)
    return crossings, float((a + b - 2 * nearest).sum())


def _tree(branches: Branches, own: Array) -> Features:
    tree, lengths = branches.tree, branches.graph.arc_lengths[own]
    distal = branches.distal[own]
    tips = distal[branches.terminal[own]]
    forks = own[branches.forks[0] // 2] & own[branches.forks[1] // 2]
    born, dies = persistence(tree, tree.path)
    bars = (tree.path[born] - tree.path[dies])[own[tree.parent_edge[born]]]
    shares = bars / bars.sum() if len(bars) else bars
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
        **distribution("fork_reach", branches.reach[distal[~branches.terminal[own]]], (10, 50)),
        **distribution("bar_length", bars, (50, 90)),
        "bar_evenness": ratio(np.exp(-shares @ np.log(shares)), len(bars)),
    }


def _calibre(branches: Branches, own: Array) -> Features:
    lengths, calibre, terminal = branches.graph.arc_lengths[own], branches.calibre[own], branches.terminal[own]
    by_length = lengths @ calibre / lengths.sum()
    return {
        "radius_by_length": by_length,
        **distribution("radius", calibre, SPREAD),
        "radius_cv": ratio(np.sqrt(lengths @ (calibre - by_length) ** 2 / lengths.sum()), by_length),
        "terminal_radius": mean(calibre[terminal]),
        "taper": mean(branches.taper[own]),
    }
