"""The radius of a soma, however it is drawn: as a ball, a stack of cones or an outline."""

import numpy as np

from morphograph.arrays import Array, group_means, norms
from morphograph.graph.curves import cone_surfaces
from morphograph.graph.normal import component_labels
from morphograph.readers.trace import Trace

# Points that lie farther from their centre than this many of their own radii outline the soma, and do not fill it.
OUTLINE_RADII = 2


def soma_radius(trace: Trace, is_member: Array) -> float | None:
    """An outline's mean distance from its centre, or else the radius of a ball with the soma's surface.

    None if the file gives the soma no size of its own.
    """
    is_measured = (trace.radii > 0) & (trace.radii < np.inf)
    radii = np.where(is_measured, trace.radii, 0)
    links = trace.links[is_member[trace.links].all(axis=1)]
    from_centre = _widest_outline(trace.positions[is_member], np.searchsorted(np.flatnonzero(is_member), links))
    if from_centre > OUTLINE_RADII * radii[is_member].mean():
        return from_centre

    widest = float(radii[is_member].max())
    is_filled_in = is_measured[~is_member].any() and np.ptp(radii[is_measured]) == 0
    if not widest or is_filled_in:
        return None
    starts, ends = links.T
    lengths = norms(trace.positions[ends] - trace.positions[starts])
    if lengths.sum() < widest:  # one point, or several that all lie within it
        return widest
    return float(np.sqrt(cone_surfaces(radii[starts], radii[ends], lengths).sum() / (4 * np.pi)))


def _widest_outline(positions: Array, links: Array) -> float:
    """The mean distance of linked points from their centre, where that is greatest.

    Of a soma that is outlined in several sections, this takes the one that is drawn where there is only one.
    """
    labels = component_labels(len(positions), links) if len(links) else np.zeros(len(positions), int)
    _, firsts, outline = np.unique(labels, return_index=True, return_inverse=True)
    offsets = positions - positions[firsts[outline]]  # so that points in one place give exactly 0
    distances = norms(offsets - group_means(offsets, outline)[outline])
    return float((np.bincount(outline, distances) / np.bincount(outline)).max())
