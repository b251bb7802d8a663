"""Which pixels of a mask file are the object."""

from functools import reduce
from typing import Any

import numpy as np

from morphograph.arrays import Array
from morphograph.errors import InputError, listing

# An opaque part that covers less of the image than this is a drawing, whatever its colours.
MAX_DRAWING_SHARE = 0.4
# A pixel is light above this share of the way from the lowest value to the highest.
LIGHT_LEVEL = 0.75

# Colours are counted on about this many pixels.
SAMPLED_OPAQUE_PIXELS = 10_000
SAMPLED_PIXELS = 200_000

# A label image has one background colour, and either few classes or objects that are flat inside.
MIN_BACKGROUND_SHARE = 0.4
MAX_CLASSES = 16
MIN_FLAT_SHARE = 0.95
# A class is tissue rather than object if it covers this much of the image, and this much of the others' outline.
MIN_TISSUE_SHARE, MIN_HELD_SHARE = 0.05, 0.75

# A blurred mask, in contrasts from 0 (background) to 1. Those between the two grey levels belong to neither.
OBJECT_CONTRAST = 0.5
LOWEST_GREY, HIGHEST_GREY = 0.25, 0.75
MAX_OBJECT_SHARE = 0.5
MAX_GREYS_PER_OBJECT_PIXEL = 0.6
MIN_MEDIAN_INSIDE = 0.85
MAX_MEAN_OUTSIDE = 0.05


def foreground(pixels: Array, has_alpha: bool, threshold: float | None = None, side: str = "auto") -> Array:
    """The object as a boolean array. `pixels` ends in a channel axis; `side` is `bright`, `dark` or `auto`."""
    pixels, opaque = split_alpha(_plain_numbers(pixels), has_alpha)
    if opaque is not None:
        colours = pixels[opaque]
        if threshold is None and _is_drawing(colours, opaque):
            return opaque
        pixels = np.where(opaque[..., None], pixels, _commonest(colours))
    channels = _distinct_channels(pixels)
    mask = _unlike_background(channels, side) if threshold is None else _past_threshold(channels, threshold, side)
    if opaque is not None:
        mask &= opaque
    if mask.all() or not mask.any():
        raise InputError("is blank: no object stands out from its background. Check the segmentation and `threshold`.")
    return mask


def _plain_numbers(pixels: Array) -> Array:
    if pixels.dtype == bool:
        return pixels.view(np.uint8)
    return np.nan_to_num(pixels) if pixels.dtype.kind == "f" else pixels


def split_alpha(pixels: Array, has_alpha: bool) -> tuple[Array, Array | None]:
    """The colour channels, and which pixels are opaque if some are not."""
    if not has_alpha:
        return pixels, None
    colours, alpha = pixels[..., :-1], pixels[..., -1]
    least, most = alpha.min(), alpha.max()
    if least == most:
        return colours, None
    return colours, alpha > (float(least) + float(most)) / 2


def _is_drawing(colours: Array, opaque: Array) -> bool:
    """Whether the opaque pixels are the object, rather than a window onto a mask with its own background."""
    return bool((colours == colours[0]).all() or opaque.mean() < MAX_DRAWING_SHARE)


def _commonest(colours: Array) -> Array:
    stride = max(len(colours) // SAMPLED_OPAQUE_PIXELS, 1)
    distinct, counts = np.unique(colours[::stride], axis=0, return_counts=True)
    return distinct[counts.argmax()]


def _distinct_channels(pixels: Array) -> list[Array]:
    """Every channel, or just one of a grey image that was saved in colour."""
    first, *others = (pixels[..., k] for k in range(pixels.shape[-1]))
    return [first] if all(np.array_equal(first, other) for other in others) else [first, *others]


def _past_threshold(channels: list[Array], threshold: float, side: str) -> Array:
    bright = np.maximum.reduce(channels) > threshold
    return ~bright if side == "dark" else bright


def _unlike_background(channels: list[Array], side: str) -> Array:
    """Read the image as two colours, or else as labels, or else as two colours that were blurred."""
    channels = [np.ascontiguousarray(channel) for channel in channels]
    low = min(channel.min() for channel in channels)
    high = max(channel.max() for channel in channels)
    if side == "auto":
        side = "dark" if _has_light_background(channels, low, high) else "bright"
    background, ink = (low, high) if side == "bright" else (high, low)

    if len(channels) == 1:  # the usual mask, which needs no count of its colours
        mask = channels[0] != background
        if np.count_nonzero(mask) == np.count_nonzero(channels[0] == ink):
            return mask

    codes = colour_codes(channels)
    colours, counts = _sampled_colours(codes)
    if len(colours) <= 2:
        darkest, lightest = colours[0], colours[-1]
        return codes != (darkest if side == "bright" else lightest)

    if len(colours) <= MAX_CLASSES and _has_second_background(codes, colours, counts):
        places = [np.argmax(codes == colour) for colour in colours]
        names = colour_names(np.column_stack([channel.ravel()[places] for channel in channels]))
        raise InputError(
            f"has the values {names}, and more than one looks like a background, such as tissue and what lies outside "
            "it. Name the object's in `mask_values`."
        )

    labelled = codes != colours[counts.argmax()]
    has_one_background = counts.max() > MIN_BACKGROUND_SHARE * counts.sum()
    if has_one_background and (len(colours) <= MAX_CLASSES or _is_flat(codes, labelled)):
        return labelled

    difference = np.maximum.reduce([np.abs(channel.astype(np.float32) - background) for channel in channels])
    return _denoised(difference / (float(high) - float(low)))


def colour_names(colours: Array) -> str:
    """Rows of channel values, as `mask_values` takes them."""
    if (colours == colours[:, :1]).all():
        return listing((f"{value:.10g}" for value in colours[:, 0].tolist()), MAX_CLASSES)
    eight_bit = colours >> 8 if colours.dtype == np.uint16 else colours
    return listing((f"#{colour.tobytes().hex()}" for colour in eight_bit[:, :3].astype(np.uint8)), MAX_CLASSES)


def _has_second_background(codes: Array, colours: Array, counts: Array) -> bool:
    """Whether another class than the commonest frames the image, or is large and holds the remaining classes."""
    second, first = np.argsort(counts, kind="stable")[-2:]
    rim = _border(codes) if codes.ndim == 2 else np.concatenate([_border(plane) for plane in codes])
    if any(np.mean(rim == colour) > 0.5 for colour in np.delete(colours, first)):
        return True
    if counts[second] < MIN_TISSUE_SHARE * counts.sum():
        return False
    in_first, in_second = codes == colours[first], codes == colours[second]
    rest = ~(in_first | in_second)
    is_thin = _contacts(rest, ~rest) / np.count_nonzero(rest) > _contacts(in_second, ~in_second) / in_second.sum()
    return bool(is_thin and _contacts(rest, in_second) > MIN_HELD_SHARE * _contacts(rest, ~rest))


def _contacts(a: Array, b: Array) -> int:
    """How many times a pixel of `a` is beside one of `b` in a row or a column."""
    in_rows = np.count_nonzero((a[..., 1:] & b[..., :-1]) | (b[..., 1:] & a[..., :-1]))
    in_columns = np.count_nonzero((a[..., 1:, :] & b[..., :-1, :]) | (b[..., 1:, :] & a[..., :-1, :]))
    return int(in_rows + in_columns)


def _has_light_background(channels: list[Array], low: Any, high: Any) -> bool:
    """Whether light pixels make up most of both the image and its border."""
    level = low.dtype.type((1 - LIGHT_LEVEL) * float(low) + LIGHT_LEVEL * float(high))
    darkest = reduce(np.minimum, channels)
    return bool((_border(darkest) > level).mean() > 0.5 and np.count_nonzero(darkest > level) > darkest.size / 2)


def _border(values: Array) -> Array:
    return np.concatenate([values.take([0, -1], axis=axis).ravel() for axis in range(values.ndim)])


def colour_codes(channels: list[Array]) -> Array:
    """One number for each pixel: r + 257 g + 257^2 b. The weights only need to keep distinct colours apart."""
    if len(channels) == 1:
        return channels[0]
    return np.asarray(sum(channel * np.float64(257.0**k) for k, channel in enumerate(channels)))


def _sampled_colours(codes: Array) -> tuple[Array, Array]:
    """The sorted colours of an even sample of pixels, and the count of each."""
    stride = max(codes.size // SAMPLED_PIXELS, 1)
    if stride % 2 == 0:  # most widths are even too, and the sample would miss every other column
        stride += 1
    return np.unique(codes.ravel()[::stride], return_counts=True)


def _is_flat(codes: Array, mask: Array) -> bool:
    """Whether neighbours inside objects nearly always have the same colour."""
    both_inside = mask[..., 1:] & mask[..., :-1]
    alike = codes[..., 1:] == codes[..., :-1]
    return bool(np.count_nonzero(both_inside & alike) > MIN_FLAT_SHARE * np.count_nonzero(both_inside))


def _denoised(contrast: Array) -> Array:
    """The object of two levels that compression or resizing blurred. A photograph's continuum is refused."""
    mask = contrast > OBJECT_CONTRAST
    inside, outside = contrast[mask], contrast[~mask]
    greys = np.count_nonzero(inside < HIGHEST_GREY) + np.count_nonzero(outside > LOWEST_GREY)
    is_photograph = (
        mask.mean() > MAX_OBJECT_SHARE
        or greys > MAX_GREYS_PER_OBJECT_PIXEL * len(inside)
        or np.median(inside) < MIN_MEDIAN_INSIDE
        or outside.mean() > MAX_MEAN_OUTSIDE
    )
    if is_photograph:
        raise InputError("is a photograph or grey-level image, not a mask. Segment it, or set `threshold`.")
    return mask
