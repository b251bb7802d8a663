"""What the download of a street tile and its reader agree on."""

import re
from typing import NamedTuple

_NUMBER = r"(-?\d+\.\d+)"
_NOTE = re.compile(f"morphograph tile: lat {_NUMBER}, lon {_NUMBER}, {_NUMBER} m")


class Tile(NamedTuple):
    """A square with sides of `size` metres about a place."""

    lat: float
    lon: float
    size: float

    @property
    def note(self) -> str:
        """For the `generator` of an OpenStreetMap file that holds whole streets, and is to be cut to this tile."""
        return f"morphograph tile: lat {self.lat:.12f}, lon {self.lon:.12f}, {self.size:.6f} m"


def noted_tile(generator: str) -> Tile | None:
    """The tile whose `note` this is, if it is one."""
    found = _NOTE.fullmatch(generator)
    return Tile(*map(float, found.groups())) if found else None


def is_failure(remark: str | None) -> bool:
    """Whether a remark of Overpass says that it gave up. Its answer is then partial, although the status is 200."""
    return bool(remark and remark.strip() and not remark.strip().startswith("runtime remark"))
