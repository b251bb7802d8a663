"""Square street tiles from OpenStreetMap, by place name or coordinates, through OSMnx."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from xml.etree import ElementTree

import osmnx
import requests

from morphograph.config.settings import OpenStreetMap
from morphograph.errors import InputError, is_machine_fault, log
from morphograph.io.files import FileOwner, atomic, digest, file_name
from morphograph.io.sheets import number, read_sheet
from morphograph.io.tiles import Tile, is_failure

# OSMnx waits and asks again after these.
BUSY = (429, 504)
# OSMnx adds a margin of 500 m, which is less than this many degrees of longitude wherever there are streets.
MARGIN_DEGREES = 0.025
Element = dict[str, Any]


def fetch(settings: OpenStreetMap, network_type: str, folder: Path, owner: FileOwner) -> list[dict[str, Any]]:
    """The `places` sheet's rows, each with the path of its tile.

    A file holds whole streets and names its tile, so that the reader cuts it just as it does for `tile_size`.
    """
    sheet = read_sheet(settings.places, ["sample"])
    places = [_place(row, settings.places, line) for row, line in zip(sheet.rows, sheet.lines, strict=True)]
    rows: list[dict[str, Any]] = []
    for row, line, place in zip(sheet.rows, sheet.lines, places, strict=True):
        path = f"files/{file_name(row['sample'])}-{digest((place, settings.size, network_type))[:8]}.osm"
        if not owner.reuse(folder / path):
            log.info("Fetching %s (%d of %d)", row["sample"], len(rows) + 1, len(places))
            try:
                document = _download(place, settings, network_type)
            except (requests.RequestException, ValueError) as error:
                if is_machine_fault(error):
                    raise
                remedy = "Correct the place, lower `size`, or run again later; tiles fetched so far are kept."
                raise InputError(
                    f"OpenStreetMap gave no whole tile for {place} ({error}). {remedy}", settings.places, line
                ) from error
            with atomic(owner.claim(folder / path)) as partial:
                document.write(partial, encoding="utf-8", xml_declaration=True)
        rows.append(row | {"path": path})
    return rows


def _download(place: str | tuple[float, float], settings: OpenStreetMap, network_type: str) -> ElementTree.ElementTree:
    """OSMnx does the asking. Its graph is not used, since it lacks the streets that cross the border."""
    elements: list[Element] = []

    def keep_answer(response: requests.Response, **_: object) -> None:
        is_answer = not response.is_redirect and response.status_code not in BUSY
        if is_answer and urlsplit(response.url).path.endswith("/interpreter"):
            elements.extend(_whole_answer(response))

    with _osmnx_settings(
        overpass_url=settings.overpass_url or osmnx.settings.overpass_url,
        nominatim_url=settings.nominatim_url or osmnx.settings.nominatim_url,
        use_cache=False,  # the tiles themselves are kept
        cache_only_mode=True,  # it stops with an InterruptedError before it builds a graph
        doh_url_template=None,  # behind a proxy, names are the proxy's to resolve
        requests_kwargs={"hooks": {"response": keep_answer}},
    ):
        centre = osmnx.geocode(place) if isinstance(place, str) else place
        west, _, east, _ = osmnx.utils_geo.bbox_from_point(centre, settings.size / 2)
        if max(-west, east) > 180 - MARGIN_DEGREES:
            raise ValueError("it reaches the antimeridian, where only `tile_size` on an extract works")
        with suppress(InterruptedError):
            osmnx.graph_from_point(centre, settings.size / 2, network_type=network_type)
    return _as_xml(elements, Tile(*centre, settings.size))


@contextmanager
def _osmnx_settings(**values: object) -> Iterator[None]:
    before = {name: getattr(osmnx.settings, name) for name in values}
    vars(osmnx.settings).update(values)
    try:
        yield
    finally:
        vars(osmnx.settings).update(before)


def _whole_answer(response: requests.Response) -> list[Element]:
    response.raise_for_status()
    answer = response.json()
    if not isinstance(answer, dict) or "elements" not in answer:
        raise ValueError("the answer is not one of Overpass")
    if is_failure(answer.get("remark")):
        raise ValueError(answer["remark"])
    elements: list[Element] = answer["elements"]
    return elements


def _as_xml(elements: list[Element], tile: Tile) -> ElementTree.ElementTree:
    nodes = {element["id"]: element for element in elements if element["type"] == "node"}
    ways = {element["id"]: element for element in elements if element["type"] == "way"}
    if not ways:
        raise ValueError("it has no streets")
    if any(node not in nodes for way in ways.values() for node in way["nodes"]):
        raise ValueError("the answer lacks some nodes of its streets")
    root = ElementTree.Element("osm", version="0.6", generator=tile.note)
    for node_id, node in sorted(nodes.items()):
        ElementTree.SubElement(root, "node", id=str(node_id), lat=f"{node['lat']:.7f}", lon=f"{node['lon']:.7f}")
    for way_id, way in sorted(ways.items()):
        written = ElementTree.SubElement(root, "way", id=str(way_id))
        written.extend([ElementTree.Element("nd", ref=str(node)) for node in way["nodes"]])
        written.extend([ElementTree.Element("tag", k=key, v=value) for key, value in way.get("tags", {}).items()])
    ElementTree.indent(root)
    return ElementTree.ElementTree(root)


def _place(row: dict[str, str], path: str, line: int) -> str | tuple[float, float]:
    lat, lon = number(row.get("lat", "")), number(row.get("lon", ""))
    if lat is not None and lon is not None and abs(lat) <= 90 and abs(lon) <= 180:
        return lat, lon
    if not row.get("place") or row.get("lat") or row.get("lon"):
        raise InputError("needs a `place`, or `lat` and `lon` in decimal degrees. Fill them in.", path, line)
    return row["place"]
