"""A job's receipt: the files that it made, from which fingerprint, and how it ended.

A receipt is a file of JSON lines. A job appends to it before it writes anything else, so that even after a kill every
file that morphograph made is known to be its own.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from morphograph.io.files import content_hash, write_text
from morphograph.plan.steps import is_internal
from morphograph.plan.steps.step import PROVENANCE

RECEIPTS = f"{PROVENANCE}/jobs"


class Stamp(NamedTuple):
    """A file as morphograph left it. Internal files have no hash."""

    size: int
    modified: int
    hash: str


@dataclass
class Receipt:
    """`files` maps paths in the results folder to their stamps, or to None while they are being written.

    `gate` is the fingerprint of the design, if the job passed over a sample because of it. `sample` is the one that
    it was last working on.
    """

    fingerprint: str = ""
    gate: str = ""
    files: dict[str, Stamp | None] = field(default_factory=dict)
    started: bool = False
    finished: bool = False
    sample: str = ""
    failure: str = ""
    notices: list[str] = field(default_factory=list)
    cpu_seconds: float = 0
    peak_megabytes: float = 0
    versions: dict[str, str] = field(default_factory=dict)

    def apply(self, event: dict[str, Any]) -> None:
        """Take in one line. `claim`, `release` and `notice` add or remove one entry; other keys set a field."""
        for key, value in event.items():
            if key == "claim":
                self.files[value] = None
            elif key == "release":
                self.files.pop(value, None)
            elif key == "notice":
                self.notices.append(value)
            elif key == "files":
                self.files |= {path: stamp and Stamp(*stamp) for path, stamp in value.items()}
            else:
                setattr(self, key, value)


def receipt_path(folder: Path, job_name: str) -> Path:
    """Where a job's receipt is."""
    return folder / RECEIPTS / f"{job_name}.jsonl"


def read_receipt(path: Path) -> Receipt:
    """An empty receipt if there is no file."""
    receipt = Receipt()
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError):  # a kill or a full disk may leave half a line
            receipt.apply(json.loads(line))
    receipt.files = {name: stamp for name, stamp in receipt.files.items() if _stays_inside(name)}
    return receipt


def _stays_inside(name: str) -> bool:
    return not name.startswith("/") and ".." not in PurePosixPath(name).parts


def read_receipts(folder: Path) -> dict[str, Receipt]:
    """Those of a results folder, by job name."""
    root = folder / RECEIPTS
    paths = sorted(path for path in root.rglob("*.jsonl") if not path.name.startswith("."))
    return {path.relative_to(root).as_posix().removesuffix(".jsonl"): read_receipt(path) for path in paths}


def write_receipt(path: Path, receipt: Receipt) -> None:
    """Replace all lines by one."""
    write_text(path, json.dumps(asdict(receipt)) + "\n")


def stamp_of(folder: Path, name: str) -> Stamp:
    """The stamp of a file as it is now."""
    status = (folder / name).stat()
    return Stamp(status.st_size, status.st_mtime_ns, "" if is_internal(name) else content_hash(folder / name))


def was_edited(folder: Path, name: str, stamp: Stamp | None) -> bool:
    """Whether somebody changed the file after morphograph made it."""
    path = folder / name
    if stamp is None or is_internal(name) or not path.is_file():
        return False
    status = path.stat()
    return (status.st_size, status.st_mtime_ns) != stamp[:2] and content_hash(path) != stamp.hash


def discard(folder: Path, name: str, stamp: Stamp | None) -> str | None:
    """Remove a file that morphograph made. One that was edited since is renamed instead; the notice says so."""
    path = folder / name
    if was_edited(folder, name, stamp):
        return f"{name} had been edited, and is kept as {set_aside(path).name}."
    if not path.is_dir():
        path.unlink(missing_ok=True)
    return None


def set_aside(path: Path) -> Path:
    """Give the file a free name such as `qc.edited.tsv`, under which it is the user's."""
    kept = next(name for name in _spare_names(path) if not os.path.lexists(name))
    return path.rename(kept)


def _spare_names(path: Path) -> Iterator[Path]:
    ending = ".nii.gz" if path.name.endswith(".nii.gz") else path.suffix
    stem = path.name.removesuffix(ending)
    yield path.with_name(f"{stem}.edited{ending}")
    yield from (path.with_name(f"{stem}.edited-{number}{ending}") for number in count(2))
