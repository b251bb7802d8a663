"""TIFF images and stacks: which axis is which, and whether the file is whole."""

import math
import struct
import zlib
from typing import Any

import numpy as np

from morphograph.arrays import Array
from morphograph.errors import InputError, StrPath, reading
from morphograph.readers.raster import Layers, Raster, check_size, raster_of
from morphograph.readers.tiff_calibration import tiff_calibration

# tifffile's letters for axes. Pages that no metadata explain are I or Q.
SAMPLE_AXIS, CHANNEL_AXIS, TIME_AXIS, SPATIAL_AXES = "S", "C", "T", "ZIQYX"
_COLOUR_MODELS = ("RGB", "YCBCR", "SEPARATED", "CIELAB")
_MAX_USUAL_CHANNELS = 4


def load_tiff(path: StrPath) -> Raster:
    """The one image or stack that the file holds."""
    import tifffile

    failures = (
        ValueError,
        LookupError,
        TypeError,
        ArithmeticError,
        RuntimeError,
        SyntaxError,
        struct.error,
        zlib.error,
    )
    with reading(path, "TIFF file", *failures), tifffile.TiffFile(path) as file:
        _check_whole(file)
        pixels, axes = _pixels(file)
        series, calibration = file.series[0], tiff_calibration(file)
        page = series.keyframe
        palette = page.colormap if page.photometric == tifffile.PHOTOMETRIC.PALETTE else None
    layer_axes = [index for index, axis in enumerate(axes) if axis not in SPATIAL_AXES]
    n_spatial = pixels.ndim - len(layer_axes)
    pixels = np.moveaxis(pixels, layer_axes, range(n_spatial, pixels.ndim))
    raster = raster_of(pixels, n_spatial, Layers.CHANNELS, calibration)
    if raster.pixels.shape[-1] == 1:
        has_palette = palette is not None and pixels.dtype.kind in "ub"
        return raster._replace(palette=_eight_bit(palette) if has_palette else None)
    if raster.dim == 2 and _may_be_planes(series):
        return raster._replace(layers=Layers.CHANNELS_OR_PLANES, calibration=calibration)
    return raster if CHANNEL_AXIS in axes else _with_samples(raster, page)


def _check_whole(file: Any) -> None:
    """tifffile returns the pages that it finds, and fills those that it misses with zeros."""
    file.filehandle.seek(file.pages.next_page_offset)
    chain_ends = file.filehandle.read(file.tiff.offsetsize) == bytes(file.tiff.offsetsize)
    first = file.series[0]
    planes = math.prod(length for length, axis in zip(first.shape, first.axes, strict=True) if axis not in "YXS")
    promised = (file.imagej_metadata or {}).get("images", 1) if first.kind != "ome" else 1
    samples = first.keyframe.samplesperpixel
    has_gaps = first.kind == "ome" and any(page is None for page in first)
    if not chain_ends or has_gaps or planes * samples * len(file.series) < promised:
        raise InputError("is cut short: some of its pages are missing. Export or copy it again.")


def _pixels(file: Any) -> tuple[Array, str]:
    """The image and the letters of its axes. Slices that were appended one by one come as a series each."""
    first = file.series[0]
    lengths = {axis: length for axis, length in zip(first.axes, first.shape, strict=True) if length > 1}
    _check_axes(lengths)
    shape = [length for length, axis in zip(first.shape, first.axes, strict=True) if axis != SAMPLE_AXIS]
    # Anything else is a preview.
    images = [series for series in file.series if 2 * series.size > first.size and not series.keyframe.is_reduced]
    if len(images) <= 1:
        check_size(shape)
        return first.asarray(), first.axes
    is_plane = set(lengths) <= set("YXS")
    if file.is_ome or not is_plane or any(series.shape != first.shape for series in images):
        raise InputError(f"holds {len(images)} separate images, such as stage positions. Save each as its own file.")
    check_size((len(images), *shape))
    return np.stack([series.asarray() for series in images]), "Z" + first.axes


def _check_axes(lengths: dict[str, int]) -> None:
    from tifffile import TIFF

    if TIME_AXIS in lengths:
        raise InputError(
            f"is a time series of {lengths[TIME_AXIS]} frames, and frames are not z. Save one time point, or if they "
            "are slices, say so in ImageJ under Image > Properties."
        )
    for axis in sorted(set(lengths) - {*SPATIAL_AXES, SAMPLE_AXIS, CHANNEL_AXIS}):
        name = TIFF.AXES_NAMES.get(axis, axis)
        raise InputError(f"has {lengths[axis]} images along the axis '{name}', which is not z. Save each on its own.")


def _may_be_planes(series: Any) -> bool:
    """Given a bare stack, tifffile calls three or four planes colours, and for ImageJ or OME any number channels."""
    if series.axes == "SYX":
        return series.kind == "shaped"
    return series.axes == "CYX" and series.shape[0] > _MAX_USUAL_CHANNELS


def _with_samples(raster: Raster, page: Any) -> Raster:
    """The samples of a pixel are colours or alpha only where the file says so."""
    colours, last = raster.pixels[..., :-1], raster.pixels[..., -1]
    extras = [getattr(extra, "name", "") for extra in page.extrasamples]
    is_colour = page.photometric.name in _COLOUR_MODELS
    if not extras:
        return raster._replace(layers=Layers.COLOURS) if is_colour else raster
    if len(extras) > 1:
        return raster
    if last.min() == last.max():
        return raster._replace(pixels=colours, layers=Layers.COLOURS)
    # tifffile calls any fourth channel alpha. True alpha hides no picture.
    hidden = colours[last == last.min()]
    if extras[0].endswith("ALPHA") and (hidden == hidden[0]).all():
        return raster._replace(layers=Layers.COLOURS_AND_ALPHA)
    return raster


def _eight_bit(palette: Any) -> Array:
    """TIFF asks for 16-bit palettes, but some writers store 8."""
    return (palette.T >> 8 if palette.max() > 255 else palette.T).astype(np.uint8)
