"""A finished parcellation: its voxels, and maps painted on it."""

from functools import cached_property

import nibabel
import numpy as np
from isal import igzip
from scipy.sparse import csr_array

from morphograph.arrays import Array
from morphograph.brain.grouping import Grouping
from morphograph.brain.warps import Grid, grid_of, image_data, open_image
from morphograph.errors import StrPath
from morphograph.io.files import atomic

_COMPRESSION = 1  # of ISA-L's 0 to 3


def save_volume(values: Array, grid: Grid, path: StrPath) -> None:
    """Write an (x, y, z) array as a NIfTI image on `grid`, gzipped if its name ends in .gz."""
    image = nibabel.Nifti1Image(values, grid.affine)
    image.header.set_xyzt_units("mm")
    with atomic(path) as partial, partial.open("wb") as file:
        if partial.suffix == ".gz":
            # With no name or time in it, the same map is the same file.
            with igzip.IGzipFile("", "wb", _COMPRESSION, file, mtime=0) as stream:
                image.to_stream(stream)
        else:
            image.to_stream(file)


class Parcellation:
    """A saved volume of parcel `numbers`, which run from 1 to `size` and are 0 outside the parcels."""

    def __init__(self, path: StrPath) -> None:
        image = open_image(path)
        self.grid = grid_of(image)
        self.numbers = image_data(image, path)
        self.size = int(self.numbers.max())

    @cached_property
    def inside(self) -> Array:
        """The parcelled voxels, as a (z, y, x) mask like a Field's values."""
        return np.ascontiguousarray(self.numbers.T > 0)

    @cached_property
    def owner(self) -> Array:
        """For each voxel of `inside`, its parcel from 0."""
        return self.numbers.T[self.inside].astype(np.int64) - 1

    @cached_property
    def slot(self) -> Array:
        """For each voxel of `inside`, its place within its parcel."""
        by_parcel = Grouping(self.owner)
        return by_parcel.ranks(by_parcel.order())

    @property
    def voxel_volume(self) -> float:
        """In mm³."""
        return abs(float(np.linalg.det(self.grid.affine[:3, :3])))

    @cached_property
    def touching(self) -> csr_array:
        """True where two parcels, counted from 0, share a face."""
        numbers = np.pad(np.ascontiguousarray(self.numbers.T), (0, 1))
        flat, pairs = numbers.ravel(), []
        cells = np.flatnonzero(flat > 0)
        own = flat[cells]
        for stride in np.array(numbers.strides) // numbers.itemsize:
            ahead = flat[cells + stride]
            meet = np.flatnonzero((ahead != own) & (ahead > 0))
            pairs.append(np.array([own[meet], ahead[meet]]) - 1)
        one, other = np.hstack(pairs)
        one_way = csr_array((np.ones(len(one), bool), (one, other)), shape=(self.size, self.size))
        return one_way + one_way.T

    def paint(self, values: Array, path: StrPath, background: float = 0) -> None:
        """Save a map of one value per parcel; undefined ones look like the background."""
        dtype = np.float32 if values.dtype.kind == "f" else np.int32
        volume = np.full(self.inside.shape, background, dtype)
        volume[self.inside] = np.nan_to_num(values, nan=background).astype(dtype)[self.owner]
        save_volume(volume.T, self.grid, path)
