"""Reading ANTs warps and ready-made Jacobian maps. Nothing is guessed: what is not plainly one is refused."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import nibabel
import numpy as np

from morphograph.arrays import Array
from morphograph.brain.itk_transforms import EXTRACT, Transform, hdf5_transforms, is_hdf5, linear_determinant
from morphograph.brain.volumes import LPS, Grid, check_size, grid_beside, grid_of, image_data, open_image
from morphograph.errors import InputError, StrPath, reading
from morphograph.io.warp_names import refuse_inverse

__all__ = [
    "Field",
    "Grid",
    "grid_beside",
    "grid_of",
    "image_data",
    "is_inverse_composite",
    "open_image",
    "read_grid",
    "read_map",
    "read_warp",
]

# A displacement is corrupt if it exceeds both a metre and this many diagonals of its grid.
MAX_MILLIMETRES, MAX_DIAGONALS = 1000, 10
_VECTOR_INTENT = 1007
_FNIRT_INTENTS = range(2005, 2010)
# NiftyReg's and SPM's fields have ANTs' shape and intent, but other conventions.
_FOREIGN_INTENT_NAMES = ("NREG_TRANS", "Mapping")
# HDF5 may hold this many times a dataset's size while it unpacks it.
_UNPACKING_COPIES = 4
_REMEDY = "Give the subject-to-template `1Warp.nii.gz` that ANTs wrote."


class Field(NamedTuple):
    """`values` is (component, z, y, x): LPS millimetres for a warp, one component for a map."""

    grid: Grid
    values: Array
    affine_determinant: float | None = None


def read_grid(path: StrPath) -> Grid:
    """The grid of an image or of a composite transform's field."""
    if not is_hdf5(path):
        return grid_of(open_image(path))
    with hdf5_transforms(path) as transforms:
        return _itk_grid(_forward_field(transforms).fixed_parameters[:])


def is_inverse_composite(path: StrPath) -> bool:
    """Whether the order of a composite's parts shows it to be an inverse. A file that cannot be read shows nothing."""
    with suppress(InputError), hdf5_transforms(path) as transforms:
        return _is_inverse(transforms)
    return False


def read_warp(path: StrPath) -> Field:
    """A subject-to-template displacement field of ANTs, from a NIfTI image or a composite transform."""
    refuse_inverse(path)
    with reading(path, "warp"):
        field = _composite(path) if is_hdf5(path) else _nifti_warp(path)
        _require_sound_displacements(field)
        return field


def read_map(path: StrPath) -> Field:
    """A ready-made 3D map of Jacobians or of their logs. It may hold NaN, as masked maps do."""
    refuse_inverse(path)
    image = open_image(path)
    with reading(path, "Jacobian map"):
        if math.prod(image.shape[3:]) != 1:
            raise InputError(
                f"has shape {image.shape}, but `input` says that it is a 3D map. For warps, remove `input`."
            )
        volume = image_data(image, path).reshape(image.shape[:3])
        return Field(grid_of(image), _single_precision(volume.T[np.newaxis]))


def _single_precision(values: Array) -> Array:
    with np.errstate(over="ignore"):  # what does not fit becomes infinite, and is refused as such
        return np.ascontiguousarray(values, np.float32)


def _require_sound_displacements(field: Field) -> None:
    largest = np.maximum(field.values.max(), -field.values.min())
    if not np.isfinite(largest):
        count = np.count_nonzero(~np.isfinite(field.values))
        raise InputError(f"holds {count:,} non-finite values (NaN or infinite). Run the registration again.")
    corners = field.grid.corners
    limit = max(MAX_MILLIMETRES, MAX_DIAGONALS * math.dist(corners[0], corners[-1]))
    if largest > limit:
        count = np.count_nonzero((np.abs(field.values) > limit).any(axis=0))
        raise InputError(
            f"holds impossible displacements of up to {largest:.2g} mm in {count:,} of its voxels, so it is corrupt or "
            "was resampled beyond its edge. Run the registration again."
        )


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
    return Field(grid_of(image), _single_precision(vectors.T))


def _composite(path: StrPath) -> Field:
    """The nonlinear part of an ITK composite transform, as ANTs and fMRIPrep write it."""
    with hdf5_transforms(path) as transforms:
        field = _forward_field(transforms)
        determinant = linear_determinant(transforms[:-1])
        grid = _itk_grid(field.fixed_parameters[:])
        vectors = _unpacked(field.parameters).reshape(*grid.shape[::-1], 3)
    return Field(grid, _single_precision(np.moveaxis(vectors, 3, 0)), determinant)


def _is_field(part: Transform) -> bool:
    return part.family.endswith("DisplacementField") and part.is_3d


def _is_inverse(transforms: list[Transform]) -> bool:
    """From subject to template the field comes last, and in the inverse it comes before the affines."""
    return any(map(_is_field, transforms)) and not _is_field(transforms[-1])


def _forward_field(transforms: list[Transform]) -> Transform:
    if (count := sum(map(_is_field, transforms))) != 1:
        raise InputError(f"holds {count} 3D displacement fields, not one. {EXTRACT}")
    if _is_inverse(transforms):
        raise InputError("is an inverse transform, on the subject's side. Give the subject-to-template one.")
    return transforms[-1]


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
    check_size(shape)
    return Grid(shape, nibabel.affines.from_matvec(LPS @ directions.reshape(3, 3) * spacing, LPS @ origin))
