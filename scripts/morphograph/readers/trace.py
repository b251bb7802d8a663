"""What every trace format comes down to: points, each with a type, a radius and a parent."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from morphograph.arrays import Array, norms
from morphograph.errors import check_limit

NO_PARENT = -1
MAX_POINTS = 5_000_000
MAX_MAGNITUDE = 1e18


@dataclass(frozen=True, eq=False)
class Trace:
    """Trees of points. Types are SWC's, and `parents` are places in these arrays.

    `loops` are further links, which close cycles. `spacing` is the voxel size that the positions already include,
    and `unit` is theirs, if the file or its format says.
    """

    positions: Array
    types: Array
    radii: Array
    parents: Array
    loops: Array = field(default_factory=lambda: np.empty((0, 2), np.int64))
    spacing: tuple[float, ...] = (1.0, 1.0, 1.0)
    unit: str | None = None

    @cached_property
    def links(self) -> Array:
        """Each parent and its child, and then the loops."""
        children = np.flatnonzero(self.parents != NO_PARENT)
        return np.concatenate([np.column_stack([self.parents[children], children]), self.loops])

    @property
    def length(self) -> float:
        """The length of all links."""
        starts, ends = self.links.T
        return float(norms(self.positions.take(ends, axis=0) - self.positions.take(starts, axis=0)).sum())


def check_size(count: int, what: str = "points") -> None:
    """Refuse a trace that is past the limit."""
    check_limit(count, MAX_POINTS, what, "Resample the trace or cut it into smaller samples.")


def hang(parents: Array, point: int, new_parent: int) -> None:
    """Give a point a new parent, or none, and turn round the links from it to its old root."""
    while point != NO_PARENT:
        old_parent = parents[point]
        parents[point] = new_parent
        point, new_parent = old_parent, point


def joined(traces: list[Trace]) -> Trace:
    """Several traces without loops as one, with no link between them."""
    firsts = np.cumsum([0, *(len(trace.parents) for trace in traces[:-1])])
    parents = [
        np.where(trace.parents == NO_PARENT, NO_PARENT, trace.parents + first)
        for trace, first in zip(traces, firsts, strict=True)
    ]
    return Trace(
        positions=np.concatenate([trace.positions for trace in traces]),
        types=np.concatenate([trace.types for trace in traces]),
        radii=np.concatenate([trace.radii for trace in traces]),
        parents=np.concatenate(parents),
    )


def chain(positions: Array, point_type: int, radii: Array) -> Trace:
    """A trace of one line, in which each point is the parent of the next."""
    return Trace(positions, np.full(len(positions), point_type), radii, np.arange(len(positions)) - 1)
