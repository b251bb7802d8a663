"""Image files to arrays of shape ([z,] y, x, channel)."""

import math
import zlib

import numpy as np

from morphograph.arrays import Array
from morphograph.errors import InputError, StrPath, check_limit, reading
from morphograph.io.formats import ending

MAX_PIXELS = 1_100_000_000


def load_image(path: StrPath) -> tuple[Array, list[float] | None]:
    """The pixels, and the voxel size (x, y[, z]) where the format records a trustworthy one."""
    if ending(path) in (".nii", ".nii.gz"):
        return _nifti(path)
    return _tiff(path) if ending(path) in (".tif", ".tiff") else _picture(path), None


def _check_size(shape: tuple[int, ...]) -> None:
    check_limit(math.prod(shape), MAX_PIXELS, "pixels", "Crop or downsample it.")


def _picture(path: StrPath) -> Array:
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None  # our own limit applies
    with reading(path, "image", SyntaxError, ValueError), Image.open(path) as image:
        _check_size(image.size)
        if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":
            raise InputError("is an animation. Save a stack as TIFF or NIfTI.")
        if image.mode in ("P", "PA", "CMYK", "YCbCr"):
            return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
        if image.mode == "LA":
            return np.asarray(image.convert("RGBA"))
        return np.atleast_3d(np.asarray(image.convert("L") if image.mode == "1" else image))


def _tiff(path: StrPath) -> Array:
    import tifffile

    with (
        reading(path, "TIFF file", ValueError, LookupError, TypeError, ArithmeticError, RuntimeError, zlib.error),
        tifffile.TiffFile(path) as file,
    ):
        series = file.series[0]
        # Slices appended one by one come as one series each.
        appended = len(file.series) > 1 and all(other.shape == series.shape for other in file.series)
        slices = file.series if appended else [series]
        _check_size((len(slices), *(n for n, axis in zip(series.shape, series.axes, strict=True) if axis != "S")))
        pixels = np.stack([part.asarray() for part in slices]) if appended else series.asarray()
        axes = "Z" * appended + series.axes
        palette = series.keyframe.colormap if series.keyframe.photometric == tifffile.PHOTOMETRIC.PALETTE else None
    colour = [index for index, axis in enumerate(axes) if axis in "SC"]
    pixels = np.moveaxis(pixels, colour, range(-len(colour), 0))
    space = [n for n in pixels.shape[: pixels.ndim - len(colour)] if n > 1]
    pixels = _spatial(pixels, space)
    if palette is not None and pixels.shape[-1] == 1 and len(space) == 2 and pixels.dtype.kind in "ub":
        return (palette.T >> 8 if palette.max() > 255 else palette.T).astype(np.uint8)[pixels[..., 0].astype(np.intp)]
    return pixels


def _nifti(path: StrPath) -> tuple[Array, list[float]]:
    import nibabel

    failures = (nibabel.filebasedimages.ImageFileError, nibabel.spatialimages.HeaderDataError, ValueError, zlib.error)
    with reading(path, "NIfTI file", *failures):
        image = nibabel.load(path)
        assert isinstance(image, nibabel.Nifti1Image)
        _check_size(image.shape)
        if math.prod(image.shape[3:]) > 1:
            raise InputError(f"has shape {image.shape}, more than one volume. Save the mask alone.")
        pixels = np.asarray(image.dataobj).T
    zooms = [float(zoom) for zoom, n in zip(image.header.get_zooms(), image.shape, strict=False) if n > 1]
    return _spatial(pixels, [n for n in pixels.shape if n > 1]), zooms


def _spatial(pixels: Array, space: list[int]) -> Array:
    if len(space) not in (2, 3) or pixels.dtype.kind not in "buif":
        raise InputError(f"has shape {pixels.shape} and type {pixels.dtype}. Save one 2D or 3D mask of plain numbers.")
    return pixels.reshape(*space, -1)
