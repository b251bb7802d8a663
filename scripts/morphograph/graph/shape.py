"""The shape graph: an undirected multigraph whose edges are polylines, in flat arrays."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from morphograph.arrays import Array, norms, offsets_of, ranges

if TYPE_CHECKING:
    import networkx as nx
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class ShapeGraph:
    """Branch `e` is `points[offsets[e]:offsets[e + 1]]`, from node `edges[e, 0]` to node `edges[e, 1]`.

    `radii` has one value per point and `types` one SWC neurite type per branch. `root` is a node or -1.
    `info` holds what the reader learned: `length_read`, `n_components`, `unit` and so on.
    """

    nodes: Array
    edges: Array
    points: Array
    offsets: Array
    radii: Array | None = None
    types: Array | None = None
    root: int = -1
    info: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"ShapeGraph({self.dim}D, {self.n_nodes} nodes, {self.n_edges} edges, length {self.length:.6g})"

    @property
    def dim(self) -> int:
        return self.nodes.shape[1]

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @property
    def n_edges(self) -> int:
        return len(self.edges)

    @property
    def cycles(self) -> int:
        """Independent cycles of a connected graph."""
        return self.n_edges - self.n_nodes + 1

    @cached_property
    def length(self) -> float:
        return float(self.step_lengths.sum())

    @cached_property
    def step_starts(self) -> Array:
        """A step is one straight piece of a branch; this is the index of each step's first point."""
        starts = np.ones(len(self.points), bool)
        starts[self.offsets[1:] - 1] = False
        return np.flatnonzero(starts)

    @cached_property
    def step_offsets(self) -> Array:
        return self.offsets - np.arange(self.n_edges + 1)

    @cached_property
    def step_edges(self) -> Array:
        return np.repeat(np.arange(self.n_edges), np.diff(self.step_offsets))

    @cached_property
    def steps(self) -> Array:
        return np.diff(self.points, axis=0).take(self.step_starts, axis=0)

    @cached_property
    def step_lengths(self) -> Array:
        return norms(self.steps)

    @cached_property
    def tangents(self) -> Array:
        return self.steps / self.step_lengths[:, None]

    @cached_property
    def midpoints(self) -> Array:
        return self.points.take(self.step_starts, axis=0) + self.steps / 2

    @cached_property
    def arc_lengths(self) -> Array:
        return np.add.reduceat(self.step_lengths, self.step_offsets[:-1])

    @cached_property
    def chords(self) -> Array:
        return norms(self.nodes[self.edges[:, 1]] - self.nodes[self.edges[:, 0]])

    @cached_property
    def degrees(self) -> Array:
        return np.bincount(self.edges.ravel(), minlength=self.n_nodes)

    @cached_property
    def centroid(self) -> Array:
        return self.step_lengths @ self.midpoints / self.length

    @cached_property
    def covariance(self) -> Array:
        """Of a point drawn evenly by length; integrated along each step, so subdivision leaves it alone."""
        weights = self.step_lengths[:, None] / self.length
        centred = self.midpoints - self.centroid
        return (centred * weights).T @ centred + (self.steps * weights).T @ self.steps / 12

    @cached_property
    def tangent_moments(self) -> Array:
        """The sum of w t t' over steps, for unit tangents t and weights w = step length / length. Its trace is 1."""
        weights = self.step_lengths / self.length
        return (self.tangents * weights[:, None]).T @ self.tangents

    @cached_property
    def principal(self) -> tuple[Array, Array]:
        """Variances, largest first, and their axes as columns."""
        variances, axes = np.linalg.eigh(self.covariance)
        return np.maximum(variances[::-1], 0), np.ascontiguousarray(axes[:, ::-1])

    @cached_property
    def gyration(self) -> float:
        return float(np.sqrt(np.trace(self.covariance)))

    @cached_property
    def incidence(self) -> tuple[Array, Array, Array]:
        """Node `v` reaches `neighbours[k]` by edge `through[k]` for k in `first[v]:first[v + 1]`."""
        ends = self.edges.ravel()
        order = np.argsort(ends, kind="stable")
        return offsets_of(self.degrees), ends[order ^ 1], order // 2

    def branch(self, edge: int) -> Array:
        return self.points[self.offsets[edge] : self.offsets[edge + 1]]

    def adjacency(self, weights: Array) -> "csr_array":
        """Symmetric; parallel edges add and loops are left out."""
        from scipy.sparse import csr_array

        proper = self.edges[:, 0] != self.edges[:, 1]
        a, b = self.edges[proper].T
        entries = np.tile(weights[proper], 2), (np.concatenate([a, b]), np.concatenate([b, a]))
        return csr_array(entries, shape=(self.n_nodes, self.n_nodes))

    def select(self, keep: Array) -> "ShapeGraph":
        """The branches under a boolean mask, with the nodes that they touch. Nothing is merged."""
        used, edges = np.unique(self.edges[keep], return_inverse=True)
        counts = np.diff(self.offsets)[keep]
        taken = ranges(self.offsets[:-1][keep], counts)
        return ShapeGraph(
            self.nodes[used],
            edges.reshape(-1, 2),
            self.points[taken],
            offsets_of(counts),
            None if self.radii is None else self.radii[taken],
            None if self.types is None else self.types[keep],
            int(np.searchsorted(used, self.root)) if self.root in used else -1,
            self.info,
        )

    def noting(self, **facts: Any) -> "ShapeGraph":
        return replace(self, info={**self.info, **facts})

    def to_networkx(self) -> "nx.MultiGraph[int]":
        """Nodes carry x, y[, z]; edges carry `length` (arc), `chord` and `points`."""
        import networkx as nx

        graph: nx.MultiGraph[int] = nx.MultiGraph()
        graph.add_nodes_from((v, dict(zip("xyz", at, strict=False))) for v, at in enumerate(self.nodes.tolist()))
        for e, (a, b) in enumerate(self.edges.tolist()):
            graph.add_edge(a, b, length=float(self.arc_lengths[e]), chord=float(self.chords[e]), points=self.branch(e))
        return graph
