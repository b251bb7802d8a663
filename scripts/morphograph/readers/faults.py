"""Faults of the machine that a decoder reports as if the file were to blame."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

from morphograph.errors import InputError, StrPath, is_machine_fault

# How C and C++ libraries say that memory ran out, in lower case.
_OUT_OF_MEMORY = (
    "bad_alloc",
    "out of memory",
    "memory allocation failed",
    "mem_error",
    "memory_error",
    "failed to map segment",
)
# They also quote the system's message for an error, and drop its number.
_FAULT_OF_MESSAGE = {os.strerror(code).lower(): code for code in errno.errorcode if is_machine_fault(OSError(code, ""))}


@contextmanager
def exposing_machine_faults(path: StrPath) -> Iterator[None]:
    """Raise a MemoryError or an OSError in place of a failure to read `path` that one of them lies behind."""
    try:
        yield
    except Exception as error:
        failure = error.__cause__ if isinstance(error, InputError) else error
        if failure is None or is_machine_fault(error):
            raise
        if fault := _fault_in_message(failure, path) or _fault_on_opening(path):
            raise fault from error
        raise


def _fault_in_message(failure: BaseException, path: StrPath) -> Exception | None:
    message = str(failure).replace(str(path), "").lower()
    if any(words in message for words in _OUT_OF_MEMORY):
        return MemoryError(f"{path}: {failure}")
    for words, code in _FAULT_OF_MESSAGE.items():
        if words in message:
            return OSError(code, os.strerror(code), str(path))
    return None


def _fault_on_opening(path: StrPath) -> OSError | None:
    """nibabel and GDAL take a file that cannot be read for one that is missing or of an unknown format."""
    try:
        with open(path, "rb") as file:
            file.read(1)
    except OSError as error:
        return error if is_machine_fault(error) else None
    return None
