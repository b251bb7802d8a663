"""A network whose file ending says nothing that we know. Its first bytes choose the reader."""

import re
from importlib import import_module
from pathlib import Path

from morphograph.config.settings import Reading
from morphograph.errors import InputError, StrPath
from morphograph.readers.geography import Network
from morphograph.readers.networks import unpacked

_HEAD_BYTES = 4096
_SIGNATURES = {"graphml": rb"<(\w+:)?graphml\b", "osm": rb"<osm\s|\A.{6}OSMHeader"}


def read(path: StrPath, settings: Reading) -> Network:
    """GraphML and OpenStreetMap data go to their own readers, and all else to GDAL."""
    if Path(path).is_dir():
        raise InputError("is a folder. Name the file of lines in it, or zip it if it is a geodatabase.")
    with unpacked(Path(path)) as file:
        head = file.read(_HEAD_BYTES)
    module = next((name for name, sign in _SIGNATURES.items() if re.search(sign, head, re.DOTALL)), "lines")
    network: Network = import_module(f"morphograph.readers.{module}").read(path, settings)
    return network
