"""What every image format is decoded to."""

import math
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from morphograph.arrays import Array
from morphograph.config.units import IN_METRES, factor, unit_named
from morphograph.errors import InputError, check_limit
from morphograph.readers.scale import Calibration

MAX_PIXELS = 1_100_000_000


class Layers(Enum):
    """What the last axis of an image holds."""

    COLOURS = auto()
    COLOURS_AND_ALPHA = auto()
    CHANNELS = auto()
    # Writers label the planes of a stack as channels or colours unless they are told otherwise.
    CHANNELS_OR_PLANES = auto()
    CHANNELS_OR_FRAMES = auto()


class Raster(NamedTuple):
    """`pixels` has the shape ([z,] y, x, layer) and the stored values. `palette` has a colour for each value."""

    pixels: Array
    layers: Layers = Layers.COLOURS
    calibration: Calibration | None = None
    palette: Array | None = None
    is_lossy: bool = False

    @property
    def dim(self) -> int:
        """2 for an image, 3 for a stack."""
        return self.pixels.ndim - 1


def check_size(shape: Sequence[int]) -> None:
    """Refuse an image past the limit, before it is decoded."""
    check_limit(math.prod(map(int, shape)), MAX_PIXELS, "pixels", "Crop or downsample it.")


def raster_of(pixels: Array, n_spatial: int, layers: Layers, calibration: Calibration | None) -> Raster:
    """Drop the spatial axes of length one, and merge all the axes after the spatial ones."""
    shape = pixels.shape[:n_spatial]
    lengths = [length for length in shape if length > 1]
    if len(lengths) not in (2, 3) or pixels.dtype.kind not in "buif":
        raise InputError(f"has shape {pixels.shape} and type {pixels.dtype}. Save one 2D or 3D mask of plain numbers.")
    if calibration:
        sizes = tuple(size for size, length in zip(calibration.sizes, shape[::-1], strict=False) if length > 1)
        calibration = calibration._replace(sizes=sizes) if any(sizes) else None
    return Raster(pixels.reshape(*lengths, -1), layers, calibration)


def calibration_of(sizes: Sequence[float | None], units: Sequence[str | None]) -> Calibration:
    """From a size and a unit for each of x, y[, z], as a file spells them. All come in the unit of x."""
    names = [unit_named(unit) for unit in units]
    converted: list[float | None] = []
    for size, name in zip(sizes, names, strict=True):
        if not size or not math.isfinite(size):
            converted.append(None)
        elif name in IN_METRES and names[0] in IN_METRES:
            converted.append(abs(float(size)) * factor(name, names[0]))
        else:
            converted.append(abs(float(size)) if name in (None, names[0]) else None)
    return Calibration(tuple(converted), names[0])
