"""SWC and ESWC: from points that name their parents to a trace."""

import numpy as np

from morphograph.arrays import Array
from morphograph.config.neurites import SOMA
from morphograph.errors import InputError
from morphograph.graph.normal import spanning_links
from morphograph.readers.swc_text import Points, parse_points
from morphograph.readers.trace import NO_PARENT, Trace


def parse(content: bytes) -> Trace:
    """The trace in the text of an SWC file, or of a table whose header names SWC's columns."""
    points = parse_points(content)
    parents = _parent_rows(points)
    if (parents == NO_PARENT).all():
        message = "has no point with a parent, so there is no branch to measure. Export the whole trace."
        raise InputError(message, line=points.line_of(0))
    return Trace(points.positions, points.types, points.radii, parents)


def _parent_rows(points: Points) -> Array:
    """Each point's parent as a row number, once it is clear that the points form trees."""
    ids, parent_ids = points.ids, points.parent_ids
    by_id = np.argsort(ids, kind="stable")
    repeated = by_id[1:][np.diff(ids[by_id]) == 0]
    _refuse(points, repeated, "id {id} is repeated. Give every point its own id, and every cell its own file.")

    is_root = parent_ids < 0
    if 0 not in ids:  # some exporters write 0 for no parent
        is_root |= parent_ids == 0
    parents = by_id[np.searchsorted(ids[by_id], parent_ids).clip(max=len(ids) - 1)]
    orphans = np.flatnonzero(~is_root & (ids[parents] != parent_ids))
    _refuse(points, orphans, "parent {parent} of point {id} is missing from the file. Restore it, or write -1.")

    children = np.flatnonzero(~is_root)
    own_parents = children[parents[children] == children]
    _refuse(points, own_parents, "point {id} is its own parent, so it has no root. Write -1 for a root.")
    if len(in_cycles := _closing_cycles(parents, children)):
        is_soma = points.types == SOMA
        # The outline of a soma may be closed, and is then opened.
        opened = _closing_cycles(parents, children[is_soma[children] & is_soma[parents[children]] & ~is_soma.all()])
        in_cycles = np.setdiff1d(in_cycles, opened)
        is_root[opened] = True
    _refuse(points, in_cycles, "the parents of point {id} form a cycle and reach no root. Write -1 for a root.")
    return np.where(is_root, NO_PARENT, parents)


def _closing_cycles(parents: Array, children: Array) -> Array:
    """Those of the children whose link is the last of a cycle."""
    return children[~spanning_links(len(parents), np.column_stack([parents[children], children]))]


def _refuse(points: Points, rows: Array, message: str) -> None:
    """Name the first of `rows`, if there is any, in a message that may hold its {id} and {parent}."""
    if len(rows):
        row = rows.min()
        own_id, parent_id = (str(ids[row]).removesuffix(".0") for ids in (points.ids, points.parent_ids))
        raise InputError(message.format(id=own_id, parent=parent_id), line=points.line_of(row))
