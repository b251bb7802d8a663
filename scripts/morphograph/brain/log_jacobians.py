"""One subject's file, whatever its kind, to the log-Jacobians of the labelled voxels."""

from collections.abc import Iterable, Iterator

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.itk_transforms import affine_determinant
from morphograph.brain.jacobian import FLOOR, determinants
from morphograph.brain.volumes import Grid, Volume
from morphograph.brain.warps import Field, read_map, read_warp
from morphograph.config.settings import Jacobians
from morphograph.errors import InputError, StrPath, reading
from morphograph.study.members import Member

MAX_FOLDED = 0.25
# No registration gives a log-Jacobian as large as this.
MAX_LOG = 20


def log_values(member: Member, grid: Grid, inside: Array, settings: Jacobians) -> Array:
    """The log-Jacobian at every voxel of `inside`, a (z, y, x) mask on `grid`; NaN at folds and a map's gaps."""
    field = _read(member.path, settings)
    with reading(member.path, "image"):
        if not field.grid.matches(grid):
            raise InputError(
                f"its grid ({field.grid}) differs from the cohort's ({grid}). Register all subjects to one template."
            )
        if settings.input == "warp":
            values = determinants(field, inside, settings.jacobian, member.path)
        else:
            values = _map_determinants(field.values[0][inside], settings.input)
        # A little above the floor, at which ready-made maps hold their folded voxels up to rounding.
        logs = np.log(np.where(values > FLOOR * 1.001, values, np.nan), dtype=np.float64)
        if (folded := np.isnan(logs).mean()) > MAX_FOLDED:
            raise InputError(f"folds in {folded:.0%} of the labelled voxels. Check the registration and its mask.")
        if not settings.include_affine:
            return logs
        determinant = affine_determinant(member.affine) if member.affine else field.affine_determinant
        if not determinant:
            raise InputError("has no affine, but `include_affine` is set. Give one in the `affine` column.")
        return logs + np.log(abs(determinant))


def whole_maps(paths: Iterable[StrPath], grid: Grid, settings: Jacobians) -> Iterator[Volume]:
    """The log-Jacobians of whole files, one at a time and 0 where unknown.

    Bad files and those on another grid are skipped here, and are excluded when their subjects are read.
    """
    for path in paths:
        try:
            field = _read(path, settings)
            values = field.values[0]
            if settings.input == "warp":
                values = determinants(field, np.ones(values.shape, bool), settings.jacobian, path).reshape(values.shape)
        except InputError:
            continue
        if settings.input != "log_jacobian":
            values = np.log(np.where(values > FLOOR, values, 1))
        if field.grid.matches(grid):
            yield Volume(np.where(np.abs(values) < MAX_LOG, values, 0).T, grid)


def _read(path: StrPath, settings: Jacobians) -> Field:
    return read_warp(path) if settings.input == "warp" else read_map(path)


def _map_determinants(values: Array, kind: str) -> Array:
    """A ready-made map's determinants, if its values fit the kind that it is said to be."""
    known = values[~np.isnan(values)]
    if (missing := 1 - len(known) / len(values)) > MAX_FOLDED:
        raise InputError(f"is NaN in {missing:.0%} of the labelled voxels. Give a map whose mask covers the labels.")
    typical, largest = np.median(known), known.max()
    looks_like_determinants = known.min() >= 0 and typical > 0.7
    if kind == "log_jacobian" and abs(typical) < 3 and largest < MAX_LOG and not looks_like_determinants:
        return np.exp(values, dtype=np.float64)
    if kind == "jacobian" and 0.3 < typical < 5 and largest < np.exp(MAX_LOG):
        return values
    raise InputError(
        f"has a median of {typical:.3g} and a maximum of {largest:.3g} within the labels, which does not fit "
        f"`input: {kind}` (Jacobians lie about 1, their logs about 0). Correct `input` or the file."
    )
