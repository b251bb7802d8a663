"""Masks and ready skeletons, whole or object by object.

Arrays run ([z,] y, x) and graphs (x, y[, z]), so coordinates are reversed on the way out.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import ndimage

from morphograph.arrays import Array
from morphograph.config.settings import Reading
from morphograph.errors import InputError, StrPath, reading
from morphograph.graph.normal import Segments
from morphograph.graph.shape import ShapeGraph
from morphograph.graph.skeleton import skeleton_segments, tidy_junctions, tree_of
from morphograph.readers.faults import exposing_machine_faults
from morphograph.readers.finishing import finish
from morphograph.readers.foreground import foreground
from morphograph.readers.image import load_image
from morphograph.readers.scale import scale_of

# The cover of a mask is judged on about this many of its pixels.
COVER_PIXELS = 2000
# The background that is put around an object cut from its field, in pixels.
MARGIN = 1


class NoSkeletonError(InputError):
    """The mask holds only specks."""


def load_mask(path: StrPath, settings: Reading) -> tuple[Array, Array]:
    """The object's pixels after closing, and the spacing of each array axis."""
    with exposing_machine_faults(path):
        image = load_image(path)
    mask = foreground(image.pixels, settings.threshold, settings.foreground)
    if image.voxel_size and not settings.voxel_size:
        voxel_size = image.voxel_size
    else:
        voxel_size = scale_of(settings, mask.ndim, has_depth=mask.ndim == 3)
    if settings.closing:
        mask = _closed(mask, settings.closing)
    return np.ascontiguousarray(mask), np.array(voxel_size[::-1], float)


def read(path: StrPath, settings: Reading) -> Segments:
    """The skeleton of all that the mask holds."""
    mask, spacing = load_mask(path, settings)
    return _skeleton(mask, spacing, settings.min_pixels, area_fraction=np.count_nonzero(mask) / mask.size)


def read_objects(path: StrPath, settings: Reading) -> Iterator[tuple[int, ShapeGraph]]:
    """Each connected object with its number in scan order. Specks with no skeleton of `min_pixels` are passed over."""
    with reading(path, "mask"):
        mask, spacing = load_mask(path, settings)
        numbers, _ = ndimage.label(mask, structure=np.ones((3,) * mask.ndim))
        for number, box in enumerate(ndimage.find_objects(numbers), 1):
            own = numbers[box] == number
            if np.count_nonzero(own) < settings.min_pixels:
                continue
            try:
                segments = _skeleton(np.pad(own, MARGIN), spacing, settings.min_pixels)
            except NoSkeletonError:
                continue
            corner = np.array([side.start - MARGIN for side in box]) * spacing
            in_field = replace(segments, vertices=segments.vertices + corner[::-1])
            yield number, finish(in_field, "mask", settings)


def _closed(mask: Array, radius: int) -> Array:
    from skimage.morphology import ball, closing, disk

    footprint = disk(radius) if mask.ndim == 2 else ball(radius)
    # Padded, so that closing neither eats nor thickens what touches the border.
    padded = closing(np.pad(mask, radius), footprint, mode="constant")
    return padded[(slice(radius, -radius),) * mask.ndim]


def _skeleton(mask: Array, spacing: Array, min_pixels: int, **facts: float) -> Segments:
    segments = skeleton_segments(mask, spacing, min_pixels)
    if not len(segments.links):
        raise NoSkeletonError(
            f"its skeleton has no piece of {min_pixels} pixels or more. Check the mask, or lower `min_pixels`."
        )
    info = {
        **segments.info,
        **facts,
        "area": float(np.count_nonzero(mask) * spacing.prod()),
        "mask_cover": _cover(mask, spacing, segments),
        "pixel": float(spacing.mean()),
    }
    tidied = tidy_junctions(segments, float(spacing.min()))
    return replace(tidied, vertices=tidied.vertices[:, ::-1], info=info)


def _cover(mask: Array, spacing: Array, segments: Segments) -> float:
    """The share of the object that the skeleton's discs explain; low for blobs, noise and lost parts."""
    assert segments.radii is not None
    inside = np.flatnonzero(mask)
    sample = inside[:: max(len(inside) // COVER_PIXELS, 1)]
    positions = np.column_stack(np.unravel_index(sample, mask.shape)) * spacing
    linked = np.flatnonzero(np.bincount(segments.links.ravel()))
    distance, nearest = tree_of(segments.vertices[linked]).query(positions)
    reach = segments.radii[linked[nearest]] + spacing.max()
    return float(np.mean(distance <= reach))
