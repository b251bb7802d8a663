"""SWC files and their metadata from a NeuroMorpho.Org query."""

import json
import ssl
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import requests
import urllib3
from requests.adapters import HTTPAdapter

from morphograph.config.settings import NeuroMorpho, Query
from morphograph.errors import InputError, counted, is_machine_fault, listing, log, suggest
from morphograph.io.files import FileOwner, atomic, digest, file_name
from morphograph.io.sheets import number

PAGE_SIZE = 500
MAX_CELLS = 300_000
RETRIES = urllib3.Retry(total=6, backoff_factor=0.5, status_forcelist=[429, 500, 502, 503, 504])
CONNECTIONS = 4
TIMEOUT_SECONDS = 120
Cell = dict[str, Any]


class _Adapter(HTTPAdapter):
    """Connections without Diffie-Hellman, since the server has offered keys for it that are too small to accept."""

    def __init__(self) -> None:
        super().__init__(pool_maxsize=CONNECTIONS, max_retries=RETRIES)
        self.context = ssl.create_default_context()
        self.context.set_ciphers("DEFAULT:!DH")

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        """The hook of `requests` for a TLS context, which holds with and without a proxy."""
        host, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        return host, {**pool, "ssl_context": self.context}


class _Tally:
    """The cells of a query's pages so far, against the number that the service announced."""

    def __init__(self) -> None:
        self.cells: set[object] = set()
        self.total: int | None = None

    def add(self, page: int, counts: dict[str, int], found: list[Cell]) -> str | None:
        """Count a page in, and say what is wrong with it, if anything is."""
        expected = len(self.cells) + len(found)
        self.cells.update(map(_identity, found))
        if page and counts.get("totalElements") != self.total:
            return "the number of cells changed between pages"
        self.total = counts.get("totalElements")
        if len(self.cells) < expected:
            return f"page {page + 1} repeats cells"
        is_last = page + 1 >= counts["totalPages"]
        if not is_last and len(found) < counts.get("size", 1):
            return f"page {page + 1} is not full"
        if is_last and self.total not in (None, expected):
            return f"it listed {expected:,} of {self.total:,} cells"
        return None


class Archive:
    """The service at `url`. Its answers are kept in `folder`, and none is asked for twice."""

    def __init__(self, url: str, folder: Path, owner: FileOwner) -> None:
        self.url, self.folder, self.owner = url.rstrip("/"), folder, owner
        self.http = requests.Session()  # it follows the environment's proxy settings
        self.http.mount("http://", HTTPAdapter(pool_maxsize=CONNECTIONS, max_retries=RETRIES))
        self.http.mount("https://", _Adapter())

    def get(self, address: str, target: Path, is_json: bool = False) -> bool:
        """Download unless `target` is there already; False if the server has no such thing."""
        if self.owner.reuse(target):
            return True
        try:
            response = self.http.get(self.url + address, timeout=TIMEOUT_SECONDS)
            if response.status_code == 404:
                return False
            if response.status_code != 200 or response.content.lstrip()[:1] == b"<":
                raise ValueError(f"status {response.status_code}, {response.content[:40]!r}")
            if is_json:
                response.json()["page"]["totalPages"]
        except (requests.RequestException, ValueError, KeyError, TypeError) as error:
            if is_machine_fault(error):
                raise
            raise self._failure(str(error)) from error
        with atomic(self.owner.claim(target)) as partial:
            partial.write_bytes(response.content)
        return True

    def _failure(self, cause: str) -> InputError:
        return InputError(f"{self.url} did not answer properly ({cause}). Run again later; downloads so far are kept.")

    def cells(self, query: Query, limit: int | None) -> list[Cell]:
        """The first records that match the query. The service also lists others, as it reads any comma as "or"."""
        matching: list[Cell] = []
        others: list[Cell] = []
        for cell in self._listed(query, limit):
            (matching if _matches(cell, query) else others).append(cell)
            if len(matching) == limit:
                break
        if not matching:
            raise InputError(f"the query {query} matches no cell. {_advice(query, others)}")
        if others:
            names = listing(cell["neuron_name"] for cell in others)
            log.warning(
                "Left out %s that the archive lists but that do not match %s: %s",
                counted(len(others), "cell"),
                query,
                names,
            )
        return matching

    def _listed(self, query: Query, limit: int | None) -> Iterator[Cell]:
        """What the service lists, page by page. Pages that do not add up are forgotten, and so asked for again."""
        tally, files = _Tally(), []
        for page in count():
            address = _address(query, page)
            files.append(self.folder / "pages" / f"{digest(self.url + address)}.json")
            exists = self.get(address, files[-1], is_json=True)
            if not exists and page == 0:  # its way to say that nothing matches
                return
            answer = json.loads(files[-1].read_bytes()) if exists else {}
            found = answer.get("_embedded", {}).get("neuronResources", [])
            fault = tally.add(page, answer["page"], found) if exists else f"page {page + 1} is missing"
            if fault:
                for file in files:
                    self.owner.claim(file).unlink(missing_ok=True)
                raise self._failure(fault)
            pages = answer["page"]["totalPages"]
            if (page if limit else pages) * PAGE_SIZE > MAX_CELLS:
                raise InputError(f"the query {query} matches over {MAX_CELLS:,} cells. Narrow it, or set `limit`.")
            yield from found
            if page + 1 >= pages:
                return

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
    cells = _named_cells(archive, settings)
    rows, absent = [], []
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        try:
            for done, (name, path) in enumerate(zip(cells, pool.map(archive.trace, cells.values()), strict=True), 1):
                if done % 200 == 0:
                    log.info("Fetched %s of %s cells", f"{done:,}", f"{len(cells):,}")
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


def _named_cells(archive: Archive, settings: NeuroMorpho) -> dict[str, Cell]:
    """The cells with their groups, by sample name. Where two labs use one name, each gets its lab's in front."""
    cells: dict[tuple[str, str], Cell] = {}
    for group, narrower in (settings.groups or {"": {}}).items():
        for cell in archive.cells(settings.query | narrower, settings.limit):
            known = cells.setdefault((cell["archive"], cell["neuron_name"]), cell | {"group": group})
            known["group"] = group if known["group"] == group else ""
    uses = Counter(name for _, name in cells)
    return {name if uses[name] == 1 else f"{lab}_{name}": cell for (lab, name), cell in cells.items()}


def _identity(cell: Cell) -> object:
    return cell.get("neuron_id"), cell["archive"], cell["neuron_name"]


def _address(query: Query, page: int) -> str:
    first, *others = (f"{field}:{','.join(values)}" for field, values in query.items())
    terms = [("q", first), *(("fq", other) for other in others), ("page", page), ("size", PAGE_SIZE)]
    return f"/api/neuron/select?{urlencode(terms, quote_via=quote)}"


def _matches(cell: Cell, query: Query) -> bool:
    """Whether the cell has one of the wanted values in every field."""
    return all(_comparable(_values(cell, field)) & _comparable(wanted) for field, wanted in query.items())


def _values(cell: Cell, field: str) -> list[str]:
    value = next((value for name, value in cell.items() if name.lower() == field.lower()), None)
    return [_one_line(item) for item in (value if isinstance(value, list) else [value]) if item is not None]


def _comparable(values: Iterable[str]) -> set[str | float]:
    """Letter case, spacing and the spelling of a number do not count."""
    return {_one_line(value).casefold() if (amount := number(value)) is None else amount for value in values}


def _advice(query: Query, listed: list[Cell]) -> str:
    """What to correct in a query, given the cells that the service listed although they do not match it."""
    for field, wanted in query.items() if listed else ():
        found = sorted({value for cell in listed for value in _values(cell, field)})
        if not found:
            return f"The archive's records have no '{field}'. {suggest(field, listed[0])}"
        if not _comparable(found) & _comparable(wanted):
            return f"For '{field}' the archive offers: {listing(map(repr, found))}. Write several values as a list."
    return "Check its fields and values on NeuroMorpho.Org."


def _columns(cell: Cell) -> dict[str, str]:
    """The archive's metadata as columns of the sheet."""
    wanted = [key for key in cell if not key.startswith("_") and key.lower() not in ("sample", "path")]
    return {key.lower(): _one_line(cell[key]) for key in wanted}


def _one_line(value: object) -> str:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    return "" if value is None else " ".join(str(value).split())
