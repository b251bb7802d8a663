"""Samples in batches that stay as they are when other samples come and go."""

import hashlib
from typing import Any, NamedTuple

from morphograph.io.files import digest

# Sized so that a job works for several times longer than it takes to start.
MEGABYTES = {"swc": 40, "network": 25, "mask": 6, "warp": 400}
MAX_WARPS = 32


class Member(NamedTuple):
    """`job` is what the reading job is told; `key` decides the batch; `version` changes with the file."""

    job: dict[str, Any]
    key: str
    size: int
    version: str


class Batch(NamedTuple):
    members: list[dict[str, Any]]
    files: list[str]
    stamp: str


def make_batches(members: list[Member], kind: str, most: int) -> dict[str, Batch]:
    """Split by the bits of each file name's hash until the parts are small enough.

    A new sample changes only the batch that it falls into, and tiles of one extract stay together.
    """
    most = min(most, MAX_WARPS) if kind == "warp" else most
    hashes = {member.key: int.from_bytes(hashlib.sha256(member.key.encode()).digest()[:8]) for member in members}
    batches, pending = {}, [("b", members)]
    while pending:
        name, part = pending.pop()
        sizes = {member.key: member.size for member in part}
        if len(sizes) > 1 and (len(part) > most or sum(sizes.values()) > MEGABYTES[kind] * 1e6):
            pending += [(f"{name}{bit}", [m for m in part if hashes[m.key] >> len(name) & 1 == bit]) for bit in (0, 1)]
        elif part:
            part = sorted(part, key=lambda member: member.job["sample"])
            paths = dict.fromkeys(m.job[key] for m in part for key in ("path", "affine") if key in m.job)
            # Snakemake would read braces as wildcards; the stamp watches those files all the same.
            files = [path for path in paths if "{" not in path and "}" not in path]
            batches[name] = Batch([m.job for m in part], files, digest([m.version for m in part]))
    return dict(sorted(batches.items()))
