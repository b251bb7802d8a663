"""Image files to rasters."""

import numpy as np

from morphograph.arrays import Array
from morphograph.errors import InputError, StrPath, reading
from morphograph.io.formats import ending
from morphograph.readers.raster import Layers, Raster, check_size
from morphograph.readers.tiff import load_tiff
from morphograph.readers.volumes import load_nifti, load_nrrd

_LOADERS = {
    **dict.fromkeys([".tif", ".tiff"], load_tiff),
    **dict.fromkeys([".nii", ".nii.gz"], load_nifti),
    **dict.fromkeys([".nrrd", ".nhdr"], load_nrrd),
}
_FULL_PALETTE = 256


def load_image(path: StrPath) -> Raster:
    """Decode a volume, a TIFF image or stack, or a picture, as the file's ending says."""
    return _LOADERS.get(ending(path) or "", _load_picture)(path)


def _load_picture(path: StrPath) -> Raster:
    """Pictures have no calibration: their resolution is a printer's."""
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None  # our own limit applies
    with reading(path, "image", SyntaxError, ValueError), Image.open(path) as image:
        check_size(image.size)
        # The further frames of a camera's JPEG (MPO) are previews.
        if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":
            raise InputError("is an animation. Save a stack as TIFF or NIfTI.")
        colour_mode = "RGBA" if image.has_transparency_data else "RGB"
        if image.mode == "P":
            every_value = image.crop((0, 0, _FULL_PALETTE, 1))
            every_value.putdata(range(_FULL_PALETTE))
            return _indexed(np.asarray(image), np.asarray(every_value.convert(colour_mode))[0])
        modes = dict.fromkeys(["PA", "LA", "CMYK", "YCbCr"], colour_mode) | {"1": "L"}
        mode = modes.get(image.mode, image.mode)
        pixels = np.atleast_3d(np.asarray(image if mode == image.mode else image.convert(mode)))
        layers = Layers.COLOURS_AND_ALPHA if mode == "RGBA" else Layers.COLOURS
        return Raster(pixels, layers, is_lossy=image.format in ("JPEG", "MPO"))


def _indexed(values: Array, palette: Array) -> Raster:
    """A palette of greys that is not a whole ramp only packs a grey image, whose values are those greys."""
    greys = palette[:, 0].astype(int)
    is_grey = bool((palette[:, :3] == palette[:, :1]).all()) and palette.shape[1] == 3
    is_ramp = bool((np.abs(np.diff(greys)) == 1).all())
    if is_grey and not is_ramp:
        return Raster(palette[values, :1])
    return Raster(values[..., None], palette=palette)
