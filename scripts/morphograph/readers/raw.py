"""The bytes of a plain or gzipped file, within a limit."""

import gzip
import zlib
from pathlib import Path

from morphograph.errors import InputError, StrPath, reading

MAX_MEGABYTES = 500


def read_bytes(path: StrPath) -> bytes:
    """The content of a file, unpacked if its name ends in `.gz`. The limit holds for the unpacked size too."""
    limit = MAX_MEGABYTES * 10**6
    too_large = InputError(f"holds more than the limit of {MAX_MEGABYTES} MB. Cut it into smaller samples.", path)
    if Path(path).stat().st_size > limit:
        raise too_large
    if not str(path).lower().endswith(".gz"):
        return Path(path).read_bytes()
    with reading(path, "gzip file", zlib.error), gzip.open(path) as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise too_large
    return content
