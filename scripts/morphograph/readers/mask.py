"""Masks and ready skeletons, whole or object by object."""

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
from morphograph.readers.finishing import finish
from morphograph.readers.foreground import foreground
from morphograph.readers.image import load_image
from morphograph.readers.scale import scale_of


class NoSkeletonError(InputError):
    """The mask holds only specks."""


def load_mask(path: StrPath, settings: Reading) -> tuple[Array, Array]:
    """The object's pixels after closing, and the spacing of each array axis."""
    pixels, recorded = load_image(path)
    mask = foreground(pixels, settings.threshold, settings.foreground)
    size = recorded if recorded and not settings.voxel_size else scale_of(settings, mask.ndim, mask.ndim == 3)
    if radius := settings.closing:
        from skimage.morphology import ball, closing, disk

        # Padded, so that closing neither eats nor thickens what touches the border.
        inner = (slice(radius, -radius),) * mask.ndim
        mask = closing(np.pad(mask, radius), (disk if mask.ndim == 2 else ball)(radius), mode="constant")[inner]
    return np.ascontiguousarray(mask), np.array(size[::-1], float)


def read(path: StrPath, settings: Reading) -> Segments:
    mask, spacing = load_mask(path, settings)
    return _segments(mask, spacing, settings, area_fraction=np.count_nonzero(mask) / mask.size)


def read_objects(path: StrPath, settings: Reading) -> Iterator[tuple[int, ShapeGraph]]:
    """Each connected object with its number in scan order. Specks with no skeleton of `min_pixels` are passed over."""
    with reading(path, "mask"):
        mask, spacing = load_mask(path, settings)
        objects, _ = ndimage.label(mask, np.ones((3,) * mask.ndim))
        for number, box in enumerate(ndimage.find_objects(objects), 1):
            own = objects[box] == number
            if np.count_nonzero(own) < settings.min_pixels:
                continue
            try:
                segments = _segments(np.pad(own, 1), spacing, settings)
            except NoSkeletonError:
                continue
            corner = (np.array([part.start - 1 for part in box]) * spacing)[::-1]
            yield number, finish(replace(segments, vertices=segments.vertices + corner), "mask", settings)


def _segments(mask: Array, spacing: Array, settings: Reading, **facts: float) -> Segments:
    segments = skeleton_segments(mask, spacing, settings.min_pixels)
    if not len(segments.links):
        raise NoSkeletonError(
            f"its skeleton has no piece of {settings.min_pixels} pixels or more. Check the mask, or lower `min_pixels`."
        )
    assert segments.radii is not None
    info = {
        **segments.info,
        **facts,
        "area": float(np.count_nonzero(mask) * spacing.prod()),
        "mask_cover": _cover(mask, spacing, segments),
        "pixel": float(spacing.mean()),
    }
    merged = tidy_junctions(segments, float(spacing.min()))
    return replace(merged, vertices=merged.vertices[:, ::-1], info=info)


def _cover(mask: Array, spacing: Array, segments: Segments) -> float:
    """The share of the object that the skeleton's discs explain; low for blobs, noise and lost parts."""
    assert segments.radii is not None
    flat = np.flatnonzero(mask)
    pixels = np.column_stack(np.unravel_index(flat[:: max(len(flat) // 2000, 1)], mask.shape)) * spacing
    used = np.flatnonzero(np.bincount(segments.links.ravel()))
    gap, nearest = tree_of(segments.vertices[used]).query(pixels)
    return float(np.mean(gap <= segments.radii[used[nearest]] + spacing.max()))
