"""From the soma points of a trace, however they are drawn and linked, to one root with its stems."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from morphograph.arrays import Array, group_means, norms
from morphograph.config.settings import Reading
from morphograph.errors import InputError, check_limit
from morphograph.graph.normal import component_labels
from morphograph.readers.soma_size import soma_radius
from morphograph.readers.trace import NO_PARENT, Trace, hang

MAX_SOMATA = 1000
# A loose tree is a stem if it starts within this many soma radii of the soma's centre.
STEM_RADII = 3
# The radius may be unknown, so a soma without stems also takes trees within this many times the nearest one's gap.
STEM_GAPS = 2
_ROUNDING = 1e-9
_FIRST_NEIGHBOURS = 8


class Cell(NamedTuple):
    """A trace that grows outward from its `root`, which is -1 if arbitrary. `length_added` links stems to the soma.

    `soma_radius` is None if there is no soma, or if the file gives it no size.
    """

    trace: Trace
    root: int
    length_added: float = 0.0
    soma_radius: float | None = None


class _Somata(NamedTuple):
    """For each soma, the point that stands for it, its centre, and how far it reaches from there."""

    points: Array
    centres: Array
    radii: Array

    def take(self, chosen: Array) -> "_Somata":
        return _Somata(*(values[chosen] for values in self))


def cell_of(trace: Trace, is_soma: Array, settings: Reading) -> Cell:
    """Make each soma one point at its centre, with its neurites as children, and refuse a file of several cells."""
    if not is_soma.any():
        # An untyped trace, such as an exported skeleton, starts at an arbitrary point.
        return Cell(trace, _first_root(trace) if trace.types.any() else -1)
    as_drawn = trace
    trace, somata = _collapsed(trace, is_soma)
    if len(somata.points) > 1 or trace.parents[somata.points[0]] != NO_PARENT:
        trace, somata = _grown_from_somata(trace, somata)
    if len(somata.points) > 1:
        trace, somata = _overlaps_merged(trace, somata)
    trace, length_added = _with_loose_stems(trace, somata, is_soma, settings.max_gap)
    somata = somata.take(_has_stems(trace, somata))
    if len(somata.points) > 1 and settings.components is None:
        places = " and ".join("({:.6g}, {:.6g}, {:.6g})".format(*centre) for centre in somata.centres[:2])
        raise InputError(
            f"holds {len(somata.points)} cells, each with its own soma, as at {places}. Save each cell in its own "
            "file, or set `components: largest` to keep the longest. If they are one cell, set `components: join`."
        )
    if not len(somata.points):
        return cell_of(trace, np.zeros_like(is_soma), settings)
    is_member = is_soma & (norms(as_drawn.positions - somata.centres[0]) <= somata.radii[0] * (1 + _ROUNDING))
    return Cell(trace, int(somata.points[0]), length_added, soma_radius(as_drawn, is_member))


def _first_root(trace: Trace) -> int:
    """The first root that has a child, or -1."""
    parents = trace.links[:, 0]
    roots = parents[trace.parents[parents] == NO_PARENT]
    return int(roots.min()) if len(roots) else -1


def _has_stems(trace: Trace, somata: _Somata) -> Array:
    return np.bincount(trace.links[:, 0], minlength=len(trace.parents))[somata.points] > 0


def _collapsed(trace: Trace, is_soma: Array) -> tuple[Trace, _Somata]:
    """Each connected group of soma points becomes its topmost point, at their mean. The likeliest soma is first."""
    members = np.flatnonzero(is_soma)
    above = trace.parents[members]
    is_top = (above == NO_PARENT) | ~is_soma[above]
    within = np.column_stack([np.searchsorted(members, above[~is_top]), np.flatnonzero(~is_top)])
    _, group = np.unique(component_labels(len(members), within), return_inverse=True)
    tops = members[is_top][np.argsort(group[is_top])]

    # The mean is taken of offsets from one member, so that a constant z stays exactly constant.
    positions = trace.positions[members]
    centres = trace.positions[tops] + group_means(positions - trace.positions[tops[group]], group)
    radii = np.zeros(len(tops))
    np.maximum.at(radii, group, norms(positions - centres[group]) + np.fmax(trace.radii[members], 0))

    likeliest_first = np.lexsort((-radii, -np.bincount(group), trace.parents[tops] != NO_PARENT))
    somata = _Somata(tops, centres, radii).take(likeliest_first)
    return _merged(trace, members, tops[group], somata), somata


def _merged(trace: Trace, points: Array, into: Array, somata: _Somata) -> Trace:
    """Hand the links of `points` to the soma points `into`, and move those to their centres."""
    heir = np.arange(len(trace.parents))
    heir[points] = into
    parents = np.where(trace.parents == NO_PARENT, NO_PARENT, heir[trace.parents])
    parents[points[points != into]] = NO_PARENT
    positions = trace.positions.copy()
    positions[somata.points] = somata.centres
    return replace(trace, positions=positions, parents=parents, loops=heir[trace.loops])


def _grown_from_somata(trace: Trace, somata: _Somata) -> tuple[Trace, _Somata]:
    """Root each tree at its likeliest soma. Other soma points in that tree are part of its neurites."""
    tree_of_soma = component_labels(len(trace.parents), trace.links)[somata.points]
    somata = somata.take(np.sort(np.unique(tree_of_soma, return_index=True)[1]))
    check_limit(len(somata.points), MAX_SOMATA, "separate somata", "Save each cell in its own file.")
    parents = trace.parents.copy()
    for point in somata.points:
        hang(parents, point, NO_PARENT)
    return replace(trace, parents=parents), somata


def _overlaps_merged(trace: Trace, somata: _Somata) -> tuple[Trace, _Somata]:
    """Somata that overlap are one: the outlines of its sections, or a copy of it at the start of each tree."""
    apart = np.linalg.norm(somata.centres[:, None] - somata.centres, axis=2)
    overlaps = np.argwhere(apart <= somata.radii[:, None] + somata.radii)
    firsts, group = np.unique(component_labels(len(apart), overlaps), return_inverse=True)

    # Where the file links stems to some of the parts, those give the centre.
    has_stems = _has_stems(trace, somata)
    counts = has_stems | (np.bincount(group, has_stems)[group] == 0)
    offsets = somata.centres - somata.centres[firsts[group]]
    centres = somata.centres[firsts] + group_means(offsets[counts], group[counts])
    radii = np.zeros(len(firsts))
    np.maximum.at(radii, group, norms(somata.centres - centres[group]) + somata.radii)
    wholes = _Somata(somata.points[firsts], centres, radii)
    return _merged(trace, somata.points, wholes.points[group], wholes), wholes


def _with_loose_stems(trace: Trace, somata: _Somata, is_soma: Array, max_gap: float | None) -> tuple[Trace, float]:
    """Link the trees that start at a soma to its centre. Also gives the length of those links outside the soma."""
    roots = np.flatnonzero((trace.parents == NO_PARENT) & ~is_soma)
    if not len(roots):
        return trace, 0.0
    trees = _LooseTrees(trace, somata, roots)
    parents, length_added = trace.parents.copy(), 0.0
    for soma, has_stems in enumerate(_has_stems(trace, somata)):
        starts = trees.starts_on_surface(soma) if has_stems else trees.starts_about(soma)
        gaps = np.maximum(norms(trace.positions[starts] - somata.centres[soma]) - somata.radii[soma], 0)
        is_near = gaps <= (np.inf if max_gap is None else max_gap)
        for start in starts[is_near]:
            hang(parents, start, somata.points[soma])
        length_added += float(gaps[is_near].sum())
    return replace(trace, parents=parents), length_added


class _LooseTrees:
    """The trees that have no soma, each with its root, its point nearest to any soma, and that soma."""

    def __init__(self, trace: Trace, somata: _Somata, roots: Array) -> None:
        from scipy.spatial import KDTree

        self.trace, self.somata = trace, somata
        self.tree_of_point = component_labels(len(trace.parents), trace.links)
        self.is_linked = np.bincount(self.tree_of_point)[self.tree_of_point] > 1
        self.roots = roots[self.is_linked[roots]]
        self.gaps, nearest_soma = KDTree(somata.centres).query(trace.positions)
        nearest_first = np.argsort(self.gaps, kind="stable")
        trees, firsts = np.unique(self.tree_of_point[nearest_first], return_index=True)
        self.nearest_points = nearest_first[firsts[np.searchsorted(trees, self.tree_of_point[self.roots])]]
        # A tree that starts at one soma may pass even closer to another.
        starts_at_soma = self.gaps[self.roots] <= STEM_RADII * somata.radii[nearest_soma[self.roots]]
        self.owners = nearest_soma[np.where(starts_at_soma, self.roots, self.nearest_points)]

    def starts_about(self, soma: int) -> Array:
        """For a soma that has no stem: the ends of the trees near it, or failing those, where a tree passes it."""
        roots, nearest = self.roots[self.owners == soma], self.nearest_points[self.owners == soma]
        beside_soma = STEM_RADII * self.somata.radii[soma]
        reach = max(beside_soma, STEM_GAPS * self.gaps[nearest].min(initial=np.inf))
        is_traced_inward = (self.gaps[roots] > beside_soma) & ~np.isin(nearest, self.trace.parents)
        ends = np.where(is_traced_inward, nearest, roots)
        starts = ends if (self.gaps[ends] <= reach).any() else nearest
        return starts[self.gaps[starts] <= reach]

    def starts_on_surface(self, soma: int) -> Array:
        """For a soma that has stems: the roots near it that are closer to its surface than to another tree."""
        radius = self.somata.radii[soma]
        roots = self.roots[(self.owners == soma) & (self.gaps[self.roots] <= STEM_RADII * radius)]
        nearby = np.flatnonzero(self.is_linked & (self.gaps <= 2 * STEM_RADII * radius))
        return roots[~self._have_company(roots, np.abs(self.gaps[roots] - radius), nearby)]

    def _have_company(self, roots: Array, reaches: Array, among: Array) -> Array:
        """Whether each root has a point of another tree within its reach. The roots themselves are `among` those."""
        from scipy.spatial import KDTree

        positions, tree_of_point = self.trace.positions, self.tree_of_point
        has_company, undecided, count = np.zeros(len(roots), bool), np.arange(len(roots)), _FIRST_NEIGHBOURS
        search = KDTree(positions[among], balanced_tree=False)
        while len(undecided):
            ranks = np.arange(min(count, len(among))) + 1
            distances, nearest = search.query(positions[roots[undecided]], ranks)
            in_reach = distances <= reaches[undecided, None]
            is_foreign = tree_of_point[among[nearest]] != tree_of_point[roots[undecided], None]
            has_company[undecided] = (in_reach & is_foreign).any(axis=1)
            may_be_more = in_reach[:, -1] & (count < len(among))
            undecided, count = undecided[may_be_more & ~has_company[undecided]], 2 * count
        return has_company
