"""Cutting an array of labels into small, compact, connected parcels."""

import numpy as np
from skimage.measure import label as connected_pieces

from morphograph.arrays import Array, offsets_of
from morphograph.brain.grouping import Grouping

# A part's voxels are ordered along its longest axis, within a slice along the next, and then along the shortest,
# so that a cut is a clean step. These are the weights of the shortest, middle and longest axis in that order.
AXIS_WEIGHTS = np.array([1e-6, 1e-3, 1])
# Axes whose spreads agree to this many decimals are tied, whatever rounding did to them.
SPREAD_DECIMALS = 6
# A single voxel has no spread.
MIN_VOXELS = 2


def parcellate(labels: Array, size: int, spacing: Array) -> Array:
    """Halve every connected piece of a label across its longest side until it has about `size` voxels.

    Parcels are numbered from 1. Voxels of label 0 stay 0, and so do scraps: pieces of under half the size, which
    have too few voxels for a profile and no neighbour of their own label to join.
    """
    pieces = connected_pieces(labels, connectivity=1)
    voxels = np.flatnonzero(pieces)
    positions = np.column_stack(np.unravel_index(voxels, labels.shape)) * spacing
    parcels = np.zeros(labels.shape, np.int32)
    parcels.ravel()[voxels] = _bisect(positions, pieces.ravel()[voxels] - 1, size) + 1
    # A cut through folded cortex leaves islands; they become parcels, and the small ones join a neighbour.
    min_voxels = max(size / 2, MIN_VOXELS)
    parcels = _absorb_small(connected_pieces(parcels, connectivity=1), labels, min_voxels)
    is_kept = np.bincount(parcels.ravel()) >= min_voxels
    is_kept[0] = False
    return (np.cumsum(is_kept) * is_kept).astype(np.int32)[parcels]


def _bisect(positions: Array, part: Array, size: int) -> Array:
    """Each voxel's final part, from 0. Every round cuts in two all the parts that are due more than one parcel."""
    while True:
        parts = Grouping(part)
        parcels_due = np.maximum(np.rint(parts.counts / size), 1)
        is_cut = parcels_due > 1
        if not is_cut.any():
            return part
        # The lower half takes the voxels for half of the parcels due, rounded down.
        lower_count = np.rint(parts.counts * (parcels_due // 2) / parcels_due)
        in_upper_half = is_cut[part] & (_ranks_along_longest_axis(positions, parts) >= lower_count[part])
        # The two halves of a part get successive numbers.
        first_number = offsets_of(np.where(is_cut, 2, 1))
        part = first_number[part]
        part[in_upper_half] += 1


def _ranks_along_longest_axis(positions: Array, parts: Grouping) -> Array:
    centred = positions - parts.means(positions)[parts.group]
    spreads = np.round(parts.sums(centred**2), SPREAD_DECIMALS)
    axis_ranks = np.argsort(np.argsort(spreads, axis=1, kind="stable"), axis=1)
    height = np.einsum("ij,ij->i", centred, AXIS_WEIGHTS[axis_ranks][parts.group])
    # With heights scaled to below 1, one sort orders by part and then by height.
    fraction = (height - height.min()) / (np.ptp(height) * 1.01)
    return parts.ranks(np.argsort(parts.group + fraction))


def _absorb_small(parcels: Array, labels: Array, min_voxels: float) -> Array:
    """Smallest first, each parcel under `min_voxels` joins the smallest neighbour of its own label."""
    counts = np.bincount(parcels.ravel())
    neighbours = _neighbours_of_small(parcels, labels, is_small=counts < min_voxels)
    joined_to = np.arange(len(counts))

    def by_size(parcel: int) -> tuple[int, int]:
        return counts[parcel], parcel

    for parcel in sorted(neighbours, key=by_size):
        around = neighbours[parcel]
        if counts[parcel] < min_voxels and around:
            host = min(around, key=by_size)
            joined_to[parcel] = host
            counts[host] += counts[parcel]
            # The host takes the parcel's place among its neighbours.
            neighbours[host].remove(parcel)
            for other in around - {host}:
                neighbours[other].remove(parcel)
                neighbours[other].add(host)
                neighbours[host].add(other)
    # A host may have joined another in its turn.
    while (joined_to != joined_to[joined_to]).any():
        joined_to = joined_to[joined_to]
    _, new_number = np.unique(joined_to, return_inverse=True)
    return new_number[parcels]


def _neighbours_of_small(parcels: Array, labels: Array, is_small: Array) -> dict[int, set[int]]:
    """Which parcels of one label share a face, for the pairs in which at least one is small."""
    neighbours: dict[int, set[int]] = {}
    for axis in range(parcels.ndim):
        parcel_slices, label_slices = np.moveaxis(parcels, axis, 0), np.moveaxis(labels, axis, 0)
        touching = (parcel_slices[1:] != parcel_slices[:-1]) & (label_slices[1:] == label_slices[:-1])
        pairs = np.column_stack([parcel_slices[1:][touching], parcel_slices[:-1][touching]])
        for one, other in pairs[is_small[pairs].any(axis=1)].tolist():
            neighbours.setdefault(one, set()).add(other)
            neighbours.setdefault(other, set()).add(one)
    return neighbours
