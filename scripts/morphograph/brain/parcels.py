"""Cutting anatomical labels into small, compact, connected parcels."""

from collections.abc import Sequence
from contextlib import suppress

import nibabel
import numpy as np
import pandas as pd
from scipy import ndimage
from skimage.measure import label as connected_pieces

from morphograph.arrays import Array
from morphograph.brain.warps import Grid, grid_of, image_data, open_image, read_grid
from morphograph.config.catalogue import MAX_PARCELS
from morphograph.config.settings import Atlas
from morphograph.errors import InputError, StrPath, check_limit, listing, reading
from morphograph.study.label_table import Label, chosen_labels, read_labels

MIN_COVERED = 0.9


def common_grid(paths: Sequence[StrPath]) -> Grid:
    """The grid that most of these images share."""
    grids = []
    for path in paths:
        with suppress(InputError):
            grids.append(read_grid(path))
    return max(grids, key=lambda grid: sum(map(grid.matches, grids))) if grids else read_grid(paths[0])


def parcellate_file(atlas: Atlas, grid: Grid, size: int) -> tuple[Array, pd.DataFrame]:
    """Parcel numbers on `grid`, and a row for each parcel."""
    path, table, compartments = atlas.labels, atlas.label_table, list(atlas.compartments or ())
    if path is None:
        raise InputError("There is no label volume to cut into parcels. Name one with `labels`.")
    names = read_labels(table)
    image = open_image(path)
    with reading(path, "label volume"):
        labels = _whole_numbers(image_data(image, path))
        if unknown := sorted(set(np.unique(labels).tolist()) - set(names) - {0}):
            source = "the label table" if table else "FreeSurfer/SynthSeg numbering"
            raise InputError(
                f"has labels that are not in {source}: {listing(map(str, unknown))}. List them in `label_table`."
            )
        labels[~np.isin(labels, list(chosen_labels(names, compartments)))] = 0
        labels = _on_grid(labels, grid_of(image), grid)
        check_limit(np.count_nonzero(labels) / size, MAX_PARCELS, "parcels", "Raise `parcel_voxels`.")
        parcels = parcellate(labels, size, nibabel.affines.voxel_sizes(grid.affine))
        if parcels.max() < 3:
            raise InputError("gives fewer than three parcels. Check `compartments`, or lower `parcel_voxels`.")
    return parcels, _describe(parcels, labels, names, grid)


def _whole_numbers(values: Array) -> Array:
    if np.prod(values.shape[3:]) != 1 or not (np.abs(values - np.rint(values)) < 1e-3).all():
        raise InputError("is not one volume of whole-number labels. Resample labels by nearest neighbour only.")
    return np.rint(values.reshape(values.shape[:3])).astype(np.int32)


def _on_grid(labels: Array, own: Grid, grid: Grid) -> Array:
    if not labels.any():
        raise InputError("has no label of the chosen compartments. Check `compartments`.")
    if own.matches(grid):
        return labels
    mapped = nibabel.affines.apply_affine(np.linalg.solve(grid.affine, own.affine), np.argwhere(labels))
    covered = ((mapped >= -0.5) & (mapped < np.array(grid.shape) - 0.5)).all(axis=1).mean()
    if covered < MIN_COVERED:
        raise InputError(
            f"the warps' grid ({grid}) misses {1 - covered:.0%} of these labels ({own}). Give labels in the space of "
            "the registration's template, or only the `compartments` that the grid covers."
        )
    to_own = np.linalg.solve(own.affine, grid.affine)
    return ndimage.affine_transform(labels, to_own, output_shape=grid.shape, order=0, mode="grid-constant")


def parcellate(labels: Array, size: int, spacing: Array) -> Array:
    """Halve every connected piece of a label across its longest side until it has about `size` voxels."""
    pieces = connected_pieces(labels, connectivity=1)
    flat = np.flatnonzero(pieces)
    positions = np.column_stack(np.unravel_index(flat, labels.shape)) * spacing
    parcels = np.zeros(labels.shape, np.int32)
    parcels.ravel()[flat] = _bisect(positions, pieces.ravel()[flat] - 1, size) + 1
    # A cut through folded cortex leaves islands; they become parcels, and the small ones join a neighbour.
    return _absorb_small(connected_pieces(parcels, connectivity=1), labels, size).astype(np.int32)


def _bisect(positions: Array, part: Array, size: int) -> Array:
    while True:
        counts = np.bincount(part)
        shares = np.maximum(np.rint(counts / size), 1)
        if shares.max() == 1:
            return part
        centred = positions - np.column_stack([np.bincount(part, axis) / counts for axis in positions.T])[part]
        spread = np.column_stack([np.bincount(part, axis**2) for axis in centred.T])
        # Along the longest axis, and within the last slice along the next, so that the cut is a clean step.
        weights = np.array([1e-6, 1e-3, 1])[np.argsort(np.argsort(np.round(spread, 6), axis=1, kind="stable"), axis=1)]
        height = np.einsum("ij,ij->i", centred, weights[part])
        order = np.argsort(part + (height - height.min()) / (np.ptp(height) * 1.01))
        rank = np.empty(len(part), np.int64)
        rank[order] = np.arange(len(part)) - np.repeat(np.cumsum(counts) - counts, counts)
        split = shares > 1
        upper = split[part] & (rank >= np.rint(counts * (shares // 2) / shares)[part])
        part = (np.arange(len(counts)) + np.cumsum(split) - split)[part] + upper


def _absorb_small(parcels: Array, labels: Array, size: int) -> Array:
    """Smallest first, each parcel under half the size joins the smallest neighbour of its own label."""
    counts = np.bincount(parcels.ravel())
    small = counts < size / 2
    neighbours: dict[int, set[int]] = {}
    for axis in range(3):
        ordered, named = np.moveaxis(parcels, axis, 0), np.moveaxis(labels, axis, 0)
        touching = (ordered[1:] != ordered[:-1]) & (named[1:] == named[:-1])
        pairs = np.column_stack([ordered[1:][touching], ordered[:-1][touching]])
        for a, b in pairs[small[pairs].any(axis=1)].tolist():
            neighbours.setdefault(a, set()).add(b)
            neighbours.setdefault(b, set()).add(a)
    owner = np.arange(len(counts))
    for parcel in sorted(neighbours, key=lambda k: (counts[k], k)):
        if counts[parcel] < size / 2 and (near := neighbours[parcel]):
            host = min(near, key=lambda k: (counts[k], k))
            owner[parcel] = host
            counts[host] += counts[parcel]
            for other in near:
                neighbours[other] = neighbours[other] - {parcel} | ({host} if other != host else near - {host})
    while (owner != owner[owner]).any():
        owner = owner[owner]
    return np.unique(owner, return_inverse=True)[1][parcels]


def _describe(parcels: Array, labels: Array, names: dict[int, Label], grid: Grid) -> pd.DataFrame:
    where = np.nonzero(parcels)
    number = parcels[where] - 1
    counts = np.bincount(number)
    label = np.zeros(len(counts), np.int64)
    label[number] = labels[where]
    centres = nibabel.affines.apply_affine(
        grid.affine, np.column_stack([np.bincount(number, axis) / counts for axis in where])
    )
    return pd.DataFrame(
        {
            "parcel": np.arange(len(counts)) + 1,
            "region": [names[k].name for k in label.tolist()],
            "compartment": [names[k].compartment for k in label.tolist()],
            "voxels": counts,
            **dict(zip("xyz", centres.round(1).T, strict=True)),
        }
    )
