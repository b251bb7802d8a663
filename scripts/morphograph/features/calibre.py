"""Descriptors that rest on radii: thickness, surface and volume."""

import numpy as np

from morphograph.arrays import Array
from morphograph.features import Features, ratio
from morphograph.features.branches import Branches
from morphograph.features.summary import SPREAD, distribution, mean

# With radii along less of the length than this, a total would pass for that of a thinner cell.
MIN_MEASURED_SHARE = 0.9


def calibre_features(branches: Branches, own: Array) -> Features:
    """Of the branches under the boolean mask `own`. A flat mask has its area in place of a surface and a volume."""
    graph = branches.graph
    if graph.radii is None:
        return {}
    is_flat_mask = graph.dim == 2 and "pixel" in graph.info
    return _radii(branches, own) | ({} if is_flat_mask else _totals(branches, own))


def _radii(branches: Branches, own: Array) -> Features:
    own = own & (branches.measured_lengths > 0)
    lengths, calibre, terminal = branches.measured_lengths[own], branches.calibre[own], branches.terminal[own]
    by_length = ratio(float(lengths @ calibre), lengths.sum())
    variance = ratio(float(lengths @ (calibre - by_length) ** 2), lengths.sum())
    return {
        "radius_by_length": by_length,
        **distribution("radius", calibre, SPREAD),
        "radius_cv": ratio(np.sqrt(variance), by_length),
        "terminal_radius": mean(calibre[terminal]),
        "taper": mean(branches.taper[own]),
    }


def _totals(branches: Branches, own: Array) -> Features:
    is_known = branches.measured_lengths[own].sum() >= MIN_MEASURED_SHARE * branches.graph.arc_lengths[own].sum()
    surfaces, volumes = branches.surfaces_and_volumes
    return {
        "total_surface": surfaces[own].sum() if is_known else np.nan,
        "total_volume": volumes[own].sum() if is_known else np.nan,
    }
