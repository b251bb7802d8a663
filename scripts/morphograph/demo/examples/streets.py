"""Districts of several towns as GeoJSON in degrees, whose streets wind more the later they were built."""

import json
from pathlib import Path

import numpy as np
from pyproj import Proj
from scipy.optimize import brentq

from morphograph.arrays import Array
from morphograph.demo.streets import BLOCK, bent_streets, lattice, turned
from morphograph.io.files import write_text
from morphograph.io.sheets import write_sheet

TOWNS, SIDE = 12, 10
# Each town has a district from each period.
FIRST_YEAR, PERIODS, YEARS_A_PERIOD = 1900, 4, 25
# A street's detour is its length over the straight distance, less 1.
DETOUR_A_YEAR, DETOUR_OF_TOWNS, DETOUR_OF_DISTRICTS = 0.0005, 0.02, 0.015
JITTER, MISSING_STREETS = 0.04, 0.04
PLANTED = f"circuity rises by about {DETOUR_A_YEAR} for each year of building. The junctions stay the same."


def write_study(folder: Path, rng: np.random.Generator) -> None:
    """The layers, and districts.tsv with each one's town and year."""
    districts = []
    for number in range(TOWNS):
        town, own_detour = f"town{number + 1:02}", rng.uniform(0, DETOUR_OF_TOWNS)
        for k in range(PERIODS):
            district, year = f"{town}_{k + 1}", FIRST_YEAR + k * YEARS_A_PERIOD + int(rng.integers(YEARS_A_PERIOD))
            detour = own_detour + rng.uniform(0, DETOUR_OF_DISTRICTS) + DETOUR_A_YEAR * (year - FIRST_YEAR)
            place = Proj(proj="aeqd", lon_0=number + k / 10, lat_0=40 + number)
            write_text(folder / f"{district}.geojson", _geojson(_streets(detour, rng), place))
            districts.append({"sample": district, "town": town, "year": year})
    write_text(folder / "districts.tsv", write_sheet(districts))


def _streets(detour: float, rng: np.random.Generator) -> Array:
    nodes, edges = lattice(SIDE)
    nodes = turned(BLOCK * (nodes + rng.normal(0, JITTER, nodes.shape)), rng.uniform(0, np.pi))
    edges = edges[rng.random(len(edges)) > MISSING_STREETS]
    bulge = brentq(lambda bulge: _detour_of(bulge) - detour, 0, 1)
    return bent_streets(nodes, edges, bulge * rng.choice([-1, 1], len(edges)))


def _detour_of(bulge: float) -> float:
    (street,) = bent_streets(np.array([[0, 0], [1, 0]]), np.array([[0, 1]]), np.array([bulge]))
    return float(np.linalg.norm(np.diff(street, axis=0), axis=1).sum() - 1)


def _geojson(streets: Array, place: Proj) -> str:
    degrees = np.stack(place(streets[..., 0], streets[..., 1], inverse=True), axis=-1).round(7)
    lines = [{"type": "LineString", "coordinates": street} for street in degrees.tolist()]
    features = [{"type": "Feature", "properties": {}, "geometry": line} for line in lines]
    return json.dumps({"type": "FeatureCollection", "features": features})
