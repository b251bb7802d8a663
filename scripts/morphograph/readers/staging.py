"""A map file, or the content of an archive, laid out for GDAL."""

import os
import zipfile
from io import BufferedIOBase
from pathlib import Path
from typing import IO

from morphograph.errors import InputError, check_limit
from morphograph.readers.networks import MAX_GIGABYTES, PACKED, unpacked

MAX_ARCHIVED_FILES = 10_000
_CHUNK_BYTES = 2**24
# A GML schema can include any other file, and lines are read without it.
_SCHEMA = ".xsd"
# The other endings of a Shapefile or a MapInfo file, which GDAL would open as the same layer again.
_SIDECARS = (".dbf", ".shx", ".mid", ".map", ".dat", ".id")


def staged(path: Path, folder: Path) -> list[Path]:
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
