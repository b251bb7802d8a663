"""The data file of a detached NRRD header, found without NumPy so that the planner can watch it."""

import os
import re

from morphograph.errors import StrPath

_HEADER_BYTES = 1_000_000
_DATA_FILE = re.compile(rb"^data ?file: *(.*?)\s*$", re.MULTILINE)
_END_OF_HEADER = re.compile(rb"\n\r?\n")


def data_file_of(path: StrPath) -> str | None:
    """None if the header names no other file."""
    with open(path, "rb") as file:
        header = _END_OF_HEADER.split(file.read(_HEADER_BYTES), maxsplit=1)[0]
    named = _DATA_FILE.search(header)
    return os.path.join(os.path.dirname(path), os.fsdecode(named[1])) if named else None
