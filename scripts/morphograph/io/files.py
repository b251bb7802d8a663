"""Where the workflow's own files are, and how results reach the disk."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from morphograph.errors import StrPath

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the workflow inside the package; in a checkout the package is inside the workflow.
WORKFLOW = PACKAGE / "workflow" if (PACKAGE / "workflow").is_dir() else PACKAGE.parents[1]
RESOURCES = WORKFLOW / "resources"
# The start of a half-written file's name, by which a later run knows what a killed one left.
PARTIAL = ".morphograph-partial-"


class InputFile(str):
    """The path of a user's file. In a job's fingerprint it stands for the file's content, wherever that lies."""

    __slots__ = ()


class FileOwner:
    """Asked before a file is written under a name that no rule declares. In the workflow, the job is the owner."""

    def claim(self, path: StrPath) -> Path:
        """The path, free to be written."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        return Path(path)

    def reuse(self, path: StrPath) -> bool:
        """Whether the file is there already, and so need not be made."""
        return Path(path).exists()

    def release(self, path: StrPath) -> None:
        """Make a file the user's, so that morphograph never removes it."""


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """A scratch path that becomes `path` only once it is whole."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{PARTIAL}{os.getpid()}.{target.name}")
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: StrPath, text: str) -> None:
    """Write UTF-8 text, whole or not at all."""
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def content_hash(path: StrPath) -> str:
    """A hash of the file's bytes."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def digest(value: object) -> str:
    """A short hash of plain values."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def file_name(name: str) -> str:
    """A safe file name for a user's text. Distinct texts give distinct names."""
    safe = re.sub(r"[^\w.+-]", "_", name, flags=re.ASCII).lstrip(".-")[:100]
    return name if safe == name else f"{safe}-{digest(name)[:8]}"
