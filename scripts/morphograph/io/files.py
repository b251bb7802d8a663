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


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """A scratch path that becomes `path` only once it is whole."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{os.getpid()}.{target.name}")
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: StrPath, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def file_name(name: str) -> str:
    """A safe file name for a user's text. Distinct texts give distinct names."""
    safe = re.sub(r"[^\w.+-]", "_", name, flags=re.ASCII).lstrip(".-")[:100]
    return name if safe == name else f"{safe}-{digest(name)[:8]}"
