"""SWC and ESWC traces: from points and their parents to segments."""

from dataclasses import replace

import numpy as np

from morphograph.arrays import Array, group_means
from morphograph.config.settings import Reading
from morphograph.errors import InputError, StrPath
from morphograph.graph.normal import Segments, component_labels, spanning_links
from morphograph.readers.scale import scale_of
from morphograph.readers.swc_text import Points, read_points

SOMA = 1
NEURITES = {"axon": [2], "dendrite": [3, 4], "basal": [3], "apical": [4]}
# Some exporters type every point as soma. A soma drawn as a contour is never most of a real cell.
MAX_SOMA_SHARE = 0.5
NO_PARENT = -1


def read(path: StrPath, settings: Reading) -> Segments:
    """A link from each point's parent to it, with the soma as one vertex and only the chosen neurites."""
    points = read_points(path)
    segments = _linked(points, _parent_rows(points), settings)
    is_soma = points.types == SOMA
    if is_soma.any() and is_soma.mean() <= MAX_SOMA_SHARE:
        segments = _collapse_soma(segments, is_soma)
    return _pick_neurites(segments, settings.neurites) if settings.neurites else segments


def _parent_rows(points: Points) -> Array:
    """Each point's parent as a row number, once it is clear that the points form trees."""
    ids, parent_ids = points.ids, points.parent_ids
    by_id = np.argsort(ids, kind="stable")
    repeated = by_id[1:][np.diff(ids[by_id]) == 0]
    _refuse(points, repeated, "id {id} is repeated. Give every point its own id.")

    is_root = parent_ids < 0
    if 0 not in ids:  # some exporters write 0 for no parent
        is_root |= parent_ids == 0
    parents = by_id[np.searchsorted(ids[by_id], parent_ids).clip(max=len(ids) - 1)]
    orphans = np.flatnonzero(~is_root & (ids[parents] != parent_ids))
    _refuse(points, orphans, "parent {parent} of point {id} is missing from the file. Restore it, or write -1.")

    children = np.flatnonzero(~is_root)
    own_parents = children[parents[children] == children]
    _refuse(points, own_parents, "point {id} is its own parent, so it has no root. Write -1 for a root.")
    in_cycles = children[~spanning_links(len(ids), np.column_stack([parents[children], children]))]
    _refuse(points, in_cycles, "the parents of point {id} form a cycle and reach no root. Write -1 for a root.")
    return np.where(is_root, NO_PARENT, parents)


def _refuse(points: Points, rows: Array, message: str) -> None:
    """Name the first of `rows`, if there is any, in a message that may hold its {id} and {parent}."""
    if len(rows):
        row = rows.min()
        filled = message.format(id=f"{points.ids[row]:.15g}", parent=f"{points.parent_ids[row]:.15g}")
        raise InputError(filled, line=points.line_of(row))


def _linked(points: Points, parents: Array, settings: Reading) -> Segments:
    scale = scale_of(settings, 3, has_depth=np.ptp(points.positions[:, 2]) > 0)
    children = np.flatnonzero(parents != NO_PARENT)
    if not len(children):
        message = "has no point with a parent, so there is no branch to measure. Export the whole trace."
        raise InputError(message, line=points.line_of(0))
    # Radii are measured in the plane of the image, so they scale by the geometric mean of x and y.
    radii = points.radii * np.sqrt(scale[0] * scale[1])
    first_root = int(np.argmax(parents == NO_PARENT))
    segments = Segments(
        vertices=points.positions * scale,
        links=np.column_stack([parents[children], children]),
        radii=np.maximum(radii, 0) if np.isfinite(radii).all() else None,
        types=points.types[children],
        # An untyped trace, such as an exported skeleton, starts at an arbitrary point.
        root=first_root if points.types.any() else -1,
    )
    return replace(segments, info={"length_read": float(segments.lengths.sum())})


def _collapse_soma(segments: Segments, is_soma: Array) -> Segments:
    """Each connected group of soma points becomes one vertex at its mean. The largest with a neurite is the root."""
    assert segments.types is not None
    within_soma = is_soma[segments.links].all(axis=1)
    merged_into = component_labels(len(is_soma), segments.links[within_soma])
    links = merged_into[segments.links[~within_soma]]
    somata, soma_of_point, sizes = np.unique(merged_into[is_soma], return_inverse=True, return_counts=True)

    # The mean is taken of offsets from one member, so that a constant z stays exactly constant.
    vertices = segments.vertices.copy()
    offsets = vertices[is_soma] - vertices[merged_into[is_soma]]
    vertices[somata] += group_means(offsets, soma_of_point)

    has_neurite = np.isin(somata, links)
    root = int(somata[np.where(has_neurite, sizes, 0).argmax()])
    return Segments(vertices, links, segments.radii, segments.types[~within_soma], root, segments.info | {"soma": True})


def _pick_neurites(segments: Segments, neurites: tuple[str | int, ...]) -> Segments:
    assert segments.types is not None
    wanted = []
    for neurite in neurites:
        wanted += NEURITES[neurite] if isinstance(neurite, str) else [neurite]
    keep = np.isin(segments.types, wanted)
    if not keep.any():
        found = ", ".join(map(str, np.unique(segments.types)))
        raise InputError(f"has no neurite of the types in `neurites`; its types are {found}. Change that setting.")
    return replace(segments, links=segments.links[keep], types=segments.types[keep])
