"""Where labels fit an image of the anatomy best, among all shifts and mirror images of them.

The fit is the share of the image's fine detail that the outlines of the compartments explain. It has one sharp peak
where both show the same anatomy, and none where they do not, whatever the image's contrast.
"""

from collections.abc import Iterable
from typing import NamedTuple

import nibabel
import numpy as np
from scipy import fft, ndimage

from morphograph.arrays import Array
from morphograph.brain.resampling import resampled
from morphograph.brain.volumes import Grid, Volume

# Lengths are in cells of a grid that has about this many along the labels: 3 mm in a human, 0.25 mm in a mouse.
CELLS_ALONG_LABELS = 60
MAX_SHIFT = 12
DETAIL_SIGMA = 1.5
PEAK_RADIUS = 3
# A peak is distinct if it is this many times the best fit outside its radius.
DISTINCT = 2.5
# A mirror image must fit this many times better than the labels as they are.
MIRROR_GAIN = 1.3
MAX_COMPARTMENTS = 12
# The surface of an intricate shape is this many times that of a cube of its volume. Two balls have 1.6.
INTRICATE = 2.5


class Placement(NamedTuple):
    """Where the labels fit best: mirrored along an RAS axis or not, and then moved by `shift` in RAS millimetres.

    `cells` is the shift's length in cells, and `own_fit` the fit of the labels as they are, as a share of the best.
    """

    mirrored_axis: int | None
    shift: Array
    cells: float
    own_fit: float


class _Peak(NamedTuple):
    height: float
    offset: Array
    is_distinct: bool


class Outlines:
    """The compartments of labels on a coarse RAS grid, with room about them for every shift.

    `compartments` numbers them from 1, and `cohort` is the warps' grid, than which the cells are never finer.
    """

    def __init__(self, compartments: Volume, cohort: Grid) -> None:
        self.grid = _cells_about(compartments, cohort)
        numbers = resampled(compartments, self.grid, order=0)
        sizes = np.bincount(numbers.ravel())[1:]
        largest = np.argsort(-sizes, kind="stable")[:MAX_COMPARTMENTS]
        self.masks = [numbers == index + 1 for index in largest if sizes[index]]

    def on_template(self, template: Volume) -> Placement | None:
        """The best place on an image of the template; None if no place stands out."""
        return self._place(self.masks, self._detail_of(template))

    def on_deformation(self, log_maps: Iterable[Volume]) -> Placement | None:
        """The best place on the roughness of subjects' log-Jacobians, which is greatest at the template's edges.

        Balls and boxes have no say, since one would also fit a lesion.
        """
        masks = [mask for mask in self.masks if _is_intricate(mask)]
        squares = [self._detail_of(logs) ** 2 for logs in log_maps] if masks else []
        return self._place(masks, _detail(np.sqrt(np.mean(squares, axis=0)))) if squares else None

    def _detail_of(self, image: Volume) -> Array:
        """On the cells, and 0 beyond the image."""
        cell = nibabel.affines.voxel_sizes(self.grid.affine)[0]
        voxels_in_cell = np.maximum(np.rint(cell / nibabel.affines.voxel_sizes(image.grid.affine)), 1).astype(int)
        averaged = ndimage.uniform_filter(image.values, voxels_in_cell | 1, np.float32)  # odd, so as to stay centred
        detail = _detail(resampled(Volume(averaged, image.grid), self.grid, order=1, mode="nearest"))
        return detail * resampled(Volume(np.ones(image.grid.shape, np.uint8), image.grid), self.grid, order=0)

    def _place(self, masks: list[Array], detail: Array) -> Placement | None:
        if not masks or not detail.any():
            return None
        basis = np.linalg.qr(np.column_stack([_detail(mask).ravel() for mask in masks]))[0]
        patterns = basis.T.reshape(-1, *detail.shape)
        spectrum = fft.rfftn(detail / np.linalg.norm(detail))
        as_given = _fits(patterns, spectrum)
        axis, best = None, _peak(as_given)
        mirrored = [_peak(_fits(np.flip(patterns, 1 + along), spectrum)) for along in range(3)]
        best_mirror = int(np.argmax([peak.height for peak in mirrored]))
        if mirrored[best_mirror].height > MIRROR_GAIN * best.height:
            axis, best = best_mirror, mirrored[best_mirror]
        if not best.is_distinct:
            return None
        own_fit = float(as_given[MAX_SHIFT, MAX_SHIFT, MAX_SHIFT] / best.height)
        return Placement(axis, self.grid.affine[:3, :3] @ best.offset, float(np.linalg.norm(best.offset)), own_fit)


def _cells_about(labels: Volume, cohort: Grid) -> Grid:
    """Centred on the labels' box, so that flipping an array mirrors them in place."""
    (box,) = ndimage.find_objects((labels.values > 0).astype(np.uint8))
    start = nibabel.affines.from_matvec(np.eye(3), [side.start for side in box])
    corners = Grid(tuple(side.stop - side.start for side in box), labels.grid.affine @ start).corners
    extent, voxel = np.ptp(corners, axis=0), nibabel.affines.voxel_sizes(cohort.affine).min()
    cell = voxel * max(round(extent.max() / CELLS_ALONG_LABELS / voxel), 1)
    shape = np.rint(extent / cell).astype(int) + 1 + 2 * MAX_SHIFT
    origin = corners.min(axis=0) - MAX_SHIFT * cell
    return Grid(tuple(shape.tolist()), nibabel.affines.from_matvec(cell * np.eye(3), origin))


def _detail(values: Array) -> Array:
    values = values.astype(np.float32)
    return values - ndimage.gaussian_filter(values, DETAIL_SIGMA, mode="nearest")


def _is_intricate(mask: Array) -> bool:
    faces = sum(np.count_nonzero(np.diff(mask, axis=axis)) for axis in range(3))
    return bool(faces > INTRICATE * 6 * np.count_nonzero(mask) ** (2 / 3))


def _fits(patterns: Array, spectrum: Array) -> Array:
    """For each shift up to MAX_SHIFT, the summed squared correlations of orthonormal patterns with an image."""
    window = np.ix_(*[np.arange(-MAX_SHIFT, MAX_SHIFT + 1)] * 3)
    correlations = [fft.irfftn(fft.rfftn(pattern).conj() * spectrum, pattern.shape)[window] for pattern in patterns]
    return np.square(correlations).sum(axis=0)


def _peak(fits: Array) -> _Peak:
    place = np.array(np.unravel_index(fits.argmax(), fits.shape))
    distances = np.linalg.norm(np.moveaxis(np.indices(fits.shape), 0, -1) - place, axis=-1)
    height = float(fits.max())
    return _Peak(height, place - MAX_SHIFT, bool(height > DISTINCT * fits[distances > PEAK_RADIUS].max()))
