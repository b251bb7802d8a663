"""Measurements of single branches and junctions, shared by `extended`, `lmeasure` and the per-branch table."""

from functools import cached_property

import numpy as np

from morphograph.arrays import Array, norms, ranges
from morphograph.features import bending_scale_for
from morphograph.features.geometry import angles_between, bending_energies, mean_curvatures, tortuosities
from morphograph.graph.curves import values_along
from morphograph.graph.rooted import Rooted, root_graph
from morphograph.graph.shape import ShapeGraph


class Branches:
    """Arrays with one value per branch, unless said otherwise."""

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

    @cached_property
    def calibre(self) -> Array:
        """Mean radius along the branch."""
        graph = self.graph
        assert graph.radii is not None
        per_step = (graph.radii[graph.step_starts] + graph.radii[graph.step_starts + 1]) / 2
        return np.add.reduceat(per_step * graph.step_lengths, graph.step_offsets[:-1]) / graph.arc_lengths

    @cached_property
    def taper(self) -> Array:
        """Relative loss of radius from a quarter to three quarters of the way out."""
        assert self.graph.radii is not None
        edges = np.arange(self.graph.n_edges)[:, None]
        first, second = values_along(self.graph, self.graph.radii, edges, np.array([0.25, 0.75])).T
        loss = (first - second) / np.where(first + second > 0, (first + second) / 2, np.nan)
        # On a loop, neither end is the outer one.
        outward = self.tree.path[self.distal] - self.tree.path[self.proximal] > 1e-9 * self.graph.arc_lengths
        return np.where(outward, np.where(self.flipped, -loss, loss), np.nan)

    def headings(self, distance: float | None) -> Array:
        """Unit vectors from each branch end (2e and 2e + 1) to the point `distance` along it, or to the far end."""
        graph = self.graph
        share = np.ones(graph.n_edges) if distance is None else np.minimum(distance / graph.arc_lengths, 1)
        targets = values_along(
            graph, graph.points, np.arange(graph.n_edges)[:, None], np.column_stack([share, 1 - share])
        )
        vectors = (targets - graph.nodes[graph.edges]).reshape(-1, graph.dim)
        lengths = norms(vectors)
        return vectors / np.where(lengths > 1e-9 * np.repeat(graph.arc_lengths, 2), lengths, np.nan)[:, None]

    @cached_property
    def local_headings(self) -> Array:
        return self.headings(2 * self.bending_scale)

    @cached_property
    def remote_headings(self) -> Array:
        return self.headings(None)

    @cached_property
    def meetings(self) -> tuple[Array, Array]:
        """Every pair of branch ends that meet at a node, up to 64 ends a node."""
        graph = self.graph
        ends = np.argsort(graph.edges.ravel(), kind="stable")
        stop = np.repeat(graph.incidence[0][1:], graph.degrees)
        later = (stop - np.arange(len(ends)) - 1) * np.repeat(graph.degrees <= 64, graph.degrees)
        return np.repeat(ends, later), ends[ranges(np.arange(len(ends)) + 1, later)]

    @cached_property
    def forks(self) -> tuple[Array, Array]:
        """On a tree, the ends of the two children at each bifurcation other than the root."""
        a, b = self.meetings
        node = self.graph.edges.ravel()[a]
        children = (self.proximal[a // 2] == node) & (self.proximal[b // 2] == node)
        keep = children & (self.graph.degrees[node] == 3) & (node != self.tree.root)
        return a[keep], b[keep]

    def fork_angles(self, headings: Array) -> Array:
        return np.degrees(angles_between(headings[self.forks[0]], headings[self.forks[1]]))

    @cached_property
    def asymmetry(self) -> Array:
        """Per bifurcation, van Pelt's partition asymmetry of the tips below the two children."""
        left, right = (self.tree.tips_below[self.distal[ends // 2]] for ends in self.forks)
        return np.abs(left - right) / np.maximum(left + right - 2, 1)


def branch_table(graph: ShapeGraph, bending_scale: float | None = None) -> dict[str, Array]:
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
