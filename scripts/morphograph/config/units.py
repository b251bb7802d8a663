"""Units of length, and the defaults that depend on them."""

import unicodedata

PIXELS, METRES, MICROMETRES, MILLIMETRES = "px", "m", "um", "mm"
# The SD of the smoothing that a mask's branches get by default.
SMOOTHING_PIXELS = 2.5
IN_METRES = {
    "pm": 1e-12,
    "angstrom": 1e-10,
    "nm": 1e-9,
    MICROMETRES: 1e-6,
    MILLIMETRES: 1e-3,
    "cm": 1e-2,
    "inch": 0.0254,
    METRES: 1.0,
    "km": 1e3,
}
_PREFIXES = {"pico": "pm", "nano": "nm", "micro": "um", "milli": "mm", "centi": "cm", "": "m", "kilo": "km"}
_METRE_WORDS = ("metre", "metres", "meter", "meters")
SPELLINGS = {
    **{unit: unit for unit in (*IN_METRES, PIXELS)},
    **dict.fromkeys(["\N{MICRO SIGN}m", "\N{GREEK SMALL LETTER MU}m", "micron", "microns"], MICROMETRES),
    **dict.fromkeys(["pixel", "pixels", "voxel", "voxels"], PIXELS),
    **dict.fromkeys(["in", "inches"], "inch"),
    "\N{LATIN SMALL LETTER A WITH RING ABOVE}": "angstrom",
    **{prefix + word: unit for prefix, unit in _PREFIXES.items() for word in _METRE_WORDS},
}

# The largest pixels, in metres, that are a microscope's whatever unit a file uses, and that are not a map's.
_MICROSCOPE_PIXEL, _SCANNER_PIXEL = 5e-6, 0.1
# Up to this pixel size, bends are on the scale of micrometres rather than millimetres.
_FINE_PIXEL = 50e-6
_PLAIN_BENDING_SCALE = 3.0
_BENDING_SCALES = {MICROMETRES: 3.0, MILLIMETRES: 3.0, METRES: 10.0}


def unit_named(text: str | None) -> str | None:
    """The usual name of a unit in any spelling; None if it is not known."""
    return SPELLINGS.get(unicodedata.normalize("NFKC", text or "").strip().lower())


def factor(source: str, target: str) -> float:
    """How many of `target` make one of `source`."""
    # Rounded, so that a thousand is exactly that.
    return float(f"{IN_METRES[source] / IN_METRES[target]:.12g}")


def usual_unit(stated: str, pixel: float) -> str:
    """The unit for an image whose pixels are `pixel` of `stated` wide. It depends on no other file of the cohort."""
    if IN_METRES[stated] <= IN_METRES[MICROMETRES]:
        return MICROMETRES
    return _unit_for_pixel(pixel * IN_METRES[stated], _MICROSCOPE_PIXEL)


def default_bending_scale(unit: str | None, pixel: float | None = None) -> float:
    """3 um, 3 mm or 10 m in `unit`, as suits an image's pixels or else the unit itself. Without a unit it is 3."""
    if unit is None or unit not in IN_METRES:
        return _PLAIN_BENDING_SCALE
    suited = _unit_for_pixel((pixel or 1) * IN_METRES[unit], _FINE_PIXEL)
    return _BENDING_SCALES[suited] * factor(suited, unit)


def _unit_for_pixel(metres: float, largest_microscopic: float) -> str:
    if metres < largest_microscopic:
        return MICROMETRES
    return MILLIMETRES if metres < _SCANNER_PIXEL else METRES
