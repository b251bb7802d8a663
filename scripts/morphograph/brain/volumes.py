"""Opening volumes, and where their headers put them in space."""

import math
import zlib
from typing import Any, NamedTuple

import nibabel
import numpy as np
from isal import igzip, igzip_lib
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError, SpatialImage
from nibabel.volumeutils import apply_read_scaling

from morphograph.arrays import Array
from morphograph.errors import InputError, StrPath, check_limit, is_machine_fault, reading

MAX_VOXELS = 300_000_000
# Between NIfTI's RAS coordinates and ITK's LPS ones, either way.
LPS = np.diag([-1.0, -1.0, 1.0])
# Two readings of a header agree if they put no voxel farther apart than this many voxels.
MAX_HEADER_GAP = 0.25
_FAILURES: tuple[Any, ...] = (ImageFileError, HeaderDataError, ValueError, zlib.error, igzip_lib.IsalError)
_CHUNK_BYTES = 2**18  # small enough to stay in the processor's cache
_SCANNER_CODE = 1
# The bits of `xyzt_units` that give the unit of length, and the millimetres in a metre and in a micron by that code.
_LENGTH_BITS, _MILLIMETRES = 0b111, {1: 1000.0, 3: 0.001}


class Grid(NamedTuple):
    """The (x, y, z) `shape` of a volume, and the `affine` from its indices to RAS millimetres."""

    shape: tuple[int, ...]
    affine: Array

    def matches(self, other: "Grid") -> bool:
        """Whether the two have the same voxels, but for the rounding of a header."""
        return self.shape == other.shape and np.allclose(self.affine, other.affine, atol=1e-3)

    @property
    def corners(self) -> Array:
        """The positions of the eight corner voxels. The first and the last are opposite."""
        return nibabel.affines.apply_affine(self.affine, np.array([*np.ndindex(2, 2, 2)]) * np.subtract(self.shape, 1))

    def __str__(self) -> str:
        sizes = " x ".join(f"{size:.3g}" for size in nibabel.affines.voxel_sizes(self.affine))
        shape = " x ".join(map(str, self.shape))
        origin = np.round(self.affine[:3, 3], 1).tolist()
        return f"{shape} voxels of {sizes} mm at {origin}"


class Volume(NamedTuple):
    """(x, y, z) `values` on their grid."""

    values: Array
    grid: Grid


def open_image(path: StrPath) -> SpatialImage:
    """A volume of which only the header has been read."""
    with reading(path, "NIfTI image", *_FAILURES):
        _require_working_disk(path)
        image = nibabel.load(path)
        if not isinstance(image, SpatialImage) or len(image.shape) < 3:
            raise InputError("is not a 3D image. Give a NIfTI volume.")
        check_size(image.shape[:3])
        return image


def _require_working_disk(path: StrPath) -> None:
    """nibabel takes a file that the machine fails to read for one that is missing or of an unknown format."""
    try:
        with open(path, "rb") as file:
            file.read(1)
    except OSError as error:
        if is_machine_fault(error):
            raise


def check_size(shape: tuple[int, ...]) -> None:
    """Refuse a grid that is past the limit."""
    check_limit(math.prod(shape), MAX_VOXELS, "voxels", "Resample it to a coarser grid.")


def image_data(image: SpatialImage, path: StrPath) -> Array:
    """The voxels of an opened image. A file that was cut short or damaged fails here."""
    with reading(path, "NIfTI image", *_FAILURES):
        is_gzipped = str(path).lower().endswith(".nii.gz")
        return _unpacked(image.dataobj, path) if is_gzipped else np.asarray(image.dataobj)


def _unpacked(layout: Any, path: StrPath) -> Array:
    """What nibabel's proxy `layout` would read, but by ISA-L and with no second copy, which takes half the time."""
    raw = np.empty(math.prod(layout.shape) * layout.dtype.itemsize, np.uint8)
    with igzip.open(path) as stream:
        stream.seek(layout.offset)
        for start in range(0, len(raw), _CHUNK_BYTES):
            chunk = raw[start : start + _CHUNK_BYTES]
            if stream.readinto(chunk) < len(chunk):
                raise EOFError("it ends before its last voxel")
        stream.read(1)  # reaching the end has the checksum checked
    stored = raw.view(layout.dtype).reshape(layout.shape, order=layout.order)
    return apply_read_scaling(stored, layout.slope, layout.inter)


def read_template(path: StrPath, cohort: Grid) -> Volume:
    """The image that the subjects were registered to, on its own grid. NaN is background."""
    image = open_image(path)
    if math.prod(image.shape[3:]) != 1:
        raise InputError(f"has shape {image.shape}, but a template is one 3D image. Give its T1 image.", path)
    values = image_data(image, path).reshape(image.shape[:3]).astype(np.float32)
    return Volume(np.nan_to_num(values, posinf=0, neginf=0), grid_beside(image, cohort))


def grid_of(image: SpatialImage) -> Grid:
    """The grid of an image's first three axes, in millimetres.

    A field of vectors lies where ANTs takes it to lie. Any other image may come from any tool, and its sform counts.
    """
    is_field = len(image.shape) == 5 and image.shape[4] > 1
    return _in_millimetres(image, _itk_affine(image) if is_field else image.affine)


def grid_beside(image: SpatialImage, cohort: Grid) -> Grid:
    """The grid of labels or of a template, whose header ANTs may have read otherwise than most tools do.

    The reading that gives the `cohort`'s grid is the right one. Failing that, the readings must agree.
    """
    usual, of_ants = _in_millimetres(image, image.affine), _in_millimetres(image, _itk_affine(image))
    without_unit = Grid(usual.shape, image.affine)
    if any(grid.matches(cohort) for grid in (usual, of_ants, without_unit)):
        return cohort
    gap = np.linalg.norm(usual.corners - of_ants.corners, axis=1).max()
    if gap > MAX_HEADER_GAP * nibabel.affines.voxel_sizes(usual.affine).min():
        raise InputError(
            f"has a header that ANTs and other tools read up to {gap:.3g} mm apart, as its qform and sform differ or "
            "are both unset. Set both to the right one, as with `fslorient -copysform2qform` or `-copyqform2sform`.",
            image.get_filename(),
        )
    return usual


def _in_millimetres(image: SpatialImage, affine: Array) -> Grid:
    unit = int(image.header["xyzt_units"]) & _LENGTH_BITS if isinstance(image, nibabel.Nifti1Pair) else 0
    scale = _MILLIMETRES.get(unit, 1.0)
    return Grid(tuple(int(n) for n in image.shape[:3]), np.diag([scale, scale, scale, 1]) @ affine)


def _itk_affine(image: SpatialImage) -> Array:
    """ITK takes the qform, unless there is none or the sform is in scanner coordinates."""
    if not isinstance(image, nibabel.Nifti1Pair):
        return image.affine
    header = image.header
    if not header["qform_code"] and not header["sform_code"]:
        return nibabel.affines.from_matvec(LPS * header.get_zooms()[:3])
    if header["qform_code"] and header["sform_code"] != _SCANNER_CODE:
        return header.get_qform()
    return header.get_sform()
