"""SWC files and their metadata from a NeuroMorpho.Org query."""

import json
import ssl
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import urllib3

from morphograph.config.settings import NeuroMorpho, Query
from morphograph.errors import InputError, listing, log
from morphograph.io.files import FileOwner, atomic, digest, file_name

PAGE_SIZE = 500
MAX_CELLS = 300_000
RETRIES = urllib3.Retry(total=6, backoff_factor=0.5, status_forcelist=[429, 500, 502, 503, 504])
CONNECTIONS = 4
Cell = dict[str, Any]


class Archive:
    """The service at `url`. Its answers are kept in `folder`, and none is asked for twice."""

    def __init__(self, url: str, folder: Path, owner: FileOwner) -> None:
        self.url, self.folder, self.owner = url.rstrip("/"), folder, owner
        context = ssl.create_default_context()
        context.set_ciphers("DEFAULT:!DH")  # the server has offered Diffie-Hellman keys too small to accept
        options: dict[str, Any] = {"ssl_context": context} if url.startswith("https") else {}
        self.http = urllib3.PoolManager(maxsize=CONNECTIONS, retries=RETRIES, timeout=120, **options)

    def get(self, address: str, target: Path, is_json: bool = False) -> bool:
        """Download unless `target` is there already; False if the server has no such thing."""
        if self.owner.reuse(target):
            return True
        try:
            response = self.http.request("GET", self.url + address)
            if response.status == 404:
                return False
            if response.status != 200 or response.data.lstrip()[:1] == b"<":
                raise ValueError(f"status {response.status}, {response.data[:40]!r}")
            if is_json:
                response.json()["page"]["totalPages"]
        except (urllib3.exceptions.HTTPError, ValueError, KeyError) as error:
            raise InputError(
                f"{self.url} did not answer properly ({error}). Run again later; downloads so far are kept."
            ) from error
        with atomic(self.owner.claim(target)) as partial:
            partial.write_bytes(response.data)
        return True

    def cells(self, query: Query, limit: int | None) -> Iterator[Cell]:
        """The records that match the query, page by page."""
        first, *others = (f"{field}:{','.join(values)}" for field, values in query.items())
        page, pages, seen = 0, 1, 0
        while page < pages and (limit is None or seen < limit):
            terms = [("q", first), *(("fq", other) for other in others), ("page", page), ("size", PAGE_SIZE)]
            address = f"/api/neuron/select?{urlencode(terms, quote_via=quote)}"
            target = self.folder / "pages" / f"{digest(self.url + address)}.json"
            if not self.get(address, target, is_json=True):
                break
            answer = json.loads(target.read_bytes())
            page, pages = page + 1, answer["page"]["totalPages"]
            if limit is None and pages * PAGE_SIZE > MAX_CELLS:
                raise InputError(f"the query {query} matches over {MAX_CELLS:,} cells. Narrow it, or set `limit`.")
            found = answer.get("_embedded", {}).get("neuronResources", [])[: limit and limit - seen]
            seen += len(found)
            yield from found
        if not seen:
            raise InputError(f"the query {query} matches no cell. Check its fields and values on NeuroMorpho.Org.")

    def trace(self, cell: Cell) -> str | None:
        """The path of the cell's SWC file within the folder; None if the archive has none."""
        archive, name = cell["archive"].lower(), cell["neuron_name"]
        path = f"files/{file_name(archive)}/{file_name(name)}.swc"
        address = f"/dableFiles/{quote(archive, safe='')}/CNG%20version/{quote(name, safe='')}.CNG.swc"
        absent = self.folder / f"{path}.absent"
        if self.owner.reuse(absent):
            return None
        if self.get(address, self.folder / path):
            return path
        self.owner.claim(absent).touch()
        return None


def fetch(settings: NeuroMorpho, folder: Path, owner: FileOwner) -> list[dict[str, Any]]:
    """The rows of the sample sheet. A cell that matches several `groups` is left unlabelled."""
    archive = Archive(settings.url, folder, owner)
    cells: dict[str, Cell] = {}
    for group, narrower in (settings.groups or {"": {}}).items():
        for cell in archive.cells(settings.query | narrower, settings.limit):
            known = cells.setdefault(cell["neuron_name"], cell | {"group": group})
            known["group"] = group if known["group"] == group else ""
    rows, absent = [], []
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        try:
            for count, (name, path) in enumerate(zip(cells, pool.map(archive.trace, cells.values()), strict=True), 1):
                if count % 200 == 0:
                    log.info("Fetched %s of %s cells", f"{count:,}", f"{len(cells):,}")
                if path is None:
                    absent.append(name)
                else:
                    rows.append({"sample": name, "path": path, "group": ""} | _columns(cells[name]))
        finally:
            pool.shutdown(cancel_futures=True)
    if absent:
        log.warning("Left out, since the archive lists them but has no file: %s", listing(absent, 50))
    if len(absent) > len(cells) / 10:
        raise InputError(
            f"the archive has no file for {len(absent)} of {len(cells)} cells. To ask again, delete the .absent "
            f"files in {folder}."
        )
    return rows


def _columns(cell: Cell) -> dict[str, str]:
    """The archive's metadata as columns of the sheet."""
    wanted = [key for key in cell if not key.startswith("_") and key.lower() not in ("sample", "path")]
    return {key.lower(): _one_line(cell[key]) for key in wanted}


def _one_line(value: object) -> str:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    return "" if value is None else " ".join(str(value).split())
