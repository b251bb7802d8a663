"""Which pixels of a mask file are the object."""

from functools import reduce

import numpy as np

from morphograph.arrays import Array
from morphograph.errors import InputError

MAX_CLASSES = 16


def foreground(pixels: Array, threshold: float | None = None, side: str = "auto") -> Array:
    """`pixels` ends in a channel axis. `side` says whether the object is `bright` or `dark`."""
    pixels = np.nan_to_num(pixels) if pixels.dtype.kind == "f" else pixels
    pixels = pixels.view(np.uint8) if pixels.dtype == bool else pixels
    opaque = None
    if pixels.shape[-1] == 4:
        pixels, alpha = pixels[..., :3], pixels[..., 3]
        if alpha.min() != alpha.max():
            opaque = alpha > (float(alpha.min()) + float(alpha.max())) / 2
            colours = pixels[opaque]
            if threshold is None and _is_drawing(colours, opaque):
                return opaque
            pixels = np.where(opaque[..., None], pixels, _commonest(colours))
    channels = [pixels[..., k] for k in range(pixels.shape[-1])]
    if all(np.array_equal(channels[0], other) for other in channels[1:]):
        channels = channels[:1]
    if threshold is not None:
        bright = np.maximum.reduce(channels) > threshold
        mask = ~bright if side == "dark" else bright
    else:
        mask = _unlike_background([np.ascontiguousarray(channel) for channel in channels], side)
    mask = mask if opaque is None else mask & opaque
    if mask.all() or not mask.any():
        raise InputError("is blank: no object stands out from its background. Check the segmentation and `threshold`.")
    return mask


def _commonest(colours: Array) -> Array:
    values, counts = np.unique(colours[:: max(len(colours) // 10_000, 1)], axis=0, return_counts=True)
    return values[counts.argmax()]


def _is_drawing(colours: Array, opaque: Array) -> bool:
    """Whether the opaque pixels are the object, rather than a window onto a mask with its own background."""
    return bool((colours == colours[0]).all() or opaque.mean() < 0.4)


def _border(values: Array) -> Array:
    return np.concatenate([values.take([0, -1], axis=axis).ravel() for axis in range(values.ndim)])


def _unlike_background(channels: list[Array], side: str) -> Array:
    low, high = min(channel.min() for channel in channels), max(channel.max() for channel in channels)
    if side == "auto":
        # Dark is background, unless light makes up most of both the image and its border.
        light = reduce(np.minimum, channels) > low.dtype.type(0.25 * float(low) + 0.75 * float(high))
        side = "dark" if np.count_nonzero(light) > light.size / 2 and _border(light).mean() > 0.5 else "bright"
    background = low if side == "bright" else high
    if len(channels) == 1:
        mask = channels[0] != background
        if np.count_nonzero(channels[0] == (high if side == "bright" else low)) == np.count_nonzero(mask):
            return mask
    # Colours as single numbers; the weights only need to keep distinct colours apart.
    codes = channels[0] if len(channels) == 1 else sum(c * np.float64(257.0**k) for k, c in enumerate(channels))
    assert isinstance(codes, np.ndarray)
    values, counts = np.unique(codes.ravel()[:: max(codes.size // 200_000, 1) | 1], return_counts=True)
    mask = codes != (values[-1] if side == "dark" else values[0])
    if len(values) <= 2:
        return mask
    mask = codes != values[counts.argmax()]
    if counts.max() > 0.4 * counts.sum() and (len(values) <= MAX_CLASSES or _is_flat(codes, mask)):
        return mask
    contrast = np.maximum.reduce([np.abs(channel.astype(np.float32) - background) for channel in channels])
    return _denoised(contrast / (float(high) - float(low)))


def _is_flat(codes: Array, mask: Array) -> bool:
    """A label image: neighbours inside objects nearly always have the same value."""
    inside = mask[..., 1:] & mask[..., :-1]
    return bool(np.count_nonzero(inside & (codes[..., 1:] == codes[..., :-1])) > 0.95 * np.count_nonzero(inside))


def _denoised(contrast: Array) -> Array:
    """Two levels blurred by compression or resizing, as opposed to a photograph's continuum."""
    mask = contrast > 0.5
    inside, outside = contrast[mask], contrast[~mask]
    between = np.count_nonzero(inside < 0.75) + np.count_nonzero(outside > 0.25)
    if mask.mean() > 0.5 or between > 0.6 * len(inside) or np.median(inside) < 0.85 or outside.mean() > 0.05:
        raise InputError("is a photograph or grey-level image, not a mask. Segment it, or set `threshold`.")
    return mask
