"""Reading ANTs warps, affines and ready-made Jacobian maps. Nothing is guessed: what is not plainly one is refused."""

import math
import zlib
from typing import Any, NamedTuple

import nibabel
import numpy as np

from morphograph.arrays import Array
from morphograph.errors import InputError, StrPath, check_limit, is_machine_fault, reading

MAX_VOXELS = 300_000_000
# Between NIfTI's RAS coordinates and ITK's LPS ones, either way.
LPS = np.diag([-1.0, -1.0, 1.0])
_VECTOR_INTENT = 1007
_FNIRT_INTENTS = range(2005, 2010)
# NiftyReg's and SPM's fields have ANTs' shape and intent, but other conventions.
_FOREIGN_INTENT_NAMES = ("NREG_TRANS", "Mapping")
# How the names of ITK's affine transforms start.
_AFFINE_KINDS = ("Affine", "Matrix")
# HDF5 may hold this many times a dataset's size while it unpacks it.
_UNPACKING_COPIES = 4
_FAILURES = (nibabel.filebasedimages.ImageFileError, nibabel.spatialimages.HeaderDataError, ValueError, zlib.error)
_REMEDY = "Give the subject-to-template `1Warp.nii.gz` that ANTs wrote."
_EXTRACT = "Extract the warp with `CompositeTransformUtil --disassemble`, and give that."


class Grid(NamedTuple):
    """The (x, y, z) `shape` of a volume, and the `affine` from its indices to RAS millimetres."""

    shape: tuple[int, ...]
    affine: Array

    def matches(self, other: "Grid") -> bool:
        """Whether the two have the same voxels, but for the rounding of a header."""
        return self.shape == other.shape and np.allclose(self.affine, other.affine, atol=1e-3)

    def __str__(self) -> str:
        sizes = " x ".join(f"{size:.3g}" for size in nibabel.affines.voxel_sizes(self.affine))
        shape = " x ".join(map(str, self.shape))
        origin = np.round(self.affine[:3, 3], 1).tolist()
        return f"{shape} voxels of {sizes} mm at {origin}"


class Field(NamedTuple):
    """`values` is (component, z, y, x): LPS millimetres for a warp, one component for a map."""

    grid: Grid
    values: Array
    affine_determinant: float | None = None


def open_image(path: StrPath) -> nibabel.spatialimages.SpatialImage:
    """A volume of which only the header has been read."""
    with reading(path, "NIfTI image", *_FAILURES):
        _require_working_disk(path)
        image = nibabel.load(path)
        if not isinstance(image, nibabel.spatialimages.SpatialImage) or len(image.shape) < 3:
            raise InputError("is not a 3D image. Give a NIfTI volume.")
        _check_size(image.shape[:3])
        return image


def _require_working_disk(path: StrPath) -> None:
    """nibabel takes a file that the machine fails to read for one that is missing or of an unknown format."""
    try:
        with open(path, "rb") as file:
            file.read(1)
    except OSError as error:
        if is_machine_fault(error):
            raise


def _check_size(shape: tuple[int, ...]) -> None:
    check_limit(math.prod(shape), MAX_VOXELS, "voxels", "Resample it to a coarser grid.")


def image_data(image: nibabel.spatialimages.SpatialImage, path: StrPath) -> Array:
    """The voxels of an opened image. A file that was cut short fails here."""
    with reading(path, "NIfTI image", *_FAILURES):
        return np.asarray(image.dataobj)


def grid_of(image: nibabel.spatialimages.SpatialImage) -> Grid:
    """The grid of an image's first three axes."""
    return Grid(tuple(int(n) for n in image.shape[:3]), image.affine)


def read_grid(path: StrPath) -> Grid:
    """The grid of an image or of a composite transform's field."""
    return _composite(path).grid if _is_composite(path) else grid_of(open_image(path))


def _is_composite(path: StrPath) -> bool:
    return str(path).lower().endswith((".h5", ".hdf5"))


def read_warp(path: StrPath) -> Field:
    """An ANTs displacement field, from a NIfTI image or a composite transform."""
    with reading(path, "warp"):
        field = _composite(path) if _is_composite(path) else _nifti_warp(path)
        _require_finite(field.values)
        return field


def read_map(path: StrPath) -> Field:
    """A ready-made 3D map of Jacobians or of their logs."""
    image = open_image(path)
    with reading(path, "Jacobian map"):
        if math.prod(image.shape[3:]) != 1:
            raise InputError(
                f"has shape {image.shape}, but `input` says that it is a 3D map. For warps, remove `input`."
            )
        volume = image_data(image, path).reshape(image.shape[:3])
        values = volume.T[np.newaxis].astype(np.float32)
        _require_finite(values)
        return Field(grid_of(image), values)


def _require_finite(values: Array) -> None:
    if not np.isfinite(values).all():
        count = np.count_nonzero(~np.isfinite(values))
        raise InputError(f"holds {count:,} non-finite values (NaN or infinite). Run the registration again.")


def _nifti_warp(path: StrPath) -> Field:
    image = open_image(path)
    intent, name = 0, ""
    if isinstance(image, nibabel.Nifti1Image):
        intent, _, name = image.header.get_intent("code")
    if intent in _FNIRT_INTENTS:
        raise InputError(
            "holds FNIRT coefficients or an FSL field, not an ANTs displacement field. Make a Jacobian map with "
            "`fnirtfileutils --jac` and set `input: jacobian`."
        )
    if math.prod(image.shape[3:]) == 1:
        raise InputError(
            f"is a scalar image (a warped T1?), not a displacement field. {_REMEDY} "
            "If it is a ready-made map, set `input: log_jacobian` or `input: jacobian`."
        )
    if image.shape[3:] != (1, 3) or intent != _VECTOR_INTENT or name in _FOREIGN_INTENT_NAMES:
        raise InputError(
            f"has shape {image.shape} and intent {intent} {name}, so its vector convention is unknown; ANTs writes "
            f"(X, Y, Z, 1, 3) with intent 1007. {_REMEDY} From another tool, give its map with `input: jacobian`."
        )
    vectors = image_data(image, path)[:, :, :, 0, :]
    return Field(grid_of(image), np.ascontiguousarray(vectors.T, np.float32))


def _composite(path: StrPath) -> Field:
    """The nonlinear part of an ITK composite transform, as ANTs and fMRIPrep write it."""
    import h5py

    try:
        with h5py.File(path) as file:
            group = file["TransformGroup"]
            return _field_of_transforms([group[number] for number in sorted(group, key=int)], path)
    except InputError:
        raise
    except (OSError, KeyError, ValueError) as error:
        if is_machine_fault(error):
            raise
        if "memory allocation failed" in str(error):  # HDF5 gives this no error number
            raise MemoryError(f"{path}: {error}") from error
        raise InputError(f"is no ANTs composite .h5 with a displacement field ({error}). {_EXTRACT}", path) from error


def _field_of_transforms(transforms: list[Any], path: StrPath) -> Field:
    """From the HDF5 groups of a composite: the field, which comes last, and the determinant of all the affines."""
    kinds = [transform["TransformType"][0].decode() for transform in transforms]
    fields = [kind for kind in kinds if kind.startswith("DisplacementField") and kind.endswith("3_3")]
    if len(fields) != 1:
        raise InputError(f"holds {len(fields)} 3D displacement fields, not one. {_EXTRACT}", path)
    if kinds[-1] not in fields:
        raise InputError("is an inverse transform, on the subject's side. Give the subject-to-template one.", path)
    grid = _itk_grid(transforms[-1]["TransformFixedParameters"][:])
    vectors = _unpacked(transforms[-1]["TransformParameters"]).reshape(*grid.shape[::-1], 3)
    determinant = math.prod(
        _itk_determinant(transform["TransformParameters"])
        for transform, kind in zip(transforms, kinds, strict=True)
        if kind.startswith(_AFFINE_KINDS)
    )
    return Field(grid, np.ascontiguousarray(np.moveaxis(vectors, 3, 0), np.float32), determinant)


def _unpacked(dataset: Any) -> Array:
    try:
        return dataset[:]
    except OSError:
        # HDF5 has one message for damaged data and for too little memory to unpack it. Asking for as much as it
        # may have needed raises a MemoryError in the second case.
        np.empty(_UNPACKING_COPIES * dataset.nbytes, np.uint8)
        raise


def _itk_grid(fixed_parameters: Array) -> Grid:
    size, origin, spacing, directions = np.split(fixed_parameters[:18], [3, 6, 9])
    shape = tuple(int(length) for length in size)
    _check_size(shape)
    return Grid(shape, nibabel.affines.from_matvec(LPS @ directions.reshape(3, 3) * spacing, LPS @ origin))


def _itk_determinant(parameters: Array) -> float:
    """An affine's parameters are its 3 x 3 matrix, and then its translation."""
    return np.linalg.det(parameters[:9].reshape(3, 3))


def affine_determinant(path: StrPath) -> float:
    """The signed change in volume under an ANTs `0GenericAffine.mat`."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    with reading(path, "ANTs affine (.mat)", ValueError, IndexError, TypeError, MatReadError):
        affines = [value for name, value in loadmat(str(path)).items() if name.startswith(_AFFINE_KINDS)]
        determinant = _itk_determinant(affines[0].ravel())
        if not 0 < abs(determinant) < np.inf:
            raise InputError("is a singular affine. Run the registration again.")
        return float(determinant)
