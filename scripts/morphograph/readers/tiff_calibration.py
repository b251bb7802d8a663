"""The voxel size that OME and ImageJ metadata state. TIFF's own resolution tags alone are a printer's."""

import math
import re
from typing import Any
from xml.etree import ElementTree

from morphograph.config.units import IN_METRES, MICROMETRES, factor, usual_unit
from morphograph.readers.raster import calibration_of
from morphograph.readers.scale import Calibration

# Both ImageJ and Bio-Formats turn these into a pixel size.
_PRINTER_DPI = (72, 96, 150, 300, 600)
_DPI_ROUNDING = 2e-4
_RESOLUTION_UNITS = {2: "inch", 3: "cm"}
# ImageJ leaves out a slice spacing of 1. One that would be this many pixels deep was never set.
_MAX_IMPLIED_DEPTH = 100
_JAVA_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")


def tiff_calibration(file: Any) -> Calibration | None:
    """The sizes along x, y and z, from an open `tifffile.TiffFile`."""
    calibration = _from_ome(file.ome_metadata) if file.is_ome else None
    if calibration is None and file.is_imagej:
        calibration = _from_imagej(file.imagej_metadata, file.pages.first)
    return None if calibration is None or _is_for_print(calibration) else calibration


def _from_ome(xml: str) -> Calibration | None:
    pixels = ElementTree.fromstring(xml).find(".//{*}Pixels")
    stated = {} if pixels is None else pixels.attrib
    sizes = [float(stated.get(f"PhysicalSize{axis}", 0)) for axis in "XYZ"]
    units = [stated.get(f"PhysicalSize{axis}Unit", MICROMETRES) for axis in "XYZ"]
    return calibration_of(sizes, units) if any(sizes) else None


def _from_imagej(metadata: dict[str, Any], page: Any) -> Calibration:
    tagged = _RESOLUTION_UNITS.get(page.tags.valueof("ResolutionUnit"), "")
    unit = str(metadata.get("unit", tagged)).strip()
    units = [_unescaped(str(metadata.get(key, unit))) for key in ("unit", "yunit", "zunit")]
    sizes = [1 / per_unit if per_unit else 0 for per_unit in page.resolution]
    depth = float(metadata.get("spacing", 1))
    calibration = calibration_of([*sizes, depth], units)
    if "spacing" not in metadata and depth > _MAX_IMPLIED_DEPTH * sizes[0]:
        return calibration._replace(sizes=(*calibration.sizes[:2], None))
    return calibration


def _unescaped(text: str) -> str:
    return _JAVA_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)


def _is_for_print(calibration: Calibration) -> bool:
    width, unit = calibration.sizes[0], calibration.unit
    if not width:
        return False
    if unit == "inch":
        return usual_unit(unit, width) != MICROMETRES
    dpi = (factor("inch", unit) if unit in IN_METRES else 1) / width
    return any(math.isclose(dpi, usual, rel_tol=_DPI_ROUNDING) for usual in _PRINTER_DPI)
