"""The part of a raster that the settings pick: a channel, and in it classes or colours."""

import numpy as np

from morphograph.arrays import Array
from morphograph.config.settings import Reading
from morphograph.errors import InputError, counted
from morphograph.readers.foreground import colour_names, foreground, split_alpha
from morphograph.readers.raster import Layers, Raster

# The values that a message lists are those of about this many pixels.
_LISTED_PIXELS = 200_000


def chosen_layers(raster: Raster, settings: Reading) -> Raster:
    """The raster with just the channel or the colours that hold the mask."""
    if settings.channel:
        return _channel(raster, settings.channel)
    if raster.layers is Layers.CHANNELS_OR_PLANES:
        return _planes(raster, settings)
    if raster.layers is Layers.CHANNELS_OR_FRAMES:
        raise InputError(f"has {raster.pixels.shape[-1]} volumes or time points. Pick one with `channel`, from 1.")
    # A threshold is on the brightest channel.
    if raster.layers is Layers.CHANNELS and raster.pixels.shape[-1] > 1 and settings.threshold is None:
        return _only_channel(raster)
    return raster


def _channel(raster: Raster, number: int) -> Raster:
    count = raster.pixels.shape[-1]
    if number > count:
        raise InputError(f"has {counted(count, 'channel')}, so no channel {number}. Correct `channel`.")
    return _as_channel(raster, number - 1)


def _as_channel(raster: Raster, index: int) -> Raster:
    calibration = raster.calibration
    if calibration:
        calibration = calibration._replace(sizes=calibration.sizes[: raster.dim])
    return raster._replace(pixels=raster.pixels[..., index, None], layers=Layers.COLOURS, calibration=calibration)


def _only_channel(raster: Raster) -> Raster:
    """Blank channels and copies leave no doubt."""
    channels = np.moveaxis(raster.pixels, -1, 0)
    used = [index for index, channel in enumerate(channels) if channel.min() != channel.max()] or [0]
    if not all(np.array_equal(channels[used[0]], channels[index]) for index in used[1:]):
        raise InputError(f"has {len(channels)} channels that differ. Set `channel` to the mask's, counting from 1.")
    return _as_channel(raster, used[0])


def _planes(raster: Raster, settings: Reading) -> Raster:
    """A voxel size in z says that the layers are planes, and a colour in `mask_values` that they are not."""
    pixels = raster.pixels
    if any(value.startswith("#") for value in settings.mask_values or ()):
        return raster._replace(layers=Layers.COLOURS)
    if len(settings.voxel_size or ()) == 3:
        return raster._replace(pixels=np.moveaxis(pixels, -1, 0)[..., None], layers=Layers.COLOURS)
    if (pixels == pixels[..., :1]).all():
        return _as_channel(raster, 0)
    raise InputError(
        f"has {pixels.shape[-1]} planes that are labelled as channels or colours. If they are slices, give x, y and z "
        "as `voxel_size`. If not, set `channel`, counting from 1."
    )


def mask_of(raster: Raster, settings: Reading) -> Array:
    """The object as a boolean array. Numbers in the settings are stored values, never a palette's colours."""
    if problem := settings.conflict():
        raise InputError(problem)
    if settings.mask_values:
        return _with_values(raster, settings.mask_values)
    by_value = settings.threshold is not None or raster.dim == 3
    pixels, has_alpha = _with_alpha_flag(raster, shown=not by_value)
    return foreground(pixels, has_alpha, settings.threshold, settings.foreground)


def _with_alpha_flag(raster: Raster, shown: bool) -> tuple[Array, bool]:
    if shown and raster.palette is not None:
        return raster.palette[raster.pixels[..., 0].astype(np.intp)], raster.palette.shape[1] == len("RGBA")
    return raster.pixels, raster.layers is Layers.COLOURS_AND_ALPHA


def _with_values(raster: Raster, values: tuple[str, ...]) -> Array:
    if raster.is_lossy:
        raise InputError("is a JPEG, which keeps no exact values for `mask_values`. Use `channel` and `threshold`.")
    mask = np.zeros(raster.pixels.shape[:-1], bool)
    for value in values:
        pixels, opaque = split_alpha(*_with_alpha_flag(raster, shown=value.startswith("#")))
        found = _has_colour(pixels, value) if value.startswith("#") else _has_number(pixels, float(value))
        mask |= found if opaque is None else found & opaque
    if mask.all() or not mask.any():
        rows = pixels.reshape(-1, pixels.shape[-1])
        present = np.unique(rows[:: len(rows) // _LISTED_PIXELS | 1], axis=0)
        which = "nothing but" if mask.any() else "none of"
        raise InputError(f"has {which} the `mask_values`. Its values are {colour_names(present)}.")
    return mask


def _has_colour(pixels: Array, colour: str) -> Array:
    if pixels.dtype == np.uint16:
        pixels = pixels >> 8
    return (pixels[..., :3] == np.array(list(bytes.fromhex(colour[1:])), np.uint8)).all(axis=-1)


def _has_number(pixels: Array, number: float) -> Array:
    """In a colour image, a number is that grey."""
    return (pixels == number).all(axis=-1)
