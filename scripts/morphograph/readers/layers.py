"""The geometries of one line layer, from any file or archive that GDAL reads."""

import mmap
import os
import re
import sqlite3
import struct
import zipfile
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from morphograph.arrays import Array
from morphograph.errors import InputError, reading
from morphograph.readers.gdal_confinement import confined, refuse_references
from morphograph.readers.staging import staged

_HEAD_BYTES = 4096
# A byte-order mark, the separator of GeoJSON sequences, the end mark of DOS, and white space.
_AROUND_JSON = b"\xef\xbb\xbf\x1e\x1a\x00 \t\r\n"
_GEOMETRY_MEMBER = re.compile(rb'"geometry"\s*:\s*\{\s*"(?:type|coordinates)"')
_CRS_MEMBER = re.compile(rb'"(crs|spatialReference)"\s*:\s*\{|"coordRefSys"')
# A Shapefile begins with its code, 20 unused bytes, and its length in words of two bytes.
_SHAPEFILE_HEAD, _SHAPEFILE_CODE = struct.Struct(">I20xI"), 9994
_OTHER_FAILURES = (zipfile.BadZipFile, zlib.error, NotImplementedError, sqlite3.DatabaseError, UnicodeError)


class Layer(NamedTuple):
    """Its geometries as `wkb`. With `is_crs_assumed`, the `crs` is only the format's default."""

    name: str
    wkb: Array
    crs: str | None
    is_crs_assumed: bool


class _Listed(NamedTuple):
    dataset: Path
    name: str
    geometry_type: str


def read_layer(path: Path, asked: str | None) -> Layer:
    """The layer that was `asked` for, or the only one of lines."""
    from pyogrio import errors

    failures = (errors.DataSourceError, errors.DataLayerError)
    with reading(path, "map file", *failures, *_OTHER_FAILURES), TemporaryDirectory() as scratch, confined():
        try:
            return _read(staged(path, Path(scratch)), asked)
        except failures as error:
            error.args = (str(error).replace(scratch, str(path.parent)),)
            raise


def _read(datasets: list[Path], asked: str | None) -> Layer:
    import pyogrio

    layer = _line_layer(_layers(datasets), asked)
    meta, _, wkb, _ = pyogrio.raw.read(layer.dataset, layer=layer.name, columns=[])
    if _json_head(layer.dataset):
        _refuse_damaged_json(layer.dataset, n_read=int(wkb.astype(bool).sum()))
    return Layer(layer.name, wkb, meta["crs"], _is_json_without_crs(layer.dataset))


def _layers(datasets: list[Path]) -> dict[str, _Listed]:
    """The layers by name. In an archive, files that are no maps are passed over, and equal names get their paths."""
    import pyogrio

    layers: list[_Listed] = []
    for dataset in datasets:
        if dataset.is_file():
            refuse_references(dataset)
            _refuse_cut_shapefile(dataset)
        try:
            layers += [_Listed(dataset, name, kind or "") for name, kind in pyogrio.list_layers(dataset).tolist()]
        except pyogrio.errors.DataSourceError as error:
            if "not recognized" not in str(error):
                raise
    if not layers:
        raise InputError(
            "is not a readable map file: GDAL knows no such format, or it only points to other files or to a server, "
            "which are never opened. Export the lines as GeoPackage, or the network as GraphML."
        )
    if len({layer.name for layer in layers}) == len(layers):
        return {layer.name: layer for layer in layers}
    top = os.path.commonpath(datasets)
    return {f"{layer.dataset.relative_to(top)}:{layer.name}": layer for layer in layers}


def _refuse_cut_shapefile(file: Path) -> None:
    """GDAL would give the shapes that are missing as features without a geometry."""
    with file.open("rb") as stream:
        head = stream.read(_SHAPEFILE_HEAD.size)
    if len(head) == _SHAPEFILE_HEAD.size:
        code, words = _SHAPEFILE_HEAD.unpack(head)
        if code == _SHAPEFILE_CODE and file.stat().st_size < 2 * words:
            raise InputError("is a Shapefile that was cut short. Export or copy it again.")


def _line_layer(layers: dict[str, _Listed], asked: str | None) -> _Listed:
    """The layer to read. A file with just one is read whatever name was asked for, as Shapefiles differ in it."""
    import pyogrio

    with_lines = [name for name, layer in layers.items() if "Line" in layer.geometry_type]
    mixed = [name for name, layer in layers.items() if layer.geometry_type.startswith(("Unknown", "Geom"))]
    if asked is not None and asked in with_lines + mixed:
        return layers[asked]
    candidates = with_lines or mixed
    if len(candidates) > 1:  # formats such as GPX have their layers whether they are used or not
        candidates = [
            name
            for name in candidates
            if pyogrio.read_info(layers[name].dataset, layers[name].name, force_feature_count=True)["features"]
        ]
    if not candidates:
        raise InputError(f"has no layer of lines (its layers: {', '.join(layers)}). Export the centre lines.")
    if len(candidates) == 1 and (asked is None or len(layers) == 1):
        return layers[candidates[0]]
    problem = f"has no line layer '{asked}'" if asked else "has several line layers"
    raise InputError(f"{problem}. Which is the network? Set `layer` to one of: {', '.join(candidates)}.")


def _json_head(dataset: Path) -> bytes:
    """How a JSON file begins; nothing for other formats."""
    if dataset.is_dir():
        return b""
    with dataset.open("rb") as file:
        head = file.read(_HEAD_BYTES).lstrip(_AROUND_JSON)
    return head if head.startswith(b"{") else b""


def _is_json_without_crs(dataset: Path) -> bool:
    head = _json_head(dataset)
    return bool(head) and not _CRS_MEMBER.search(head)


def _refuse_damaged_json(file: Path, n_read: int) -> None:
    """GDAL passes over a geometry that it cannot parse, and over the unfinished last line of a GeoJSON sequence."""
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as text:
        tail = text[-_HEAD_BYTES:].rstrip(_AROUND_JSON)
        n_written = len(_GEOMETRY_MEMBER.findall(text))
    if tail and not tail.endswith(b"}"):
        raise InputError("is a JSON file that was cut short. Export or copy it again.")
    if n_read < n_written:
        raise InputError(f"only {n_read:,} of its {n_written:,} geometries can be read. Correct or remove the others.")
