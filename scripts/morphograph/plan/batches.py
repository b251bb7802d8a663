"""Samples in batches that stay as they are when other samples come and go."""

import hashlib
from collections.abc import Sequence

from morphograph.study.members import Member

# Sized so that a job works for several times longer than it takes to start.
MEGABYTES = {"swc": 40, "network": 25, "mask": 6, "warp": 400}


def make_batches(members: Sequence[Member], kind: str, most: int) -> dict[str, list[Member]]:
    """Split by the bits of each file name's hash until the parts are small enough. `b01` is one such part.

    A new sample changes only the batch that it falls into, and tiles of one extract stay together.
    """
    hashes = {
        member.written: int.from_bytes(hashlib.sha256(member.written.encode()).digest()[:8]) for member in members
    }
    batches, pending = {}, [("b", list(members))]
    while pending:
        name, part = pending.pop()
        sizes = {member.written: member.size for member in part}
        if len(sizes) > 1 and (len(part) > most or sum(sizes.values()) > MEGABYTES[kind] * 1e6):
            for bit in (0, 1):
                half = [member for member in part if (hashes[member.written] >> len(name)) % 2 == bit]
                pending.append((f"{name}{bit}", half))
        elif part:
            batches[name] = sorted(part, key=lambda member: member.sample)
    return dict(sorted(batches.items()))


def megabytes(members: Sequence[Member]) -> float:
    """The size of the members' files, each counted once."""
    return sum({member.written: member.size for member in members}.values()) / 1e6
