"""The bytes of a plain or gzipped file, within a limit."""

import gzip
import io
import zlib
from pathlib import Path

from morphograph.errors import InputError, StrPath, reading

MAX_MEGABYTES = 500
_GZIP_MAGIC = b"\x1f\x8b"


def read_bytes(path: StrPath) -> bytes:
    """The content of a file, unpacked if it is gzipped. The limit holds for the unpacked size too."""
    _check_size(Path(path).stat().st_size, path)
    content = Path(path).read_bytes()
    if content.startswith(_GZIP_MAGIC):
        with reading(path, "gzip file", zlib.error), gzip.open(io.BytesIO(content)) as file:
            content = file.read(MAX_MEGABYTES * 10**6 + 1)
        _check_size(len(content), path)
    return content


def _check_size(size: int, path: StrPath) -> None:
    if size > MAX_MEGABYTES * 10**6:
        raise InputError(f"holds more than the limit of {MAX_MEGABYTES} MB. Cut it into smaller samples.", path)
