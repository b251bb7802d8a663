"""`boxcount`: the box dimension of a mask's pixels, as PoreSpy counts it."""

import numpy as np

from morphograph.arrays import Array
from morphograph.features import Features

# PoreSpy's boxes run from 10 pixels to the image's shortest side. A slope needs them to double at least.
MIN_SIDE = 20


def boxcount(pixels: Array) -> Features:
    """Minus the least-squares slope of log count on log size, over PoreSpy's default sizes.

    PoreSpy counts the boxes that hold both object and background, on one grid that starts at the image's corner.
    """
    import porespy

    if min(pixels.shape) < MIN_SIDE:
        return {"box_dimension": np.nan}
    porespy.settings.tqdm["disable"] = True
    with np.errstate(divide="ignore", invalid="ignore"):  # it takes the log of counts that may be 0
        found = porespy.metrics.boxcount(pixels)
    sizes, counts = np.array(found.size), np.array(found.count)
    sizes, counts = sizes[counts > 0], counts[counts > 0]
    slope = np.polyfit(np.log(sizes), np.log(counts), 1)[0] if len(sizes) > 1 else np.nan
    return {"box_dimension": float(-slope)}
