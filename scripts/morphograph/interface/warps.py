"""One subject's warp to the profiles of its parcels."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import nibabel
import numpy as np
import pandas as pd

from morphograph.brain.anatomy import read_anatomy
from morphograph.brain.parcellation import Parcellation, save_volume
from morphograph.brain.parcels import common_grid, parcellate_file
from morphograph.brain.profiles import COLUMNS, QUANTILES
from morphograph.brain.subjects import profile_batch
from morphograph.brain.volumes import Grid, open_image
from morphograph.config.schema import checked
from morphograph.config.settings import Warps
from morphograph.errors import InputError, StrPath, counted, log, suggest
from morphograph.interface.notices import with_warnings
from morphograph.interface.results import MainTable
from morphograph.interface.working import long_work
from morphograph.io.arguments import checked_path
from morphograph.study.members import Member

_HEADINGS = [*(f"q{100 * level:.1f}" for level in QUANTILES), "mean", "variance", "median", "iqr"]


class Profiles(MainTable):
    """What `parcel_profiles` returns: a row for each parcel, with where the parcels lie."""

    _metadata = ["parcels", "labels"]  # noqa: RUF012
    parcels: pd.DataFrame
    labels: nibabel.Nifti1Image


class _Cut(NamedTuple):
    """A parcellation, and what it was made from."""

    source: object
    grid: Grid
    parcels: Parcellation
    table: pd.DataFrame


# Subjects come one after another, and cutting the labels takes far longer than a subject does.
_last_cut: list[_Cut] = []


@with_warnings
def parcel_profiles(
    warp: StrPath,
    labels: StrPath,
    metric: str = "wasserstein",
    *,
    label_table: StrPath | None = None,
    compartments: Sequence[str] | None = None,
    parcel_voxels: int | None = None,
    input: str | None = None,
    jacobian: str | None = None,
    affine: StrPath | None = None,
    template: StrPath | None = None,
) -> Profiles:
    """Cut an atlas into parcels, and describe one subject's log-Jacobians in each.

    All subjects on one grid get the same parcels, which are the workflow's. They are cut and checked at the first
    call, and kept for the next.

    Parameters
    ----------
    warp
        The subject-to-template displacement field, or a map as `input` says.
    labels
        A NIfTI volume of labels in the template's space.
    metric
        The one that `weighted_degree` will use. It decides the columns: 15 quantiles for "wasserstein", the mean and
        the variance for "kl", and the median and the IQR for "median_iqr".
    label_table
        The labels' names and compartments. By default they have FreeSurfer's numbering.
    compartments
        The compartments to cut into parcels; by default as in the workflow.
    parcel_voxels
        About how many voxels a parcel has; by default 15.
    input
        What the file is: "warp" (the default), "log_jacobian" or "jacobian".
    jacobian
        "finite_difference" (the default) or "geometric", as for `log_jacobian`.
    affine
        An ANTs affine whose log-determinant is added. Without it, only the nonlinear part counts.
    template
        The registration's template image, against which the labels are checked.

    Returns
    -------
    pandas.DataFrame
        What `weighted_degree` takes: a row for each parcel, with its number as the index. A parcel in which every
        voxel folds is left out. The attribute `parcels` has each row's region, compartment, size and position, and
        `labels` is the image of the parcels' numbers.

    Raises
    ------
    InputError
        For a wrong argument, a file that the workflow would exclude, or labels that do not fit the warp or the table.

    Examples
    --------
    >>> import morphograph as mg
    >>> brains = mg.synthetic_cohort("warp", per_group=3)
    >>> profiles = mg.parcel_profiles(brains["path"][0], **brains.attrs)
    >>> profiles.shape[1], profiles.parcels["region"].nunique()
    (15, 6)
    >>> len(mg.weighted_degree(profiles)) == len(profiles)
    True
    """
    if not isinstance(metric, str) or metric not in COLUMNS:
        raise InputError(f"'{metric}' is not an edge metric. {suggest(str(metric), COLUMNS)}")
    optional = {"label_table": label_table, "template": template, "affine": affine}
    files = {name: checked_path(path, name) for name, path in optional.items() if path is not None}
    path, files["labels"] = checked_path(warp, "warp"), checked_path(labels, "labels")
    member = Member("", path, path, size=0, affine=files.pop("affine", None))
    choices = {"compartments": compartments, "parcel_voxels": parcel_voxels, "input": input, "jacobian": jacobian}
    settings = checked(Warps, **files, **choices, include_affine=affine is not None)
    if len(settings.parcel_voxels) > 1:
        raise InputError("`parcel_voxels` is one number here. Call the function once for each size.")
    _check_order(path, files["labels"])
    with long_work(2, "Profiling") as bar:
        cut = _cut_for(path, settings, list(files.values()))
        bar.update()
        found = profile_batch([member], cut.parcels, cut.parcels, settings.jacobians)
    if reason := found.records[0].reason:
        raise InputError(reason)
    parcels = cut.table.set_index("parcel")
    values = pd.DataFrame(found.profiles[member.sample], parcels.index, _HEADINGS).iloc[:, COLUMNS[metric]]
    if not (defined := values.notna().all(axis=1)).all():
        log.warning("%s: left out %s in which every voxel folds.", path, counted((~defined).sum(), "parcel"))
    image = nibabel.Nifti1Image(np.array(cut.parcels.numbers, np.int32), cut.grid.affine)
    profiles = Profiles.of(values[defined], parcels=parcels[defined], labels=image)
    profiles.attrs["metric"] = metric
    return profiles


def _check_order(warp: str, labels: str) -> None:
    def holds_vectors(path: str) -> bool:
        return math.prod(open_image(path).shape[3:]) > 1

    if not holds_vectors(warp) and holds_vectors(labels):
        raise InputError("`warp` and `labels` seem to be swapped: `labels` holds vectors. The warp comes first.")


def _cut_for(warp: str, settings: Warps, files: list[str]) -> _Cut:
    grid = common_grid([warp])
    versions = [(os.path.abspath(file), os.stat(file).st_ctime_ns) for file in files if os.path.exists(file)]
    source = (settings.atlas, settings.template, settings.parcel_voxels, versions)
    if _last_cut and _last_cut[0].source == source and _last_cut[0].grid.matches(grid):
        return _last_cut[0]
    anatomy = read_anatomy(settings.template, [warp], grid, settings.jacobians)
    cut = parcellate_file(settings.atlas, grid, settings.parcel_voxels[0], anatomy)
    with TemporaryDirectory() as folder:
        save_volume(cut.parcels, grid, stored := Path(folder, "parcels.nii.gz"))
        _last_cut[:] = [_Cut(source, grid, Parcellation(stored), cut.table)]
    return _last_cut[0]
