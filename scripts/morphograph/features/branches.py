"""Measurements of single branches and junctions, shared by `extended`, `lmeasure` and the per-branch table."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from morphograph.arrays import Array, norms, ranges
from morphograph.features import bending_scale_for
from morphograph.features.geometry import angles_between, bending_energies, mean_curvatures, tortuosities
from morphograph.graph.curves import cone_surfaces, cone_volumes, values_along
from morphograph.graph.loops import is_nearly_a_tree, without_loops
from morphograph.graph.rooted import Rooted, root_graph
from morphograph.graph.shape import ShapeGraph

# Local headings point this many bending scales out along a branch.
LOCAL_SCALES = 2
# The pairs of ends at a node grow with the square of its degree, so busier nodes are left out.
MAX_MEETING_DEGREE = 64
_NO_DISTANCE = 1e-9  # as a share of the branch's length


class Branches:
    """Arrays with one value per branch, unless said otherwise. Branch e has the ends 2e and 2e + 1."""

    def __init__(self, graph: ShapeGraph, bending_scale: float) -> None:
        self.graph = graph
        self.bending_scale = bending_scale
        self.tree: Rooted = root_graph(graph)
        self.is_tree = graph.cycles == 0
        # The end nearer to the root along the graph is the proximal one.
        self.flipped = self.tree.path[graph.edges[:, 0]] > self.tree.path[graph.edges[:, 1]]
        self.proximal, self.distal = np.where(self.flipped[:, None], graph.edges[:, ::-1], graph.edges).T
        self.terminal = graph.degrees[self.distal] == 1
        self.tortuosity = tortuosities(graph)
        self.curvature = mean_curvatures(graph)
        self.reach = norms(graph.nodes - graph.nodes[self.tree.root])  # per node

    def of_types(self, codes: Sequence[int] | None) -> Array:
        """Which branches have one of these SWC types. None stands for any."""
        if codes is None or self.graph.types is None:
            return np.full(self.graph.n_edges, codes is None)
        return np.isin(self.graph.types, codes)

    def as_tree(self) -> "Branches | None":
        """The branches of the graph without its loops, if these are few and small. None for a mesh."""
        # Not cached itself: an object that holds itself is not freed when its graph is let go.
        return self if self.is_tree else self._opened

    @cached_property
    def _opened(self) -> "Branches | None":
        if not is_nearly_a_tree(self.graph, self.tree):
            return None
        return Branches(without_loops(self.graph, self.tree.root), self.bending_scale)

    @cached_property
    def _step_radii(self) -> Array:
        graph = self.graph
        assert graph.radii is not None
        return (graph.radii[graph.step_starts] + graph.radii[graph.step_starts + 1]) / 2

    @cached_property
    def measured_lengths(self) -> Array:
        """The length along which the radius is known."""
        return np.add.reduceat(self.graph.step_lengths * np.isfinite(self._step_radii), self.graph.step_offsets[:-1])

    @cached_property
    def calibre(self) -> Array:
        """Mean radius along the branch, where it is known."""
        totals = np.add.reduceat(
            np.nan_to_num(self._step_radii) * self.graph.step_lengths, self.graph.step_offsets[:-1]
        )
        return totals / np.where(self.measured_lengths > 0, self.measured_lengths, np.nan)

    @cached_property
    def taper(self) -> Array:
        """Relative loss of radius from a quarter to three quarters of the way out."""
        assert self.graph.radii is not None
        edges = np.arange(self.graph.n_edges)[:, None]
        first, second = values_along(self.graph, self.graph.radii, edges, np.array([0.25, 0.75])).T
        mean_radius = (first + second) / 2
        loss = (first - second) / np.where(mean_radius > 0, mean_radius, np.nan)
        # On a loop, neither end is the outer one.
        path_gained = self.tree.path[self.distal] - self.tree.path[self.proximal]
        has_outer_end = path_gained > _NO_DISTANCE * self.graph.arc_lengths
        return np.where(has_outer_end, np.where(self.flipped, -loss, loss), np.nan)

    @cached_property
    def surfaces_and_volumes(self) -> tuple[Array, Array]:
        """Of the truncated cones between points, where the radius is known and outside the soma."""
        graph = self.graph
        assert graph.radii is not None
        at_start, at_end = graph.radii[graph.step_starts], graph.radii[graph.step_starts + 1]
        inner, outer = np.where(self.flipped[graph.step_edges], [at_end, at_start], [at_start, at_end])
        in_soma = self._shares_in_soma()
        cones = inner + in_soma * (outer - inner), outer, (1 - in_soma) * graph.step_lengths
        surfaces, volumes = np.nan_to_num([cone_surfaces(*cones), cone_volumes(*cones)])
        return np.add.reduceat(surfaces, graph.step_offsets[:-1]), np.add.reduceat(volumes, graph.step_offsets[:-1])

    def _shares_in_soma(self) -> Array:
        """Per step, the share of it that is within a soma radius of the root, along the branches."""
        graph, edge = self.graph, self.graph.step_edges
        walked = np.cumsum(graph.step_lengths) - graph.step_lengths
        from_start = walked - walked[graph.step_offsets[edge]]
        from_end = graph.arc_lengths[edge] - from_start - graph.step_lengths
        from_root = self.tree.path[self.proximal[edge]] + np.where(self.flipped[edge], from_end, from_start)
        return np.clip((graph.info.get("soma_radius", 0) - from_root) / graph.step_lengths, 0, 1)

    def headings(self, distance: float | None) -> Array:
        """Unit vectors from each branch end (2e and 2e + 1) to the point `distance` along it, or to the far end."""
        graph = self.graph
        share = np.ones(graph.n_edges) if distance is None else np.minimum(distance / graph.arc_lengths, 1)
        edges = np.arange(graph.n_edges)[:, None]
        targets = values_along(graph, graph.points, edges, np.column_stack([share, 1 - share]))
        vectors = (targets - graph.nodes[graph.edges]).reshape(-1, graph.dim)
        lengths = norms(vectors)
        has_direction = lengths > _NO_DISTANCE * np.repeat(graph.arc_lengths, 2)
        return vectors / np.where(has_direction, lengths, np.nan)[:, None]

    @cached_property
    def local_headings(self) -> Array:
        """Per branch end, the direction in which the branch sets out."""
        return self.headings(LOCAL_SCALES * self.bending_scale)

    @cached_property
    def remote_headings(self) -> Array:
        """Per branch end, the direction of the other end."""
        return self.headings(None)

    @cached_property
    def meetings(self) -> tuple[Array, Array]:
        """Every pair of branch ends that meet at a node, as two arrays of ends."""
        graph = self.graph
        # With the ends sorted by node, each pairs with those after it in its node's run.
        ends = np.argsort(graph.edges.ravel(), kind="stable")
        next_place = np.arange(len(ends)) + 1
        run_stop = np.repeat(graph.incidence.first[1:], graph.degrees)
        included = np.repeat(graph.degrees <= MAX_MEETING_DEGREE, graph.degrees)
        n_partners = np.where(included, run_stop - next_place, 0)
        return np.repeat(ends, n_partners), ends[ranges(next_place, n_partners)]

    @cached_property
    def forks(self) -> tuple[Array, Array]:
        """On a tree, the ends of the two children at each bifurcation other than the root."""
        a, b = self.meetings
        node = self.graph.edges.ravel()[a]
        children = (self.proximal[a // 2] == node) & (self.proximal[b // 2] == node)
        keep = children & (self.graph.degrees[node] == 3) & (node != self.tree.root)
        return a[keep], b[keep]

    def fork_angles(self, headings: Array) -> Array:
        """Per bifurcation, the angle in degrees between its two children's headings."""
        return np.degrees(angles_between(headings[self.forks[0]], headings[self.forks[1]]))

    @cached_property
    def asymmetry(self) -> Array:
        """Per bifurcation, van Pelt's partition asymmetry of its two subtrees' tips: |l - r| / (l + r - 2)."""
        tips = self.tree.tips_below[self.distal]
        left_ends, right_ends = self.forks
        left, right = tips[left_ends // 2], tips[right_ends // 2]
        return np.abs(left - right) / np.maximum(left + right - 2, 1)


def branch_table(graph: ShapeGraph, bending_scale: float | None = None) -> dict[str, Array]:
    """Columns with a row for each branch. Orders, types and radii are there only where the graph has them."""
    branches = Branches(graph, bending_scale_for(graph, bending_scale))
    table = {
        "branch": np.arange(graph.n_edges),
        "node_a": branches.proximal,
        "node_b": branches.distal,
        "terminal": branches.terminal.astype(int),
        "length": graph.arc_lengths,
        "chord": graph.chords,
        "tortuosity": branches.tortuosity,
        "curvature": branches.curvature,
        "bending_energy": bending_energies(graph, branches.bending_scale),
        "path_from_root": branches.tree.path[branches.proximal],
    }
    if branches.is_tree:
        table["branch_order"] = branches.tree.branch_order[branches.distal]
        table["strahler_order"] = branches.tree.strahler[branches.distal]
    if graph.types is not None:
        table["neurite_type"] = graph.types
    if graph.radii is not None:
        table |= {"radius": branches.calibre, "taper": branches.taper}
    return table
