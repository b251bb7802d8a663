"""ITK's transform files, as HDF5, MATLAB or text, and how each linear transform changes volume."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.errors import InputError, StrPath, is_machine_fault, listing, reading

EXTRACT = "Extract the warp with `CompositeTransformUtil --disassemble`, and give that."
_TEXT_SIGNATURE = b"#Insight Transform File"
_TEXT_TRANSFORM = re.compile(r"^Transform: *(\S+)\s+Parameters:(.*)", re.MULTILINE)
# Enough of a file's start to tell its format.
_HEAD_BYTES = 64


class Transform(NamedTuple):
    """`kind` is ITK's name, such as AffineTransform_float_3_3. Parameters in HDF5 are read only when sliced."""

    kind: str
    parameters: Any
    fixed_parameters: Any = None

    @property
    def family(self) -> str:
        """The kind without its precision and dimensions, such as Affine."""
        return self.kind.partition("Transform")[0]

    @property
    def is_3d(self) -> bool:
        """Whether it maps volumes to volumes."""
        return self.kind.endswith("_3_3")


def is_hdf5(path: StrPath) -> bool:
    """Whether the name is that of a composite transform."""
    return str(path).lower().endswith((".h5", ".hdf5"))


@contextmanager
def hdf5_transforms(path: StrPath) -> Iterator[list[Transform]]:
    """The parts of a composite transform in their stored order, while its file is open."""
    import h5py

    try:
        with h5py.File(path) as file:
            group = file["TransformGroup"]
            parts = [group[number] for number in sorted(group, key=int)]
            yield [_hdf5_transform(part) for part in parts if not _hdf5_kind(part).startswith("Composite")]
    except InputError as error:
        error.path = error.path or path
        raise
    except (OSError, KeyError, ValueError, IndexError) as error:
        if is_machine_fault(error):
            raise
        if "memory allocation failed" in str(error):  # HDF5 gives this no error number
            raise MemoryError(f"{path}: {error}") from error
        raise InputError(f"is no ANTs composite .h5 with a displacement field ({error}). {EXTRACT}", path) from error


def _hdf5_kind(part: Any) -> str:
    return part["TransformType"][0].decode()


def _hdf5_transform(part: Any) -> Transform:
    spelling = "Tranform" if "TranformParameters" in part else "Transform"  # older releases of ITK left out the s
    return Transform(_hdf5_kind(part), part[f"{spelling}Parameters"], part[f"{spelling}FixedParameters"])


def _of_matrix(parameters: Array) -> float:
    """A 3 x 3 matrix, and then a translation."""
    return np.linalg.det(parameters[:9].reshape(3, 3))


def _of_scaled_versor(parameters: Array) -> float:
    """A versor, a translation, three scales and perhaps six skews. ITK adds the last two to the rotation matrix."""
    from scipy.spatial.transform import Rotation

    versor, _, scales, skews = np.split(parameters, [3, 6, 9])
    matrix = Rotation.from_quat([*versor, math.sqrt(max(1 - versor @ versor, 0))]).as_matrix() + np.diag(scales - 1)
    if len(skews):
        matrix[~np.eye(3, dtype=bool)] += skews
    return np.linalg.det(matrix)


_MATRICES = ("Affine", "MatrixOffset", "CenteredAffine", "FixedCenterOfRotationAffine", "ScalableAffine")
_RIGID = ("Identity", "Translation", "Rigid3D", "Euler3D", "CenteredEuler3D", "Versor", "VersorRigid3D")
# From the parameters of each family of linear transforms to its determinant.
_DETERMINANTS: dict[str, Callable[[Array], float]] = {
    **dict.fromkeys(_MATRICES, _of_matrix),
    **dict.fromkeys([*_RIGID, "QuaternionRigid"], lambda _: 1.0),
    **dict.fromkeys(["ScaleVersor3D", "ScaleSkewVersor3D"], _of_scaled_versor),
    "Similarity3D": lambda parameters: parameters[6] ** 3,
    "Scale": lambda parameters: parameters[:3].prod(),
    "ComposeScaleSkewVersor3D": lambda parameters: parameters[6:9].prod(),
}


def linear_determinant(transforms: Sequence[Transform]) -> float:
    """The signed change in volume under all of these together."""
    if others := [part.kind for part in transforms if part.family not in _DETERMINANTS or not part.is_3d]:
        raise InputError(
            f"holds {listing(others)} where a linear 3D transform belongs. Give ANTs' own output, or compose the "
            "transforms into one field with `antsApplyTransforms -o [warp.nii.gz,1]`."
        )
    determinant = math.prod(_DETERMINANTS[part.family](np.array(part.parameters[:], float)) for part in transforms)
    if not 0 < abs(determinant) < np.inf:
        raise InputError("holds a singular affine. Run the registration again.")
    return float(determinant)


def affine_determinant(path: StrPath) -> float:
    """The signed change in volume under ANTs' `0GenericAffine.mat`, or the same as text or HDF5."""
    from scipy.io.matlab import MatReadError

    with reading(path, "ANTs affine (.mat or .txt)", ValueError, IndexError, TypeError, MatReadError):
        if is_hdf5(path):
            with hdf5_transforms(path) as transforms:
                return linear_determinant(transforms)
        with open(path, "rb") as file:
            is_text = _TEXT_SIGNATURE in file.read(_HEAD_BYTES)
        transforms = _text_transforms(path) if is_text else _matlab_transforms(path)
        if not transforms:
            raise InputError("holds no ITK transform. Give the `0GenericAffine.mat` or `Affine.txt` that ANTs wrote.")
        return linear_determinant(transforms)


def _text_transforms(path: StrPath) -> list[Transform]:
    found = _TEXT_TRANSFORM.findall(Path(path).read_text(encoding="utf-8"))
    return [Transform(kind, np.array(numbers.split(), float)) for kind, numbers in found]


def _matlab_transforms(path: StrPath) -> list[Transform]:
    from scipy.io import loadmat

    return [Transform(name, value.ravel()) for name, value in loadmat(str(path)).items() if "Transform" in name]
