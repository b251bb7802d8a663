"""NIfTI and NRRD volumes. Their first axis is x, and their orientation in the scanner is not used."""

import math
import os
import zlib
from typing import Any

import numpy as np

from morphograph.errors import InputError, StrPath, reading
from morphograph.io.nrrd_header import data_file_of
from morphograph.readers.raster import Layers, Raster, calibration_of, check_size, raster_of
from morphograph.readers.scale import Calibration

# The low bits of NIfTI's `xyzt_units` are the unit of length, and the next ones that of time.
_NIFTI_LENGTH_BITS = 0b111
_NIFTI_UNITS = {1: "m", 2: "mm", 3: "um"}
_NRRD_SPATIAL_KINDS = ("domain", "space", "???", "none")
_NRRD_COLOURS = {"rgb-color": Layers.COLOURS, "3-color": Layers.COLOURS, "rgba-color": Layers.COLOURS_AND_ALPHA}


def load_nifti(path: StrPath) -> Raster:
    """The fifth axis holds channels. The fourth is meant for time, but many tools put classes there."""
    import nibabel

    failures = (nibabel.filebasedimages.ImageFileError, nibabel.spatialimages.HeaderDataError, ValueError, zlib.error)
    with reading(path, "NIfTI file", *failures):
        image = nibabel.load(path)
        assert isinstance(image, nibabel.Nifti1Image)
        check_size(image.shape)
        pixels = np.asarray(image.dataobj)
    n_spatial = min(pixels.ndim, 3)
    unit = _NIFTI_UNITS.get(int(image.header["xyzt_units"]) & _NIFTI_LENGTH_BITS)
    calibration = calibration_of(image.header.get_zooms()[:n_spatial], [unit] * n_spatial)
    pixels = np.moveaxis(pixels, range(n_spatial), range(n_spatial)[::-1])
    layers = Layers.CHANNELS_OR_FRAMES if math.prod(image.shape[3:4]) > 1 else Layers.CHANNELS
    return raster_of(pixels, n_spatial, layers, calibration)


def load_nrrd(path: StrPath) -> Raster:
    """Axes that are not space, such as the layers of a 3D Slicer segmentation, are channels."""
    import nrrd

    failures = (nrrd.NRRDError, ValueError, LookupError, StopIteration, zlib.error)
    with reading(path, "NRRD file", *failures), open(path, "rb") as file:
        header = nrrd.read_header(file)
        check_size(header["sizes"])
        if (data_file := data_file_of(path)) and not os.path.isfile(data_file):
            raise InputError(f"names the data file {os.path.basename(data_file)}, which is not there. Copy it too.")
        kinds = _nrrd_kinds(header)
        spatial = [axis for axis, kind in enumerate(kinds) if kind in _NRRD_SPATIAL_KINDS]
        calibration = _nrrd_calibration(header, spatial)
        pixels = nrrd.read_data(header, file, os.fspath(path))
    layers = next((_NRRD_COLOURS[kind] for kind in kinds if kind in _NRRD_COLOURS), Layers.CHANNELS)
    return raster_of(np.moveaxis(pixels, spatial[::-1], range(len(spatial))), len(spatial), layers, calibration)


def _nrrd_kinds(header: dict[str, Any]) -> list[str]:
    """What each axis holds. One that has no direction in space is a list, whatever else is said."""
    kinds = [kind.lower() for kind in header.get("kinds", ["domain"] * header["dimension"])]
    if any(kind == "time" and length > 1 for kind, length in zip(kinds, header["sizes"], strict=True)):
        raise InputError("is a time series, and frames are not z. Save one time point.")
    for axis, direction in enumerate(header.get("space directions", ())):
        if kinds[axis] in _NRRD_SPATIAL_KINDS and math.isnan(_length(direction)):
            kinds[axis] = "list"
    return kinds


def _length(direction: Any) -> float:
    return math.nan if direction is None else float(np.linalg.norm(direction))


def _nrrd_calibration(header: dict[str, Any], spatial: list[int]) -> Calibration | None:
    if "space directions" in header:
        # These units belong to the axes of space, along which each direction has its components.
        directions = [header["space directions"][axis] for axis in spatial]
        units = header.get("space units") or [None] * len(directions[0])
        scales, unit = calibration_of([1.0] * len(units), units)
        return calibration_of([_length(step * np.array(scales, float)) for step in directions], [unit] * len(spatial))
    if "spacings" in header:
        units = header.get("units") or [None] * header["dimension"]
        return calibration_of([header["spacings"][axis] for axis in spatial], [units[axis] for axis in spatial])
    return None
