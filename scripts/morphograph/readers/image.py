"""Image files to arrays of shape ([z,] y, x, channel)."""

import math
import zlib
from typing import Any, NamedTuple

import numpy as np

from morphograph.arrays import Array
from morphograph.errors import InputError, StrPath, check_limit, reading
from morphograph.io.formats import ending

MAX_PIXELS = 1_100_000_000
# tifffile's letters for the axes that are not space.
SAMPLE_AXIS, CHANNEL_AXIS = "S", "C"


class LoadedImage(NamedTuple):
    """The pixels, and the voxel size (x, y[, z]) where the format records a trustworthy one."""

    pixels: Array
    voxel_size: list[float] | None = None


def load_image(path: StrPath) -> LoadedImage:
    """Decode a NIfTI volume, a TIFF image or stack, or a picture, as the file's ending says."""
    if ending(path) in (".nii", ".nii.gz"):
        return _nifti(path)
    if ending(path) in (".tif", ".tiff"):
        return LoadedImage(_tiff(path))
    return LoadedImage(_picture(path))


def _check_size(shape: tuple[int, ...]) -> None:
    check_limit(math.prod(shape), MAX_PIXELS, "pixels", "Crop or downsample it.")


def _picture(path: StrPath) -> Array:
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None  # our own limit applies
    with reading(path, "image", SyntaxError, ValueError), Image.open(path) as image:
        _check_size(image.size)
        # The further frames of a camera's JPEG (MPO) are previews.
        if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":
            raise InputError("is an animation. Save a stack as TIFF or NIfTI.")
        if image.mode in ("P", "PA", "CMYK", "YCbCr"):
            return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
        if image.mode == "LA":
            return np.asarray(image.convert("RGBA"))
        return np.atleast_3d(np.asarray(image.convert("L") if image.mode == "1" else image))


def _tiff(path: StrPath) -> Array:
    import tifffile

    failures = (ValueError, LookupError, TypeError, ArithmeticError, RuntimeError, zlib.error)
    with reading(path, "TIFF file", *failures), tifffile.TiffFile(path) as file:
        pixels, axes = _tiff_pixels(file.series)
        page = file.series[0].keyframe
        palette = page.colormap if page.photometric == tifffile.PHOTOMETRIC.PALETTE else None
    pixels = _channels_last(pixels, axes)
    is_one_plane = pixels.ndim == 3 and pixels.shape[-1] == 1
    if palette is not None and is_one_plane and pixels.dtype.kind in "ub":
        return _palette_colours(pixels[..., 0], palette)
    return pixels


def _tiff_pixels(all_series: list[Any]) -> tuple[Array, str]:
    """The first series and the letters of its axes. Slices that were appended one by one come as a series each."""
    first = all_series[0]
    shape = tuple(length for length, axis in zip(first.shape, first.axes, strict=True) if axis != SAMPLE_AXIS)
    if len(all_series) > 1 and all(series.shape == first.shape for series in all_series):
        _check_size((len(all_series), *shape))
        return np.stack([series.asarray() for series in all_series]), "Z" + first.axes
    _check_size(shape)
    return first.asarray(), first.axes


def _channels_last(pixels: Array, axes: str) -> Array:
    colour_axes = [index for index, axis in enumerate(axes) if axis in (SAMPLE_AXIS, CHANNEL_AXIS)]
    n_spatial = pixels.ndim - len(colour_axes)
    pixels = np.moveaxis(pixels, colour_axes, range(n_spatial, pixels.ndim))
    return _with_one_channel_axis(pixels, pixels.shape[:n_spatial])


def _palette_colours(indices: Array, palette: Array) -> Array:
    """8-bit RGB. TIFF asks for 16-bit palettes, but some writers store 8."""
    colours = palette.T >> 8 if palette.max() > 255 else palette.T
    return colours.astype(np.uint8)[indices.astype(np.intp)]


def _nifti(path: StrPath) -> LoadedImage:
    import nibabel

    failures = (nibabel.filebasedimages.ImageFileError, nibabel.spatialimages.HeaderDataError, ValueError, zlib.error)
    with reading(path, "NIfTI file", *failures):
        image = nibabel.load(path)
        assert isinstance(image, nibabel.Nifti1Image)
        _check_size(image.shape)
        if math.prod(image.shape[3:]) > 1:
            raise InputError(f"has shape {image.shape}, more than one volume. Save the mask alone.")
        pixels = np.asarray(image.dataobj).T
    zooms = image.header.get_zooms()
    voxel_size = [float(zoom) for zoom, length in zip(zooms, image.shape, strict=False) if length > 1]
    return LoadedImage(_with_one_channel_axis(pixels, pixels.shape), voxel_size)


def _with_one_channel_axis(pixels: Array, spatial_shape: tuple[int, ...]) -> Array:
    """Drop the spatial axes of length one, and merge all the axes after them."""
    lengths = [length for length in spatial_shape if length > 1]
    if len(lengths) not in (2, 3) or pixels.dtype.kind not in "buif":
        raise InputError(f"has shape {pixels.shape} and type {pixels.dtype}. Save one 2D or 3D mask of plain numbers.")
    return pixels.reshape(*lengths, -1)
