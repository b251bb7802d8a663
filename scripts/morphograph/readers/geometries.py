"""WKT and WKB to shapely's geometries."""

from collections.abc import Callable

import numpy as np
import shapely

from morphograph.arrays import Array


def parse_geometries(parse: Callable[..., Array], encoded: Array) -> Array:
    """Apply `shapely.from_wkt` or `shapely.from_wkb`. What is missing or invalid becomes None."""
    geometries = parse(encoded, on_invalid="ignore")
    # shapely ignores a lack of memory along with invalid text, so each failure is tried again for its reason.
    for index in np.flatnonzero(encoded.astype(bool) & shapely.is_missing(geometries)):
        try:
            geometries[index] = parse(encoded[index], on_invalid="raise")
        except shapely.errors.GEOSException as error:
            if "bad_alloc" in str(error):
                raise MemoryError(str(error)) from error
    return geometries
