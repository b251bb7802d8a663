"""Keeps GDAL to the files that it is given. Some of its formats name a server, a program or another file to open."""

import ctypes
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from morphograph.errors import InputError

# Clients of services and programs show in GDAL's metadata. These drivers follow references without saying so.
_FOLLOW_REFERENCES = {"OGR_VRT", "GDALG", "OGCAPI", "PDS4", "OGR_PDS", "VICAR", "PCIDSK", "MiraMonVector"}
# GDAL would take rivers and fences for streets.
_READ_BY_US = {"OSM"}
# Other drivers make their scratch layers with this one, whose name depends on the version.
_IN_MEMORY = {"MEM", "Memory"}
_TABLE_IN_ANOTHER_FILE = re.compile(r"using\W+virtual(?!spatialindex|elementary|knn|routing|network)", re.IGNORECASE)
_MAPINFO_REFERENCE = re.compile(rb"isseamless|open\s+table|create\s+view", re.IGNORECASE)
_CURL_UNSUPPORTED_PROTOCOL = 1
_Pointer = ctypes.c_void_p
# GDAL's CPLHTTPFetchCallbackFunc: seven pointers in, and a CPLHTTPResult out.
_Fetch = ctypes.CFUNCTYPE(_Pointer, *[_Pointer] * 7)
# Room for a CPLHTTPResult, whose first field is curl's status.
_RESULT_BYTES = 256


@contextmanager
def confined() -> Iterator[None]:
    """Within this, GDAL lacks the drivers that reach beyond a file, and its web requests fail unsent."""
    gdal = _gdal()
    drivers = _refused_drivers()
    for driver in drivers:
        gdal.GDALDeregisterDriver(driver)
    gdal.CPLHTTPPushFetchCallback(_fail_request, None)
    try:
        yield
    finally:
        gdal.CPLHTTPPopFetchCallback()
        for driver in drivers:
            gdal.GDALRegisterDriver(driver)


def refuse_references(file: Path) -> None:
    """SQLite and MapInfo files mostly hold their own data, but can also stand for other files."""
    with file.open("rb") as stream:
        head = stream.read(16)
    if head.startswith(b"SQLite format"):
        refers = any(_TABLE_IN_ANOTHER_FILE.search(sql) for sql in _table_definitions(file))
    else:
        refers = file.suffix.lower() == ".tab" and bool(_MAPINFO_REFERENCE.search(file.read_bytes()))
    if refers:
        raise InputError("refers to other files, which are never opened. Export the lines themselves.")


def _table_definitions(file: Path) -> list[str]:
    with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as database:
        return [sql for (sql,) in database.execute("SELECT sql FROM sqlite_master WHERE sql LIKE '%virtual%'")]


@cache
def _gdal() -> Any:
    """The C interface of pyogrio's own GDAL. pyogrio has no way to choose among drivers when it opens a file."""
    from pyogrio import _ogr

    gdal = ctypes.CDLL(_ogr.__file__)
    gdal.GDALGetDriverByName.restype = gdal.CPLCalloc.restype = _Pointer
    gdal.GDALGetMetadataItem.restype = ctypes.c_char_p
    gdal.CPLCalloc.argtypes = [ctypes.c_size_t, ctypes.c_size_t]
    return gdal


@cache
def _refused_drivers() -> list[ctypes.c_void_p]:
    import pyogrio

    gdal, refused = _gdal(), []
    for name in pyogrio.list_drivers(read=True):
        driver = _Pointer(gdal.GDALGetDriverByName(name.encode()))
        reads_files = gdal.GDALGetMetadataItem(driver, b"DCAP_VIRTUALIO", None)
        connects = gdal.GDALGetMetadataItem(driver, b"DMD_CONNECTION_PREFIX", None)
        if name not in _IN_MEMORY and (connects or not reads_files or name in _FOLLOW_REFERENCES | _READ_BY_US):
            refused.append(driver)
    return refused


@_Fetch
def _fail_request(*_: object) -> int:
    """Such as for a CRS that GeoJSON links to, or the schema of a GML file. GDAL frees the result."""
    result: int = _gdal().CPLCalloc(1, _RESULT_BYTES)
    ctypes.c_int.from_address(result).value = _CURL_UNSUPPORTED_PROTOCOL
    return result
