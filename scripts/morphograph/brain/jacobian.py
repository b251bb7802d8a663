"""Jacobian determinants of a displacement field, by ANTs' two formulas."""

from typing import Any

import nibabel
import numpy as np
from numba import njit

from morphograph.arrays import Array
from morphograph.brain.itk_transforms import affine_determinant
from morphograph.brain.volumes import LPS
from morphograph.brain.warps import Field, read_warp
from morphograph.config.schema import checked
from morphograph.config.settings import Jacobians
from morphograph.errors import InputError, StrPath
from morphograph.io.arguments import checked_path

# ANTs raises smaller determinants to this before it takes their log.
FLOOR = 0.001
# The median determinant of a displacement field lies between these. Positions read as displacements give 8 or 0.
LOWEST_MEDIAN, HIGHEST_MEDIAN = 0.02, 7.5
SAMPLED_VOXELS = 10_000


def log_jacobian(path: StrPath, jacobian: str | None = None, affine: StrPath | None = None) -> nibabel.Nifti1Image:
    """Compute the log-Jacobian map of an ANTs warp, as ANTs' CreateJacobianDeterminantImage does.

    Parameters
    ----------
    path
        The subject-to-template displacement field: a `1Warp.nii.gz`, or a composite `.h5` transform.
    jacobian
        "finite_difference" (the default) takes five-point differences of the field. "geometric" takes the change
        in volume of a small tetrahedron about each voxel.
    affine
        An ANTs `0GenericAffine.mat` or `Affine.txt`, whose log-determinant is added to every voxel. Without it the
        map holds only the nonlinear part, also for a composite transform.

    Returns
    -------
    nibabel.Nifti1Image
        The log of the Jacobian determinant on the warp's grid. It is positive where the subject is larger than
        the template. As in ANTs, determinants are first raised to 0.001, and geometric ones lose their sign.

    Raises
    ------
    InputError
        If a file cannot be read, is not plainly an ANTs displacement field or affine, is an inverse warp by its
        name or its layout, or holds non-finite or impossible values; if `jacobian` is not known; or if `path` or
        `affine` is not a path.

    Examples
    --------
    A synthetic warp that stretches the subject by a tenth along z:

    >>> import tempfile
    >>> import nibabel
    >>> import numpy as np
    >>> import morphograph as mg
    >>> vectors = np.zeros((9, 9, 9, 1, 3), np.float32)
    >>> vectors[:, :, :, 0, 2] = 0.1 * np.arange(9)
    >>> warp = nibabel.Nifti1Image(vectors, np.eye(4))
    >>> warp.header.set_intent("vector")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     warp.to_filename(f"{folder}/1Warp.nii.gz")
    ...     logs = mg.log_jacobian(f"{folder}/1Warp.nii.gz").get_fdata()
    >>> logs.shape, round(float(np.exp(logs[4, 4, 4])), 4)
    ((9, 9, 9), 1.1)
    """
    path = checked_path(path, remedy="Give the file of one warp, as ANTs wrote it.")
    affine = None if affine is None else checked_path(affine, "affine", "Give ANTs' `0GenericAffine.mat`.")
    form = checked(Jacobians, jacobian=jacobian).jacobian
    field = read_warp(path)
    shape = field.values.shape[1:]
    values = determinants(field, np.ones(shape, bool), form, path)
    if form == "geometric":
        values = np.abs(values)
    logs = np.log(np.maximum(values, FLOOR))
    if affine is not None:
        logs += np.log(abs(affine_determinant(affine)))
    return nibabel.Nifti1Image(logs.reshape(shape).T, field.grid.affine)


def determinants(field: Field, where: Array, form: str, path: StrPath) -> Array:
    """Signed determinants at the voxels of a (z, y, x) mask, in the mask's order.

    Each is det(M + G) / det(M). The columns of M are the grid's steps in LPS millimetres, and those of G are the
    changes of the displacement over these steps.
    """
    out = np.empty(np.count_nonzero(where), np.float32)
    axes = np.ascontiguousarray(LPS @ field.grid.affine[:3, :3])
    kernel: Any = _geometric if form == "geometric" else _finite_difference
    kernel(field.values, np.ascontiguousarray(where), axes, out)
    out /= np.linalg.det(axes)
    median = np.median(out[:: len(out) // SAMPLED_VOXELS + 1])
    if not LOWEST_MEDIAN < median < HIGHEST_MEDIAN:
        raise InputError(
            f"has a median Jacobian of {median:.2g}, so it holds positions or another vector convention, "
            "not ANTs displacements in millimetres. Give ANTs' `1Warp.nii.gz`, or a map with `input: jacobian`.",
            path,
        )
    return out


@njit(cache=True, fastmath=True, inline="always")
def _determinant(m: Array) -> float:
    return (
        m[0, 0] * (m[1, 1] * m[2, 2] - m[1, 2] * m[2, 1])
        - m[0, 1] * (m[1, 0] * m[2, 2] - m[1, 2] * m[2, 0])
        + m[0, 2] * (m[1, 0] * m[2, 1] - m[1, 1] * m[2, 0])
    )


@njit(cache=True, fastmath=True, inline="always")
def _two_each_way(index: int, length: int) -> tuple[int, int, int, int]:
    """The indices at -2, -1, +1 and +2. Beyond the edge, the edge's value is repeated."""
    return max(index - 2, 0), max(index - 1, 0), min(index + 1, length - 1), min(index + 2, length - 1)


@njit(cache=True, fastmath=True, inline="always")
def _five_point(back2: float, back1: float, ahead1: float, ahead2: float) -> float:
    """f'(0) = (8 (f(1) - f(-1)) - (f(2) - f(-2))) / 12."""
    return (8.0 * (ahead1 - back1) - (ahead2 - back2)) / 12


@njit(cache=True, fastmath=True)
def _finite_difference(u: Array, where: Array, axes: Array, out: Array) -> None:
    """det(M + G), with G from five-point differences of the displacement `u` along the array's axes."""
    _, nz, ny, nx = u.shape
    moved_axes, done = np.empty((3, 3)), 0
    for z in range(nz):
        za, zb, zc, zd = _two_each_way(z, nz)
        for y in range(ny):
            ya, yb, yc, yd = _two_each_way(y, ny)
            for x in range(nx):
                if not where[z, y, x]:
                    continue
                xa, xb, xc, xd = _two_each_way(x, nx)
                for c in range(3):
                    along_x = _five_point(u[c, z, y, xa], u[c, z, y, xb], u[c, z, y, xc], u[c, z, y, xd])
                    moved_axes[c, 0] = axes[c, 0] + along_x
                    along_y = _five_point(u[c, z, ya, x], u[c, z, yb, x], u[c, z, yc, x], u[c, z, yd, x])
                    moved_axes[c, 1] = axes[c, 1] + along_y
                    along_z = _five_point(u[c, za, y, x], u[c, zb, y, x], u[c, zc, y, x], u[c, zd, y, x])
                    moved_axes[c, 2] = axes[c, 2] + along_z
                out[done] = _determinant(moved_axes)
                done += 1


def _tetrahedron_stencil() -> Array:
    """Weights, by (z, y, x, axis), that turn a 3 x 3 x 3 neighbourhood into a gradient.

    The gradient is that of the linear map which agrees with the interpolated field at the corners of a regular
    tetrahedron about the voxel: (changes along three edges) (those edges)^-1.
    """
    height = 0.5 / np.sqrt(2)
    corners = np.array([[0.5, 0, -height], [-0.5, 0, -height], [0, 0.5, height], [0, -0.5, height]])
    # The weight of linear interpolation, by corner, axis and neighbour at -1, 0 or 1.
    linear = np.maximum(1 - np.abs(corners[:, :, None] - [-1, 0, 1]), 0)
    at_corners = np.einsum("kz,ky,kx->zyxk", linear[:, 2], linear[:, 1], linear[:, 0])
    changes = at_corners[..., 1:] - at_corners[..., :1]
    edges = (corners[1:] - corners[0]).T
    return changes @ np.linalg.inv(edges)


_STENCIL = _tetrahedron_stencil()
# The (z, y, x) places of the stencil that have any weight.
_WEIGHTED = np.argwhere(np.abs(_STENCIL).max(axis=3) > 1e-12)


@njit(cache=True, fastmath=True, inline="always")
def _neighbour(index: int, place: int, length: int) -> int:
    """The index at place 0, 1 or 2 of a stencil centred on `index`, held within the array."""
    return min(max(index + place - 1, 0), length - 1)


@njit(cache=True, fastmath=True)
def _geometric(u: Array, where: Array, axes: Array, out: Array) -> None:
    """det(M + G), with G from the tetrahedron's stencil on the displacement `u`."""
    _, nz, ny, nx = u.shape
    moved_axes, done = np.empty((3, 3)), 0
    for z in range(nz):
        for y in range(ny):
            for x in range(nx):
                if not where[z, y, x]:
                    continue
                for c in range(3):
                    along_x, along_y, along_z = axes[c, 0], axes[c, 1], axes[c, 2]
                    for k in range(len(_WEIGHTED)):
                        dz, dy, dx = _WEIGHTED[k, 0], _WEIGHTED[k, 1], _WEIGHTED[k, 2]
                        value = u[c, _neighbour(z, dz, nz), _neighbour(y, dy, ny), _neighbour(x, dx, nx)]
                        along_x += _STENCIL[dz, dy, dx, 0] * value
                        along_y += _STENCIL[dz, dy, dx, 1] * value
                        along_z += _STENCIL[dz, dy, dx, 2] * value
                    moved_axes[c, 0], moved_axes[c, 1], moved_axes[c, 2] = along_x, along_y, along_z
                out[done] = _determinant(moved_axes)
                done += 1
