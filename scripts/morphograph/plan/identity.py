"""Whether a results folder is this cohort's, although files may have been moved, copied, edited or added."""

import os
from pathlib import Path
from typing import NamedTuple


class Identity(NamedTuple):
    """What tells one cohort from another.

    `origin` is the sheet, or for a `source` the config, as an absolute path and as one relative to the results.
    `samples` maps names to the hashes of their files; a source has one entry, for its settings.
    """

    origin: str
    relative_origin: str
    samples: dict[str, str]
    is_source: bool = False


def identity_of(origin: str, folder: Path, samples: dict[str, str], is_source: bool = False) -> Identity:
    """The identity of a cohort whose results go to `folder`."""
    origin = os.path.realpath(origin)
    return Identity(origin, os.path.relpath(origin, os.path.realpath(folder)), samples, is_source)


def is_same_cohort(recorded: Identity, now: Identity, folder: Path) -> bool:
    """In the same place, any overlap will do. Elsewhere most must overlap, and all if the first is still there."""
    before, after = set(recorded.samples.values()), set(now.samples.values())
    if before == after:
        return True
    if recorded.origin == now.origin or recorded.relative_origin == now.relative_origin:
        return (recorded.is_source and now.is_source) or bool(before & after or recorded.samples.keys() & now.samples)
    places = {recorded.origin, os.path.realpath(folder / recorded.relative_origin)}
    elsewhere = {place for place in places if os.path.dirname(place) != os.path.dirname(now.origin)}
    if any(map(os.path.exists, elsewhere)):
        return False
    return 2 * len(before & after) > min(len(before), len(after))
