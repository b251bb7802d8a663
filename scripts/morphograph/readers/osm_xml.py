"""What editors and servers note in OpenStreetMap XML, and osmium passes over."""

import re
from pathlib import Path
from typing import NamedTuple

from morphograph.errors import InputError, reading
from morphograph.io.tiles import is_failure
from morphograph.readers.networks import unpacked

_CHUNK_BYTES = 2**22
_MARKS = (b'"delete"', b"'delete'", b'"false"', b"'false'", b"<remark")
_OVERLAP = max(map(len, _MARKS))
_IS_ID = re.compile(r"-?\d{1,18}")


class Deleted(NamedTuple):
    """The ids of objects that are still in the file, but no longer on the map."""

    nodes: set[int]
    ways: set[int]


def deleted_objects(path: Path) -> Deleted:
    """Those with JOSM's action="delete", or a last version that is not visible. A partial answer is refused."""
    deleted = Deleted(set(), set())
    if not _has_marks(path):
        return deleted
    from lxml import etree

    with reading(path, "OpenStreetMap extract", etree.XMLSyntaxError), unpacked(path) as file:
        for _, element in etree.iterparse(file, tag=("node", "way", "relation", "remark"), resolve_entities=False):
            if element.tag == "remark" and is_failure(element.text):
                raise InputError(f"is only part of an answer ({element.text.strip()}). Download it again.")
            if element.tag in ("node", "way") and _IS_ID.fullmatch(element.get("id", "")):
                ids = deleted.nodes if element.tag == "node" else deleted.ways
                is_deleted = element.get("action") == "delete" or element.get("visible") == "false"
                (ids.add if is_deleted else ids.discard)(int(element.get("id")))
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
    return deleted


def _has_marks(path: Path) -> bool:
    """A search of the bytes, which spares most files a slow parse."""
    with unpacked(path) as file:
        text = b""
        while chunk := file.read(_CHUNK_BYTES):
            text = text[-_OVERLAP:] + chunk
            if any(mark in text for mark in _MARKS):
                return True
    return False
