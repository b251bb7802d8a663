"""A job's fingerprint: a hash of its settings, inputs and code that does not depend on where anything lies."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple

from morphograph.errors import reading
from morphograph.io.files import InputFile, content_hash, digest
from morphograph.plan.code import code_hash
from morphograph.plan.jobs import Job, Output

# Files larger than this are hashed side by side.
LARGE_BYTES = 1_000_000
_PLAIN = (str, int, float, bool, type(None))


class KnownFile(NamedTuple):
    """A file's hash, and the status by which to tell that it need not be read again."""

    size: int
    modified: int
    changed: int
    hash: str


class InputHashes:
    """The content hashes of the user's files. A copy, a backup or `chmod` costs one more reading and changes none."""

    def __init__(self) -> None:
        self.remembered: dict[str, KnownFile] = {}
        self.checked: dict[str, KnownFile] = {}

    def of(self, path: str) -> str:
        """The hash of one file."""
        if path not in self.checked:
            try:
                status = os.stat(path)
                seen = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                known = self.remembered.get(path)
                self.checked[path] = known if known and known[:3] == seen else KnownFile(*seen, content_hash(path))
            except PermissionError:  # the job that reads it will exclude it, and say why
                self.checked[path] = KnownFile(0, 0, 0, "unreadable")
        return self.checked[path].hash

    def read_ahead(self, paths: Iterable[str]) -> None:
        """Hash the large ones among these files on several threads."""
        unknown = [path for path in set(paths) if path not in self.checked]
        with reading("An input", "file"), ThreadPoolExecutor(4) as pool:
            list(pool.map(self.of, [path for path in unknown if os.path.getsize(path) > LARGE_BYTES]))


class Fingerprints:
    """Each job's fingerprint includes those of the jobs whose outputs it reads."""

    def __init__(self, inputs: InputHashes) -> None:
        self.inputs = inputs
        self._known: dict[Job, str] = {}

    def of(self, job: Job) -> str:
        """The fingerprint of one job."""
        if job not in self._known:
            told = plain([dict(job.inputs), dict(job.params)], self._stand_in)
            self._known[job] = digest([job.name, code_hash(job.step, tuple(job.modules)), told])
        return self._known[job]

    def _stand_in(self, file: InputFile | Output) -> str:
        return self.inputs.of(file) if isinstance(file, InputFile) else f"{self.of(file.job)}:{file.name}"


def plain(value: Any, stand_in: Callable[[Any], str]) -> Any:
    """Lists and scalars alone, with each file replaced by its stand-in."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, InputFile | Output):
        return stand_in(value)
    if isinstance(value, dict):
        return [[key, plain(item, stand_in)] for key, item in value.items()]
    if is_dataclass(value):
        return [[member.name, plain(getattr(value, member.name), stand_in)] for member in fields(value)]
    return [plain(item, stand_in) for item in value]
