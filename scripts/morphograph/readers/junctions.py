"""Junctions that the lines of a GIS layer have on the map, but not among their vertices."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from morphograph.arrays import Array, group_means, norms
from morphograph.errors import InputError, check_limit
from morphograph.graph.boxes import BoxTree, box_tree, overlaps
from morphograph.graph.join import attach
from morphograph.graph.normal import Segments, component_labels
from morphograph.readers.networks import MAX_VERTICES, distinct_links

# On a map, a line ends on another if it comes this many metres close, and within this share of a typical line's length.
GAP_METRES, GAP_SHARE_ON_A_MAP = 0.25, 1e-2
# Plain coordinates may be pixels, in which a small gap is meant.
GAP_SHARE = 1e-3
# An end that already meets another line may be that of a bridge, so it must come closer by this factor.
JOINED_END_FACTOR = 0.5
# Lines overlap within this share of such a gap, if they differ by under half a degree.
_OVERLAP_SHARE, _PARALLEL_COSINE = 0.1, np.cos(np.radians(0.5))
# Crossings may be junctions if there are at least this many, and this many for each junction,
MANY_CROSSINGS, MANY_PER_JUNCTION = 4, 0.5
# or if taking them for bridges loses more than this share of the longest piece.
MAX_LOST_SHARE = 0.25
# Links cross if each reaches the other to within this share of its length.
_ROUNDING = 1e-9
_LINKS_AT_ONCE = 20_000
_MAX_CLOSE_PAIRS = 10 * MAX_VERTICES


class _Contacts(NamedTuple):
    """Each `vertex` belongs on a `link`, at a `fraction` of the way along it."""

    vertex: Array
    link: Array
    fraction: Array


class _Crossings(NamedTuple):
    """A row for each: the two `links`, and the `fractions` of the way along them."""

    links: Array
    fractions: Array


def gap_tolerance(line_lengths: Array, is_in_metres: bool) -> float:
    """The widest gap at a junction that is taken for a slip of the drawing."""
    typical = float(np.median(line_lengths))
    return min(GAP_METRES, GAP_SHARE_ON_A_MAP * typical) if is_in_metres else GAP_SHARE * typical


def with_junctions(segments: Segments, line_ends: Array, scale: Array, tolerance: float, crossings: str) -> Segments:
    """Join each of the vertices `line_ends` to the lines that it touches, and apply the `crossings` setting.

    Distances are measured with each axis multiplied by its `scale`.
    """
    contacts = _touches(Segments(segments.vertices * scale, segments.links), line_ends, tolerance)
    segments = _welded(segments, contacts, scale, tolerance)
    if crossings == "bridges" or segments.vertices.shape[1] == 3:
        return segments
    found = _crossings(segments)
    if not len(found.links):
        return segments
    if crossings == "auto":
        _refuse_unless_bridges(Segments(segments.vertices * scale, segments.links), found.links)
        return segments
    start, end = segments.vertices[segments.links[found.links[:, 0]].T]
    points = start + found.fractions[:, :1] * (end - start)
    new_vertices = len(segments.vertices) + np.arange(len(points))
    contacts = _Contacts(np.repeat(new_vertices, 2), found.links.ravel(), found.fractions.ravel())
    return _welded(Segments(np.concatenate([segments.vertices, points]), segments.links), contacts, scale, tolerance)


def without_overlaps(segments: Segments, scale: Array, tolerance: float) -> Segments:
    """Where lines run along each other with different vertices, both get all of them, and the stretch counts once."""
    placed, close = Segments(segments.vertices * scale, segments.links), _OVERLAP_SHARE * tolerance
    contacts = _contacts_within(placed, np.flatnonzero(np.bincount(placed.links.ravel())), close)[0]
    is_foreign = (placed.links[contacts.link] != contacts.vertex[:, None]).all(axis=1)
    vertex, link, fraction = (part[is_foreign] for part in contacts)
    if not len(vertex):
        return segments
    # A vertex on a link is an overlap, and no bridge, if one of its own links runs the same way.
    steps = np.diff(placed.vertices[placed.links], axis=1)[:, 0]
    directions = steps / np.maximum(norms(steps), np.finfo(float).tiny)[:, None]
    ends = placed.links.ravel()
    incidence = csr_array((np.ones(len(ends), bool), (ends, np.arange(len(ends)) // 2)))
    contact, own_link = incidence[vertex].nonzero()
    cosines = (directions[own_link] * directions[link[contact]]).sum(axis=1)
    along = np.unique(contact[np.abs(cosines) > _PARALLEL_COSINE])
    return _welded(segments, _Contacts(vertex[along], link[along], fraction[along]), scale, close)


def _link_tree(segments: Segments) -> BoxTree:
    start, end = segments.vertices[:, :2].take(segments.links.T, axis=0)
    return box_tree(np.minimum(start, end), np.maximum(start, end))


def _contacts_within(segments: Segments, tips: Array, tolerance: float) -> tuple[_Contacts, Array]:
    """The nearest point of every link within `tolerance` of each of the vertices `tips`, and the gap to it."""
    vertices, links = segments.vertices, segments.links
    plan = np.ascontiguousarray(vertices[tips, :2])
    which, link = overlaps(_link_tree(segments), plan - tolerance, plan + tolerance)
    tip = tips[which]
    start, end = vertices.take(links.take(link, axis=0).T, axis=0)
    to_tip, step = vertices.take(tip, axis=0) - start, end - start
    squared_length = np.maximum((step**2).sum(axis=1), np.finfo(float).tiny)
    fraction = ((to_tip * step).sum(axis=1) / squared_length).clip(0, 1)
    gap = norms(to_tip - fraction[:, None] * step)
    near = gap <= tolerance
    return _Contacts(tip[near], link[near], fraction[near]), gap[near]


def _touches(segments: Segments, line_ends: Array, tolerance: float) -> _Contacts:
    """For each end, the nearest point of each stretch of line within `tolerance` that it is not part of."""
    vertices, links = segments.vertices, segments.links
    (tip, link, fraction), gap = _contacts_within(segments, line_ends, tolerance)
    is_joined = np.bincount(links.ravel(), minlength=len(vertices))[tip] > 1
    near = np.flatnonzero(gap <= np.where(is_joined, JOINED_END_FACTOR * tolerance, tolerance))
    near = near[np.argsort(gap[near], kind="stable")]
    tip, link, fraction = tip[near], link[near], fraction[near]

    # The links near one tip fall into stretches that hang together. Each tip has its own copy of their vertices.
    copies, numbered = np.unique(tip[:, None] * len(vertices) + links[link], return_inverse=True)
    numbered = numbered.reshape(-1, 2)
    stretch = component_labels(len(copies), numbered)[numbered[:, 0]]
    own_stretches = stretch[(links[link] == tip[:, None]).any(axis=1)]
    stretches, nearest = np.unique(stretch, return_index=True)
    chosen = nearest[~np.isin(stretches, own_stretches)]
    return _Contacts(tip[chosen], link[chosen], fraction[chosen])


def _welded(segments: Segments, contacts: _Contacts, scale: Array, tolerance: float) -> Segments:
    """Move each vertex onto its link. What then lies within `tolerance` along the link becomes the same junction."""
    if not len(contacts.vertex):
        return segments
    attached = attach(segments, *contacts)
    vertices, links = attached.vertices.copy(), attached.links
    first_foot = len(segments.vertices)
    closes = (links >= first_foot).any(axis=1) & (Segments(vertices * scale, links).lengths <= tolerance)
    closes[-len(contacts.vertex) :] = True
    merged_into = component_labels(len(vertices), links[closes])
    junctions, junction_of_foot = np.unique(merged_into[first_foot:], return_inverse=True)
    vertices[junctions] = group_means(vertices[first_foot:], junction_of_foot)
    return Segments(vertices[:first_foot], distinct_links(merged_into[links], first_foot))


def _crossings(segments: Segments) -> _Crossings:
    """Where two links meet that share no vertex."""
    tree = _link_tree(segments)
    found, tried = [_Crossings(np.zeros((0, 2), np.int64), np.zeros((0, 2)))], 0
    for first in range(0, len(segments.links), _LINKS_AT_ONCE):
        some = slice(first, first + _LINKS_AT_ONCE)
        one, other = overlaps(tree, tree.item_low[some], tree.item_high[some])
        tried += len(one)
        check_limit(tried, _MAX_CLOSE_PAIRS, "overlapping pairs of pieces or more", "Set `crossings: bridges`.")
        found.append(_crossings_among(segments, np.column_stack([one + first, other])[one + first < other]))
    return _Crossings(*(np.concatenate(parts) for parts in zip(*found, strict=True)))


def _crossings_among(segments: Segments, pairs: Array) -> _Crossings:
    ends, other_ends = segments.links[pairs.T]
    is_apart = (ends[:, :, None] != other_ends[:, None, :]).all(axis=(1, 2))
    start, end = segments.vertices[ends[is_apart].T]
    other_start, other_end = segments.vertices[other_ends[is_apart].T]
    step, other_step, offset = end - start, other_end - other_start, other_start - start
    with np.errstate(divide="ignore", invalid="ignore"):  # parallel links get no finite fraction
        fractions = np.column_stack([_cross(offset, other_step), _cross(offset, step)])
        fractions /= _cross(step, other_step)[:, None]
    meet = ((fractions >= -_ROUNDING) & (fractions <= 1 + _ROUNDING)).all(axis=1)
    return _Crossings(pairs[is_apart][meet], fractions[meet].clip(0, 1))


def _cross(a: Array, b: Array) -> Array:
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]


def _refuse_unless_bridges(segments: Segments, crossing_links: Array) -> None:
    n_junctions = np.count_nonzero(np.bincount(segments.links.ravel()) > 2)
    are_many = len(crossing_links) >= max(MANY_CROSSINGS, MANY_PER_JUNCTION * n_junctions)
    as_bridges = _longest_piece(segments, segments.links)
    as_junctions = _longest_piece(segments, np.concatenate([segments.links, segments.links[crossing_links, 0]]))
    if are_many or as_bridges < (1 - MAX_LOST_SHARE) * as_junctions:
        raise InputError(
            f"its lines cross without a shared vertex (crossings: {len(crossing_links):,}, junctions: "
            f"{n_junctions:,}). Set `crossings: junctions` if they meet there, or `crossings: bridges` if they do not."
        )


def _longest_piece(segments: Segments, connections: Array) -> float:
    piece = component_labels(len(segments.vertices), connections)[segments.links[:, 0]]
    return float(np.bincount(piece, segments.lengths).max())
