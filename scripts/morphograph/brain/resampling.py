"""A volume's values on another grid."""

import numpy as np
from scipy import ndimage

from morphograph.arrays import Array
from morphograph.brain.volumes import Grid, Volume


def resampled(volume: Volume, grid: Grid, order: int, mode: str = "grid-constant") -> Array:
    """`order` is 0 for the nearest voxel and 1 for linear. `mode` is SciPy's, for what lies beyond the volume."""
    to_own = np.linalg.solve(volume.grid.affine, grid.affine)
    return ndimage.affine_transform(volume.values, to_own, output_shape=grid.shape, order=order, mode=mode)
