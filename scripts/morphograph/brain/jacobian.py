"""Jacobian determinants of a displacement field, by ANTs' two formulas."""

from typing import Any

import nibabel
import numpy as np
from numba import njit

from morphograph.arrays import Array
from morphograph.brain.warps import LPS, Field, affine_determinant, read_warp
from morphograph.config.schema import checked
from morphograph.config.settings import Jacobians
from morphograph.errors import InputError, StrPath

FLOOR = 0.001


def log_jacobian(path: StrPath, jacobian: str | None = None, affine: StrPath | None = None) -> nibabel.Nifti1Image:
    """The log-Jacobian map of an ANTs warp, floored at log(0.001) as in ANTs.

    `jacobian` is "finite_difference" (the default) or "geometric". `affine` adds an ANTs affine's log-determinant.
    """
    form = checked(Jacobians, jacobian=jacobian).jacobian
    field = read_warp(path)
    values = determinants(field, np.ones(field.values.shape[1:], bool), form, path)
    logs = np.log(np.maximum(np.abs(values) if form == "geometric" else values, FLOOR))
    if affine is not None:
        logs += np.log(abs(affine_determinant(affine)))
    return nibabel.Nifti1Image(logs.reshape(field.values.shape[1:]).T, field.grid.affine)


def determinants(field: Field, where: Array, form: str, path: StrPath) -> Array:
    """Signed determinants at the voxels of a (z, y, x) mask, in the mask's order."""
    out = np.empty(np.count_nonzero(where), np.float32)
    axes = np.ascontiguousarray(LPS @ field.grid.affine[:3, :3])
    kernel: Any = _geometric if form == "geometric" else _finite_difference
    kernel(field.values, np.ascontiguousarray(where), axes, out)
    out /= np.linalg.det(axes)
    if not 0.02 < (typical := np.median(out[:: len(out) // 10_000 + 1])) < 7.5:
        raise InputError(
            f"has a median Jacobian of {typical:.2g}, so it holds positions or another vector convention, "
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


@njit(cache=True, fastmath=True)
def _finite_difference(u: Array, where: Array, axes: Array, out: Array) -> None:
    """det(M + G), with G the five-point differences along the array axes and edge values repeated."""
    _, nz, ny, nx = u.shape
    m, n = np.empty((3, 3)), 0
    for z in range(nz):
        za, zb, zc, zd = max(z - 2, 0), max(z - 1, 0), min(z + 1, nz - 1), min(z + 2, nz - 1)
        for y in range(ny):
            ya, yb, yc, yd = max(y - 2, 0), max(y - 1, 0), min(y + 1, ny - 1), min(y + 2, ny - 1)
            for x in range(nx):
                if not where[z, y, x]:
                    continue
                xa, xb, xc, xd = max(x - 2, 0), max(x - 1, 0), min(x + 1, nx - 1), min(x + 2, nx - 1)
                for c in range(3):
                    m[c, 0] = (
                        axes[c, 0] + (8.0 * (u[c, z, y, xc] - u[c, z, y, xb]) - (u[c, z, y, xd] - u[c, z, y, xa])) / 12
                    )
                    m[c, 1] = (
                        axes[c, 1] + (8.0 * (u[c, z, yc, x] - u[c, z, yb, x]) - (u[c, z, yd, x] - u[c, z, ya, x])) / 12
                    )
                    m[c, 2] = (
                        axes[c, 2] + (8.0 * (u[c, zc, y, x] - u[c, zb, y, x]) - (u[c, zd, y, x] - u[c, za, y, x])) / 12
                    )
                out[n] = _determinant(m)
                n += 1


def _tetrahedron_stencil() -> Array:
    """Weights over the 3 x 3 x 3 neighbourhood that give the gradient of the map through the four moved corners."""
    s = 0.5 / np.sqrt(2)
    corners = np.array([[0.5, 0, -s], [-0.5, 0, -s], [0, 0.5, s], [0, -0.5, s]])
    hats = np.maximum(1 - np.abs(corners[:, :, None] - [-1, 0, 1]), 0)
    trilinear = np.einsum("kz,ky,kx->zyxk", hats[:, 2], hats[:, 1], hats[:, 0])
    return (trilinear[..., 1:] - trilinear[..., :1]) @ np.linalg.inv((corners[1:] - corners[0]).T)


_STENCIL = _tetrahedron_stencil()
_OFFSETS = np.argwhere(np.abs(_STENCIL).max(axis=3) > 1e-12)


@njit(cache=True, fastmath=True)
def _geometric(u: Array, where: Array, axes: Array, out: Array) -> None:
    _, nz, ny, nx = u.shape
    m, n = np.empty((3, 3)), 0
    for z in range(nz):
        for y in range(ny):
            for x in range(nx):
                if not where[z, y, x]:
                    continue
                for c in range(3):
                    along_x, along_y, along_z = axes[c, 0], axes[c, 1], axes[c, 2]
                    for k in range(len(_OFFSETS)):
                        dz, dy, dx = _OFFSETS[k, 0], _OFFSETS[k, 1], _OFFSETS[k, 2]
                        near_z, near_y = min(max(z + dz - 1, 0), nz - 1), min(max(y + dy - 1, 0), ny - 1)
                        value = u[c, near_z, near_y, min(max(x + dx - 1, 0), nx - 1)]
                        along_x += _STENCIL[dz, dy, dx, 0] * value
                        along_y += _STENCIL[dz, dy, dx, 1] * value
                        along_z += _STENCIL[dz, dy, dx, 2] * value
                    m[c, 0], m[c, 1], m[c, 2] = along_x, along_y, along_z
                out[n] = _determinant(m)
                n += 1
