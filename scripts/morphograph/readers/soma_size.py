"""The radius of a soma, however it is drawn: as a ball, a stack of cones or an outline."""

import numpy as np

from morphograph.arrays import Array, norms
from morphograph.graph.curves import cone_surfaces
from morphograph.readers.trace import Trace

# Points that lie farther from their centre than this many of their own radii outline the soma, and do not fill it.
OUTLINE_RADII = 2


def soma_radius(trace: Trace, is_member: Array) -> float | None:
    """An outline's mean distance from its centre, or else the radius of a ball with the soma's surface.

    None if the file gives the soma no size of its own.
    """
    is_measured = (trace.radii > 0) & (trace.radii < np.inf)
    radii = np.where(is_measured, trace.radii, 0)
    positions = trace.positions[is_member]
    from_centre = norms(positions - positions.mean(axis=0)).mean()
    if np.ptp(positions, axis=0).any() and from_centre > OUTLINE_RADII * radii[is_member].mean():
        return float(from_centre)

    widest = float(radii[is_member].max())
    is_filled_in = is_measured[~is_member].any() and np.ptp(radii[is_measured]) == 0
    if not widest or is_filled_in:
        return None
    starts, ends = trace.links[is_member[trace.links].all(axis=1)].T
    lengths = norms(trace.positions[ends] - trace.positions[starts])
    if lengths.sum() < widest:  # one point, or several that all lie within it
        return widest
    return float(np.sqrt(cone_surfaces(radii[starts], radii[ends], lengths).sum() / (4 * np.pi)))
