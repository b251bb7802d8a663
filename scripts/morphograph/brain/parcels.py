"""From an atlas's files to parcels on the cohort's grid, and the table that describes them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import nibabel
import numpy as np
import pandas as pd

from morphograph.arrays import Array, norms, offsets_of, position_decimals
from morphograph.brain.anatomy import Anatomy
from morphograph.brain.cutting import parcellate
from morphograph.brain.grouping import Grouping
from morphograph.brain.label_checks import check_labels
from morphograph.brain.resampling import resampled
from morphograph.brain.volumes import Grid, Volume, grid_beside, image_data, open_image
from morphograph.brain.warps import read_grid
from morphograph.config.parcel_measures import MAX_PARCELS
from morphograph.config.settings import Atlas
from morphograph.errors import InputError, StrPath, check_limit, listing, log, reading
from morphograph.study.label_table import Label, chosen_labels, read_labels

# The share of the labelled voxels that must lie within the cohort's grid.
MIN_COVERED = 0.9
# Labels that were stored as floats may be this far from a whole number.
LABEL_TOLERANCE = 1e-3


class Cut(NamedTuple):
    """Parcels and whole regions, each numbered from 1 on the cohort's grid, and each with a table that lists them."""

    parcels: Array
    table: pd.DataFrame
    regions: Array
    coverage: pd.DataFrame


def common_grid(paths: Sequence[StrPath]) -> Grid:
    """The grid that most of these images share. Bad files have no say, and are excluded when they are read."""
    grids = []
    for path in paths:
        with suppress(InputError):
            grids.append(read_grid(path))
    if not grids:
        return read_grid(paths[0])  # which raises that file's error
    return max(grids, key=lambda grid: sum(grid.matches(other) for other in grids))


def parcellate_file(atlas: Atlas, grid: Grid, size: int, anatomy: Anatomy | None = None) -> Cut:
    """Parcels of about `size` voxels on `grid`. With `anatomy`, the labels are first checked against it."""
    if atlas.labels is None:
        raise InputError("There is no label volume to cut into parcels. Name one with `labels`.")
    names = read_labels(atlas.label_table)
    image = open_image(atlas.labels)
    with reading(atlas.labels, "label volume"):
        labels, own = _whole_numbers(image_data(image, atlas.labels)), grid_beside(image, grid)
        _require_known(labels, names, atlas)
        for doubt in check_labels(Volume(labels, own), names, grid, *anatomy) if anatomy else ():
            log.warning(doubt)
        _keep_chosen(labels, names, atlas)
        labels = _on_grid(labels, own, grid)
        check_limit(np.count_nonzero(labels) / size, MAX_PARCELS, "parcels", "Raise `parcel_voxels`.")
        parcels = parcellate(labels, size, nibabel.affines.voxel_sizes(grid.affine))
        if parcels.max() < 3:
            raise InputError("gives fewer than three parcels. Check `compartments`, or lower `parcel_voxels`.")
    regions, coverage = _regions(labels, names, parcels)
    return Cut(parcels, _describe(parcels, labels, names, grid), regions, coverage)


def _regions(labels: Array, names: dict[int, Label], parcels: Array) -> tuple[Array, pd.DataFrame]:
    """Labels with one name and compartment are one region."""
    inside = labels != 0
    present, label_of_voxel = np.unique(labels[inside], return_inverse=True)
    number_of: dict[Label, int] = {}
    named = [Label(names[label].name, names[label].compartment) for label in present.tolist()]
    numbers = np.array([number_of.setdefault(label, len(number_of) + 1) for label in named])
    regions = np.zeros(labels.shape, np.int32)
    regions[inside] = numbers[label_of_voxel]
    coverage = {
        "number": list(number_of.values()),
        "region": [label.name for label in number_of],
        "compartment": [label.compartment for label in number_of],
        "voxels": np.bincount(regions[inside])[1:],
        "voxels_left_out": np.bincount(regions[inside], parcels[inside] == 0)[1:].astype(int),
    }
    return regions, pd.DataFrame(coverage)


def _whole_numbers(values: Array) -> Array:
    is_one_volume = np.prod(values.shape[3:]) == 1
    if not is_one_volume or not (np.abs(values - np.rint(values)) < LABEL_TOLERANCE).all():
        raise InputError("is not one volume of whole-number labels. Resample labels by nearest neighbour only.")
    return np.rint(values.reshape(values.shape[:3])).astype(np.int32)


def _require_known(labels: Array, names: dict[int, Label], atlas: Atlas) -> None:
    if unknown := sorted(set(np.unique(labels).tolist()) - set(names) - {0}):
        source = "the label table" if atlas.label_table else "FreeSurfer/SynthSeg numbering"
        raise InputError(
            f"has labels that are not in {source}: {listing(map(str, unknown))}. Check that the table is "
            "this atlas's, or list them in `label_table`."
        )


def _keep_chosen(labels: Array, names: dict[int, Label], atlas: Atlas) -> None:
    """Set the labels outside the chosen compartments to 0, in place."""
    chosen = chosen_labels(names, list(atlas.compartments or ()))
    labels[~np.isin(labels, list(chosen))] = 0
    if not labels.any():
        raise InputError("has no label of the chosen compartments. Check `compartments`.")


def _on_grid(labels: Array, own: Grid, grid: Grid) -> Array:
    """Resample labels from their `own` grid by nearest neighbour."""
    if own.matches(grid):
        return labels
    own_to_grid = np.linalg.solve(grid.affine, own.affine)
    indices = nibabel.affines.apply_affine(own_to_grid, np.argwhere(labels))
    # A voxel reaches half a step to either side of its index.
    covered = ((indices >= -0.5) & (indices < np.array(grid.shape) - 0.5)).all(axis=1).mean()
    if covered < MIN_COVERED:
        raise InputError(
            f"the warps' grid ({grid}) misses {1 - covered:.0%} of these labels ({own}). Give labels in the space of "
            "the registration's template, or only the `compartments` that the grid covers."
        )
    return resampled(Volume(labels, own), grid, order=0)


def _centres_within(parcels: Array, voxels: Array, by_parcel: Grouping) -> Array:
    """Each parcel's centroid, or its voxel nearest to that where a curved parcel misses it or has it on its edge."""
    centres = by_parcel.means(voxels)
    numbers = np.arange(len(centres)) + 1
    is_within = np.all(
        [parcels[tuple(np.rint(centres + shift).astype(int).T)] == numbers for shift in (-0.1, 0.1)], axis=0
    )
    order = np.lexsort((norms(voxels - centres[by_parcel.group]), by_parcel.group))
    return np.where(is_within[:, None], centres, voxels[order[offsets_of(by_parcel.counts)[:-1]]])


def _describe(parcels: Array, labels: Array, names: dict[int, Label], grid: Grid) -> pd.DataFrame:
    voxels = np.nonzero(parcels)
    by_parcel = Grouping(parcels[voxels] - 1)
    label_of_parcel = np.zeros(len(by_parcel.counts), np.int64)
    label_of_parcel[by_parcel.group] = labels[voxels]
    regions = [names[label] for label in label_of_parcel.tolist()]
    centres = nibabel.affines.apply_affine(grid.affine, _centres_within(parcels, np.column_stack(voxels), by_parcel))
    x, y, z = centres.round(position_decimals(grid.affine) + 1).T
    return pd.DataFrame(
        {
            "parcel": np.arange(len(regions)) + 1,
            "region": [region.name for region in regions],
            "compartment": [region.compartment for region in regions],
            "voxels": by_parcel.counts,
            "x": x,
            "y": y,
            "z": z,
        }
    )
