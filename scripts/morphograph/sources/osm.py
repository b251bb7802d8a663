"""Square street tiles from OpenStreetMap, by place name or coordinates, through OSMnx."""

from pathlib import Path
from typing import Any

import osmnx
import requests

from morphograph.config.settings import OpenStreetMap
from morphograph.errors import InputError, log
from morphograph.io.files import FileOwner, atomic, digest, file_name
from morphograph.io.sheets import number, read_sheet


def fetch(settings: OpenStreetMap, network_type: str, folder: Path, owner: FileOwner) -> list[dict[str, Any]]:
    """The `places` sheet's rows, each with the path of its tile."""
    osmnx.settings.use_cache = False  # the tiles themselves are kept
    osmnx.settings.overpass_url = settings.overpass_url or osmnx.settings.overpass_url
    osmnx.settings.nominatim_url = settings.nominatim_url or osmnx.settings.nominatim_url
    sheet = read_sheet(settings.places, ["sample"])
    places = [_place(row, settings.places, line) for row, line in zip(sheet.rows, sheet.lines, strict=True)]
    rows: list[dict[str, Any]] = []
    for row, line, place in zip(sheet.rows, sheet.lines, places, strict=True):
        path = f"files/{file_name(row['sample'])}-{digest((place, settings.size, network_type))[:8]}.graphml"
        if not owner.reuse(folder / path):
            log.info("Fetching %s (%d of %d)", row["sample"], len(rows) + 1, len(places))
            try:
                centre = osmnx.geocode(place) if isinstance(place, str) else place
                graph = osmnx.graph_from_point(centre, settings.size / 2, network_type=network_type, retain_all=True)
            except (requests.RequestException, ValueError) as error:
                remedy = "Correct the place, or run again later; tiles fetched so far are kept."
                raise InputError(
                    f"OpenStreetMap gave no streets for {place} ({error}). {remedy}", settings.places, line
                ) from error
            with atomic(owner.claim(folder / path)) as partial:
                osmnx.save_graphml(graph, partial)
        rows.append(row | {"path": path})
    return rows


def _place(row: dict[str, str], path: str, line: int) -> str | tuple[float, float]:
    lat, lon = number(row.get("lat", "")), number(row.get("lon", ""))
    if lat is not None and lon is not None and abs(lat) <= 90 and abs(lon) <= 180:
        return lat, lon
    if not row.get("place") or row.get("lat") or row.get("lon"):
        raise InputError("needs a `place`, or `lat` and `lon` in decimal degrees. Fill them in.", path, line)
    return row["place"]
