"""The versioned, pickle-free archive that holds every stored intermediate. NumPy is imported on first use."""

from __future__ import annotations

import json
import zipfile
from typing import TYPE_CHECKING, Any

from morphograph.errors import InputError, StrPath, reading
from morphograph.io.files import atomic

if TYPE_CHECKING:
    from morphograph.arrays import Array

FORMAT_VERSION = 2


def save_archive(path: StrPath, content: str, header: dict[str, Any], arrays: dict[str, Array]) -> None:
    """`content` says what kind of thing is stored, and `header` holds anything that JSON can."""
    import numpy as np

    text = json.dumps({"content": content, "version": FORMAT_VERSION, **header})
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def load_archive(path: StrPath, content: str, *names: str) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header, and the named arrays (all of them when none is named)."""
    import numpy as np

    with (
        reading(path, f"morphograph file of {content}", ValueError, KeyError, zipfile.BadZipFile),
        np.load(path, allow_pickle=False) as archive,
    ):
        header = json.loads(archive["header"].tobytes())
        if header["content"] != content:
            raise InputError(f"holds {header['content']}, not {content}. Check the path.")
        if header["version"] > FORMAT_VERSION:
            raise InputError(f"has format version {header['version']}, from a later release. Upgrade morphograph.")
        return header, {name: archive[name] for name in names or archive.files if name != "header"}


def save_records(path: StrPath, records: Any) -> None:
    """Plain lists and dicts, as one job hands them to the next."""
    save_archive(path, "records", {"records": records}, {})


def load_records(path: StrPath) -> Any:
    """What `save_records` stored."""
    return load_archive(path, "records")[0]["records"]
