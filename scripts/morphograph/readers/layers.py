"""The geometries of one line layer, from any file or archive that GDAL reads."""

import os
import sqlite3
import struct
import zipfile
import zlib
from io import BufferedIOBase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from morphograph.arrays import Array
from morphograph.errors import InputError, check_limit, reading
from morphograph.readers.gdal_confinement import confined, refuse_references
from morphograph.readers.networks import MAX_GIGABYTES, PACKED, unpacked

MAX_ARCHIVED_FILES = 10_000
_CHUNK_BYTES = 2**24
_HEAD_BYTES = 4096
# A GML schema can include any other file, and lines are read without it.
_SCHEMA = ".xsd"
# The other endings of a Shapefile or a MapInfo file, which GDAL would open as the same layer again.
_SIDECARS = (".dbf", ".shx", ".mid", ".map", ".dat", ".id")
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
            return _read(_staged(path, Path(scratch)), asked)
        except failures as error:
            error.args = (str(error).replace(scratch, str(path.parent)),)
            raise


def _read(datasets: list[Path], asked: str | None) -> Layer:
    import pyogrio

    layer = _line_layer(_layers(datasets), asked)
    meta, _, wkb, _ = pyogrio.raw.read(layer.dataset, layer=layer.name, columns=[])
    return Layer(layer.name, wkb, meta["crs"], _is_json_without_crs(layer.dataset))


def _staged(path: Path, folder: Path) -> list[Path]:
    """What GDAL may open, in a scratch folder: there it sees no unrelated file, and leaves nothing of its own."""
    if path.suffix.lower() == ".zip":
        return _unzipped(path, folder)
    with unpacked(path) as content:
        if path.suffix.lower() in PACKED:
            return [_saved(content, folder / _plain_name(path.stem))]
        content.read(1)  # GDAL would take a file that cannot be read for one of an unknown format
    for name in os.listdir(path.parent):
        if name == path.name or (name.startswith(f"{path.stem}.") and not name.lower().endswith(_SCHEMA)):
            (folder / _plain_name(name)).symlink_to(path.parent / name)
    return [folder / _plain_name(path.name)]


def _plain_name(name: str) -> str:
    """pyogrio parses a path as a URL, in which these characters have a meaning."""
    return name.replace("!", "%21").replace(";", "%3B")


def _saved(content: IO[bytes] | BufferedIOBase, target: Path) -> Path:
    with target.open("wb") as file:
        while chunk := content.read(_CHUNK_BYTES):
            file.write(chunk)
            check_limit(file.tell() / 1e9, MAX_GIGABYTES, "GB or more unpacked", "Cut out the area that you need.")
    return target


def _unzipped(path: Path, folder: Path) -> list[Path]:
    """The archive's files at any depth, but for hidden ones. A geodatabase is a folder that counts as one."""
    datasets = set()
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        check_limit(len(members), MAX_ARCHIVED_FILES, "files", "Unpack the layer that you need.")
        gigabytes = sum(member.file_size for member in members) / 1e9
        check_limit(gigabytes, MAX_GIGABYTES, "GB unpacked", "Cut out the area that you need.")
        for member in members:
            parts = [_plain_name(part) for part in member.filename.split("/") if part not in ("", ".")]
            if any(part.startswith(".") for part in parts) or member.filename.lower().endswith(_SCHEMA):
                continue
            if member.flag_bits & 1:
                raise InputError("is encrypted. Unpack it, and name the layer's own file.")
            file = folder.joinpath(*parts)
            file.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as content:
                _saved(content, file)
            datasets.add(file.parent if file.parent.suffix.lower() == ".gdb" else file)
    return sorted(dataset for dataset in datasets if dataset.suffix.lower() not in _SIDECARS)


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


def _is_json_without_crs(dataset: Path) -> bool:
    if dataset.is_dir():
        return False
    with dataset.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    names_crs = b'"properties"' in head.partition(b'"crs"')[2][:100] or b'"spatialReference"' in head
    return head.lstrip(b"\xef\xbb\xbf\x1e \t\r\n").startswith(b"{") and not names_crs
