"""What shows where the cohort's anatomy lies: its template if one is given, and a few subjects' deformation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.log_jacobians import whole_maps
from morphograph.brain.resampling import resampled
from morphograph.brain.volumes import Grid, Volume, read_template
from morphograph.config.settings import Jacobians
from morphograph.errors import StrPath


class Anatomy(NamedTuple):
    """`log_maps` are on the cohort's grid, and the template is on its own."""

    template: Volume | None = None
    log_maps: Sequence[Volume] = ()

    def picture(self, grid: Grid) -> Array:
        """The template on `grid`, or else how far the subjects deform at each voxel."""
        if self.template is None:
            squares = sum((np.square(np.nan_to_num(own.values)) for own in self.log_maps), np.zeros(grid.shape))
            return np.sqrt(squares / max(len(self.log_maps), 1)).round(2).astype(np.float32)
        if self.template.grid.matches(grid):
            return self.template.values
        return resampled(self.template, grid, order=1, mode="constant")


def read_anatomy(template: StrPath | None, warps: Sequence[StrPath], grid: Grid, settings: Jacobians) -> Anatomy:
    """Bad warps have no say, and are excluded when they are read."""
    return Anatomy(read_template(template, grid) if template else None, list(whole_maps(warps, grid, settings)))
