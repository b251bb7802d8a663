"""Masks and ready skeletons, whole or object by object.

Arrays run ([z,] y, x) and graphs (x, y[, z]), so coordinates are reversed on the way out.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.config.settings import Reading
from morphograph.errors import InputError, StrPath, reading
from morphograph.graph.normal import Segments
from morphograph.graph.pixels import indices_of, tree_of
from morphograph.graph.shape import ShapeGraph
from morphograph.graph.skeleton import refined_in_3d, skeleton_segments, tidy_junctions
from morphograph.readers.faults import exposing_machine_faults
from morphograph.readers.finishing import finish
from morphograph.readers.image import load_image
from morphograph.readers.objects import FieldObject, connected_objects, labelled_objects
from morphograph.readers.raster import Raster
from morphograph.readers.scale import scaled, voxel_size_of
from morphograph.readers.selection import chosen_layers, mask_of

# The cover of a mask is judged on about this many of its pixels.
COVER_PIXELS = 2000
# The background that is put around an object cut from its field, in pixels.
MARGIN = 1
# Headers keep voxel sizes in single precision.
SPACING_DECIMALS = 6


class NoSkeletonError(InputError):
    """The mask holds only specks."""


class Mask(NamedTuple):
    """The object's pixels, the spacing of each array axis, and the unit of that if it has a name."""

    pixels: Array
    spacing: Array
    unit: str | None


def load_mask(path: StrPath, settings: Reading) -> Mask:
    """All that the settings take for the object, after closing."""
    _, mask = _load(path, settings)
    return mask._replace(pixels=_closed(mask.pixels, settings.closing))


def _load(path: StrPath, settings: Reading) -> tuple[Raster, Mask]:
    with exposing_machine_faults(path):
        raster = chosen_layers(load_image(path), settings)
    voxel_size, unit = voxel_size_of(raster.calibration, settings, raster.dim)
    return raster, Mask(np.ascontiguousarray(mask_of(raster, settings)), np.array(voxel_size[::-1], float), unit)


def read(path: StrPath, settings: Reading) -> Segments:
    """The skeleton of all that the mask holds."""
    mask = load_mask(path, settings)
    area_fraction = np.count_nonzero(mask.pixels) / mask.pixels.size
    return _skeleton(mask, settings, area_fraction=area_fraction, frame_size=_frame_size(mask))


def _frame_size(mask: Mask) -> float:
    """The side of a square with the area of one slice."""
    return float(np.sqrt(np.prod((mask.pixels.shape * mask.spacing)[-2:])))


def read_objects(path: StrPath, settings: Reading) -> Iterator[tuple[int, ShapeGraph]]:
    """Each label, or in a plain mask each connected object, with its number. Mere specks are passed over."""
    with reading(path, "mask"):
        raster, mask = _load(path, settings)
        for number, box, own in _objects(raster, mask.pixels, settings):
            if np.count_nonzero(own) < settings.min_pixels:
                continue
            try:
                segments = _skeleton(mask._replace(pixels=np.pad(own, MARGIN)), settings, frame_size=_frame_size(mask))
            except NoSkeletonError:
                continue
            corner = np.array([side.start - MARGIN for side in box]) * mask.spacing
            in_field = replace(segments, vertices=segments.vertices + corner[::-1])
            yield number, finish(in_field, "mask", settings)


def pixels_by_sample(row: str, path: StrPath, settings: Reading) -> dict[str, Array]:
    """The mask of a row of the sheet. With `objects: each`, that of each object, within its bounding box."""
    if settings.objects == "whole":
        return {row: load_mask(path, settings).pixels}
    raster, mask = _load(path, settings)
    return {f"{row}#{number}": pixels for number, _, pixels in _objects(raster, mask.pixels, settings)}


def _objects(raster: Raster, mask: Array, settings: Reading) -> Iterator[FieldObject]:
    """What passes a threshold has no labels. Labels are closed one by one, so that they stay apart."""
    labels = labelled_objects(raster, mask) if settings.threshold is None else None
    if labels is None:
        return connected_objects(_closed(mask, settings.closing))
    return (label._replace(pixels=_closed(label.pixels, settings.closing)) for label in labels)


def _closed(mask: Array, radius: int) -> Array:
    if not radius:
        return mask
    from skimage.morphology import ball, closing, disk

    footprint = disk(radius) if mask.ndim == 2 else ball(radius)
    # Padded, so that closing neither eats nor thickens what touches the border.
    padded = closing(np.pad(mask, radius), footprint, mode="constant")
    return np.ascontiguousarray(padded[(slice(radius, -radius),) * mask.ndim])


def _skeleton(mask: Mask, settings: Reading, **facts: float) -> Segments:
    # Thinning has many ties. It works in steps of the finest axis, so that the unit's rounding decides none of them.
    step = float(mask.spacing.min())
    in_steps = np.round(mask.spacing / step, SPACING_DECIMALS)
    segments = skeleton_segments(mask.pixels, in_steps, settings.min_pixels, _widest_gap(settings) / step)
    if not len(segments.links):
        raise NoSkeletonError(
            f"its skeleton has no piece of {settings.min_pixels} pixels or more. Check the mask, or lower `min_pixels`."
        )
    info = {
        **facts,
        "area": float(np.count_nonzero(mask.pixels) * mask.spacing.prod()),
        "mask_cover": _cover(mask.pixels, in_steps, segments),
        "pixel": float(np.sort(mask.spacing)[:2].mean()),  # within a slice
        **({"unit": mask.unit} if mask.unit else {}),
    }
    tidied = tidy_junctions(segments, pixel=1)
    if mask.pixels.ndim == 3:
        tidied = refined_in_3d(tidied, mask.pixels, in_steps)
    return scaled(replace(tidied, vertices=tidied.vertices[:, ::-1], info=segments.info | info), step)


def _widest_gap(settings: Reading) -> float:
    if not settings.joins_pieces("mask"):
        return 0
    return np.inf if settings.max_gap is None else settings.max_gap


def _cover(mask: Array, spacing: Array, segments: Segments) -> float:
    """The share of the object that the skeleton's discs explain; low for blobs, noise and lost parts."""
    assert segments.radii is not None
    inside = np.flatnonzero(mask)
    sample = inside[:: max(len(inside) // COVER_PIXELS, 1)]
    positions = indices_of(sample, mask.shape) * spacing
    linked = np.flatnonzero(np.bincount(segments.links.ravel()))
    distance, nearest = tree_of(segments.vertices[linked]).query(positions)
    reach = segments.radii[linked[nearest]] + spacing.max()
    return float(np.mean(distance <= reach))
