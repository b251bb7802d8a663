"""Whether the labels that a table calls left and right lie so. No place or size of the brain is assumed."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage

from morphograph.arrays import Array
from morphograph.brain.volumes import Grid, Volume
from morphograph.errors import InputError, listing
from morphograph.study.label_names import LEFT, RIGHT
from morphograph.study.label_table import Label

# Finer labels are thinned to about this many voxels.
SAMPLED_VOXELS = 100_000
# Two sides lie apart if this share of the pairs of a left and a right voxel is in one order.
APART = 0.9
# The smaller side's share of the two: below the first it is too small to judge by, below the second worth a word.
STRAY, UNEVEN = 0.1, 1 / 3
# So many labels, or pairs of them, are needed for a verdict on their symmetry.
MIN_FOR_SYMMETRY = 8
# In a whole brain, the mirror image of a label tells which label it is for at least this share of the voxels.
SYMMETRIC = 0.55
# The middle of the labels is this share of their width.
CENTRAL = 0.1
# Namesakes on the two sides lie closer, seen from the side, than this share of the distance between any two regions.
NAMESAKE_GAP = 0.6
# Namesakes have changed places if they are in the wrong order by this share of the labels' width.
SWAPPED = 0.05
_OTHER_TABLE = "`label_table` seems to be that of another atlas. Give the table that came with these labels."


class _Voxels(NamedTuple):
    """The RAS position and the label of each labelled voxel, or of an even sample of them."""

    positions: Array
    labels: Array


class _Namesakes(NamedTuple):
    """A structure that is labelled on both sides, and the centre of each."""

    structure: str
    left: Array
    right: Array


def side_doubts(labels: Volume, names: Mapping[int, Label], cohort: Grid) -> Iterator[str]:
    """Sentences on what is doubtful about the sides. Raises InputError for what is surely wrong."""
    labels = _thinned(labels)
    indices = np.nonzero(labels.values)
    voxels = _Voxels(apply_affine(labels.grid.affine, np.column_stack(indices)), labels.values[indices])
    left, right = (
        voxels.positions[np.isin(voxels.labels, [index for index, label in names.items() if label.side == side])]
        for side in (LEFT, RIGHT)
    )
    if not len(left) + len(right):
        return
    larger_side, larger = (LEFT, left) if len(left) > len(right) else (RIGHT, right)
    smaller_share = 1 - len(larger) / (len(left) + len(right))
    balance = f"{1 - smaller_share:.1%} of the voxels whose label has a side are named {larger_side}"
    if smaller_share >= STRAY:
        yield from _order_doubts(left, right, _namesakes(voxels, names))
    elif _is_whole_brain(labels, voxels) and _straddles(larger[:, 0], voxels.positions[:, 0].mean()):
        raise InputError(f"covers both hemispheres, but {balance}. {_OTHER_TABLE}")
    else:
        yield from _hemisphere_doubts(larger_side, larger[:, 0], cohort)
    if 0 < smaller_share < UNEVEN:
        yield f"{balance}. Check that `label_table` belongs to these labels."


def _thinned(labels: Volume) -> Volume:
    step = math.ceil((np.count_nonzero(labels.values) / SAMPLED_VOXELS) ** (1 / 3))
    values = labels.values[::step, ::step, ::step]
    return Volume(values, Grid(values.shape, labels.grid.affine @ np.diag([step, step, step, 1])))


def _order_doubts(left: Array, right: Array, namesakes: list[_Namesakes]) -> Iterator[str]:
    """In RAS coordinates, right has the larger x."""
    in_order = _share_in_order(left[:, 0], right[:, 0])
    if in_order < 1 - APART:
        raise InputError(
            f"is mirrored: the labels named left lie on the right (x = {left[:, 0].mean():+.3g} mm), and those named "
            f"right on the left (x = {right[:, 0].mean():+.3g} mm). Correct the volume's orientation, or the sides in "
            "`label_table`."
        )
    if in_order > APART:
        _check_namesakes(namesakes, width=np.ptp(np.append(left[:, 0], right[:, 0])))
        return
    across = right.mean(axis=0) - left.mean(axis=0)
    if _share_in_order(left @ across, right @ across) < APART:
        raise InputError(f"has the labels named left and those named right mixed on both sides. {_OTHER_TABLE}")
    yield (
        "The labels named left and right do not lie apart along the header's x axis, so their sides could not be "
        "checked. Either the header's axes are not anatomical, or `label_table` is that of another atlas."
    )


def _share_in_order(lower: Array, higher: Array) -> float:
    """Of all pairs of one value from each: Mann and Whitney's U, as a share."""
    below, up_to = (np.searchsorted(np.sort(lower), higher, side) for side in ("left", "right"))
    return float((below + up_to).mean() / 2 / len(lower))


def _namesakes(voxels: _Voxels, names: Mapping[int, Label]) -> list[_Namesakes]:
    indices: dict[tuple[str, str], list[int]] = {}
    for index in np.unique(voxels.labels).tolist():
        indices.setdefault((names[index].structure, names[index].side), []).append(index)

    def centre(structure: str, side: str) -> Array:
        return voxels.positions[np.isin(voxels.labels, indices[structure, side])].mean(axis=0)

    both = [structure for structure, side in indices if structure and side == LEFT and (structure, RIGHT) in indices]
    return [_Namesakes(structure, centre(structure, LEFT), centre(structure, RIGHT)) for structure in both]


def _check_namesakes(pairs: list[_Namesakes], width: float) -> None:
    """Each pair must be in order, and be mirror images on the whole. Numbered parcels need not be the second."""
    named = [pair for pair in pairs if not any(map(str.isdigit, pair.structure))]
    if len(named) >= MIN_FOR_SYMMETRY:
        from_the_side = np.array([[pair.left[1:], pair.right[1:]] for pair in named])
        gaps = np.linalg.norm(from_the_side[:, None, 0] - from_the_side[None, :, 1], axis=-1)
        if np.median(gaps.diagonal()) > NAMESAKE_GAP * np.median(gaps):
            raise InputError(f"has left and right labels of one name in unrelated places. {_OTHER_TABLE}")
    if swapped := [pair.structure for pair in pairs if pair.left[0] - pair.right[0] > SWAPPED * width]:
        raise InputError(f"has left and right exchanged for {listing(swapped, 5)}. Correct them in `label_table`.")


def _is_whole_brain(labels: Volume, voxels: _Voxels) -> bool:
    """Whether many labels mirror onto each other, or onto a part of their own, about the labels' middle.

    Boxes, and slabs that run through the middle, do so within one hemisphere too, and have no say.
    """
    from_middle = voxels.positions[:, 0] - voxels.positions[:, 0].mean()
    mirrored = voxels.positions - np.outer(2 * from_middle, [1, 0, 0])
    to_indices = np.linalg.inv(labels.grid.affine)
    opposite = ndimage.map_coordinates(labels.values, np.rint(apply_affine(to_indices, mirrored)).T, order=0)
    is_central = np.abs(from_middle) < CENTRAL * np.abs(from_middle).max()
    indices = np.argwhere(labels.values)
    sizes, explained = [], 0
    for label in np.unique(voxels.labels):
        own = voxels.labels == label
        is_box = np.prod(np.ptp(indices[own], axis=0) + 1) == own.sum()
        is_slab = is_central[own].mean() > CENTRAL / 2 and _straddles(from_middle[own], 0)
        if not is_box and not is_slab:
            sizes.append(own.sum())
            explained += np.unique(opposite[own & (opposite != 0)], return_counts=True)[1].max(initial=0)
    return len(sizes) >= MIN_FOR_SYMMETRY and explained > SYMMETRIC * sum(sizes) and sum(sizes) > UNEVEN * len(indices)


def _straddles(x: Array, middle: float) -> bool:
    return bool(UNEVEN < np.mean(x > middle) < 1 - UNEVEN)


def _hemisphere_doubts(side: str, x: Array, cohort: Grid) -> Iterator[str]:
    """One hemisphere has no midline of its own, but a template is mostly centred on its grid."""
    share_right = np.mean(x > cohort.corners[:, 0].mean())
    if (share_right if side == LEFT else 1 - share_right) > APART:
        yield f"The labels are named {side}, but lie in the other half of the warps' grid. Check if they are mirrored."
