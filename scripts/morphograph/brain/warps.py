"""Reading ANTs warps, affines and ready-made Jacobian maps. Nothing is guessed: what is not plainly one is refused."""

import math
import zlib
from typing import NamedTuple

import nibabel
import numpy as np

from morphograph.arrays import Array
from morphograph.errors import InputError, StrPath, check_limit, reading

MAX_VOXELS = 300_000_000
LPS = np.diag([-1.0, -1.0, 1.0])
_VECTOR_INTENT = 1007
_FNIRT_INTENTS = range(2005, 2010)
_FAILURES = (nibabel.filebasedimages.ImageFileError, nibabel.spatialimages.HeaderDataError, ValueError, zlib.error)
_REMEDY = "Give the subject-to-template `1Warp.nii.gz` that ANTs wrote."


class Grid(NamedTuple):
    shape: tuple[int, ...]
    affine: Array

    def matches(self, other: "Grid") -> bool:
        return self.shape == other.shape and np.allclose(self.affine, other.affine, atol=1e-3)

    def __str__(self) -> str:
        sizes = " x ".join(f"{size:.3g}" for size in nibabel.affines.voxel_sizes(self.affine))
        return f"{' x '.join(map(str, self.shape))} voxels of {sizes} mm at {np.round(self.affine[:3, 3], 1).tolist()}"


class Field(NamedTuple):
    """`values` is (component, z, y, x): LPS millimetres for a warp, one component for a map."""

    grid: Grid
    values: Array
    affine_determinant: float | None = None


def open_image(path: StrPath) -> nibabel.spatialimages.SpatialImage:
    with reading(path, "NIfTI image", *_FAILURES):
        image = nibabel.load(path)
        if not isinstance(image, nibabel.spatialimages.SpatialImage) or len(image.shape) < 3:
            raise InputError("is not a 3D image. Give a NIfTI volume.")
        check_limit(math.prod(image.shape[:3]), MAX_VOXELS, "voxels", "Resample it to a coarser grid.")
        return image


def image_data(image: nibabel.spatialimages.SpatialImage, path: StrPath) -> Array:
    with reading(path, "NIfTI image", *_FAILURES):
        return np.asarray(image.dataobj)


def grid_of(image: nibabel.spatialimages.SpatialImage) -> Grid:
    return Grid(tuple(int(n) for n in image.shape[:3]), image.affine)


def read_grid(path: StrPath) -> Grid:
    return _composite(path).grid if _is_composite(path) else grid_of(open_image(path))


def _is_composite(path: StrPath) -> bool:
    return str(path).lower().endswith((".h5", ".hdf5"))


def read_warp(path: StrPath) -> Field:
    with reading(path, "warp"):
        field = _composite(path) if _is_composite(path) else _nifti_warp(path)
        _require_finite(field.values)
        return field


def read_map(path: StrPath) -> Field:
    image = open_image(path)
    with reading(path, "Jacobian map"):
        if math.prod(image.shape[3:]) != 1:
            raise InputError(
                f"has shape {image.shape}, but `input` says that it is a 3D map. For warps, remove `input`."
            )
        values = image_data(image, path).reshape(image.shape[:3]).T[None].astype(np.float32)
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
    if image.shape[3:] != (1, 3) or intent != _VECTOR_INTENT or name in ("NREG_TRANS", "Mapping"):
        raise InputError(
            f"has shape {image.shape} and intent {intent} {name}, so its vector convention is unknown; ANTs writes "
            f"(X, Y, Z, 1, 3) with intent 1007. {_REMEDY} From another tool, give its map with `input: jacobian`."
        )
    return Field(grid_of(image), np.ascontiguousarray(image_data(image, path)[:, :, :, 0].T, np.float32))


def _composite(path: StrPath) -> Field:
    """The nonlinear part of an ITK composite transform, as ANTs and fMRIPrep write it."""
    import h5py

    extract = "Extract the warp with `CompositeTransformUtil --disassemble`, and give that."
    try:
        with h5py.File(path) as file:
            parts = [file["TransformGroup"][key] for key in sorted(file["TransformGroup"], key=int)]
            kinds = [part["TransformType"][0].decode() for part in parts]
            fields = [
                k for k, kind in enumerate(kinds) if kind.startswith("DisplacementField") and kind.endswith("3_3")
            ]
            if len(fields) != 1:
                raise InputError(f"holds {len(fields)} 3D displacement fields, not one. {extract}", path)
            if fields[0] != len(parts) - 1:
                raise InputError(
                    "is an inverse transform, on the subject's side. Give the subject-to-template one.", path
                )
            fixed = parts[-1]["TransformFixedParameters"][:]
            shape = tuple(int(n) for n in fixed[:3])
            check_limit(math.prod(shape), MAX_VOXELS, "voxels", "Resample it to a coarser grid.")
            vectors = parts[-1]["TransformParameters"][:].reshape(*shape[::-1], 3)
            linear = [
                part["TransformParameters"][:9]
                for part, kind in zip(parts, kinds, strict=True)
                if kind.startswith(("Affine", "Matrix"))
            ]
    except InputError:
        raise
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"is no ANTs composite .h5 with a displacement field ({error}). {extract}", path) from error
    affine = nibabel.affines.from_matvec(LPS @ fixed[9:18].reshape(3, 3) * fixed[6:9], LPS @ fixed[3:6])
    determinant = math.prod(np.linalg.det(matrix.reshape(3, 3)) for matrix in linear)
    return Field(Grid(shape, affine), np.ascontiguousarray(np.moveaxis(vectors, 3, 0), np.float32), determinant)


def affine_determinant(path: StrPath) -> float:
    """Of an ANTs `0GenericAffine.mat`."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    with reading(path, "ANTs affine (.mat)", ValueError, IndexError, TypeError, MatReadError):
        found = [value for key, value in loadmat(str(path)).items() if key.startswith(("Affine", "Matrix"))]
        determinant = np.linalg.det(found[0].ravel()[:9].reshape(3, 3))
        if not 0 < abs(determinant) < np.inf:
            raise InputError("is a singular affine. Run the registration again.")
        return float(determinant)
