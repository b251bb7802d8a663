"""The objects of a field: its labels if it has any, or else its connected pieces."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from morphograph.arrays import Array
from morphograph.readers.foreground import colour_codes
from morphograph.readers.raster import Layers, Raster

# Most neighbours of a label's pixels have that label. Those of a grey level on a soft edge do not.
MIN_FLAT_SHARE = 0.5


class FieldObject(NamedTuple):
    """`pixels` are those of the object within its bounding `box`."""

    number: int
    box: tuple[slice, ...]
    pixels: Array


def labelled_objects(raster: Raster, mask: Array) -> Iterator[FieldObject] | None:
    """Each label within the mask; None if the image is not one of labels.

    Whole positive values are their own numbers. Colours and other values are numbered in rising order.
    """
    inside = raster.pixels[mask]
    if raster.layers is Layers.COLOURS_AND_ALPHA:
        inside = inside[:, :-1]
    if raster.is_lossy or (inside == inside[0]).all():
        return None
    is_grey = bool((inside == inside[:, :1]).all())
    values, ranks = np.unique(colour_codes(list(inside.T[:1] if is_grey else inside.T)), return_inverse=True)
    labels = np.zeros(mask.shape, np.int32)
    labels[mask] = ranks + 1
    if not _are_flat(labels, len(values)):
        return None
    are_numbers = is_grey and bool(((values > 0) & (values % 1 == 0)).all())
    return _cut_out(labels, map(int, values) if are_numbers else range(1, len(values) + 1))


def connected_objects(mask: Array) -> Iterator[FieldObject]:
    """Each connected piece, numbered in scan order."""
    pieces, count = ndimage.label(mask, structure=np.ones((3,) * mask.ndim))
    return _cut_out(pieces, range(1, count + 1))


def _cut_out(labels: Array, numbers: Iterable[int]) -> Iterator[FieldObject]:
    for label, (number, box) in enumerate(zip(numbers, ndimage.find_objects(labels), strict=True), 1):
        yield FieldObject(number, box, labels[box] == label)


def _are_flat(labels: Array, count: int) -> bool:
    alike, unlike = np.zeros((2, count + 1))
    for axis in range(labels.ndim):
        along = np.moveaxis(labels, axis, 0)
        both_inside = (along[1:] > 0) & (along[:-1] > 0)
        a, b = along[1:][both_inside], along[:-1][both_inside]
        alike += 2 * np.bincount(a[a == b], minlength=count + 1)
        unlike += np.bincount(np.append(a[a != b], b[a != b]), minlength=count + 1)
    is_flat = (alike >= MIN_FLAT_SHARE * (alike + unlike))[1:]
    return bool(is_flat.mean() > 0.5)
