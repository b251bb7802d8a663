"""The shape graph: an undirected multigraph whose edges are polylines, in flat arrays.

Branch ends are numbered as in `edges.ravel()`: branch e starts at end 2e and stops at end 2e + 1.
So `end // 2` is an end's branch, and `end ^ 1` is that branch's other end.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from morphograph.arrays import Array, norms, offsets_of, ranges
from morphograph.config.catalogue import load
from morphograph.errors import InputError

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike
    from scipy.sparse import csr_array


class Principal(NamedTuple):
    """Variances, largest first, and their axes as columns."""

    variances: Array
    axes: Array


class Incidence(NamedTuple):
    """Node `v` reaches node `neighbours[k]` by edge `through[k]`, for k in `first[v]:first[v + 1]`."""

    first: Array
    neighbours: Array
    through: Array


@dataclass(frozen=True, eq=False, repr=False)
class ShapeGraph:
    """An undirected multigraph whose edges, or branches, are polylines in 2D or 3D.

    Branch `e` is `points[offsets[e]:offsets[e + 1]]`, from node `edges[e, 0]` to node `edges[e, 1]`. A step is one
    straight piece of a branch. Derived quantities are computed once and kept, so the arrays must not be changed.
    Their values are not checked: `read_graph`, `from_arrays` and `from_networkx` make graphs that are connected and
    have no step of zero length.

    Parameters
    ----------
    nodes
        Positions of the tips and junctions, of shape (n_nodes, dim).
    edges
        The two nodes of each branch, of shape (n_edges, 2). Loops and parallel edges are allowed.
    points
        The points of all branches in turn, both ends included, of shape (n_points, dim).
    offsets
        Where each branch starts in `points`, followed by n_points.
    radii
        The radius at each point, if known. It is NaN along stretches that were not measured.
    types
        The SWC neurite type of each branch, if known: the type of most of its length.
    root
        The node that is the soma or root, or -1 if there is none.
    info
        Facts that the reader learned, such as `unit`, `length_read`, `n_components` and `soma_radius`.
    mixed_types
        The type of each step, only if the type changes along some branch. `step_types` gives it in either case.

    Examples
    --------
    >>> import morphograph as mg
    >>> fork = mg.ShapeGraph.from_arrays([[0, 0], [0, 5], [3, 9], [-3, 9]], [[0, 1], [1, 2], [1, 3]])
    >>> fork.n_nodes, fork.n_edges, fork.length, fork.arc_lengths.tolist()
    (4, 3, 15.0, [5.0, 5.0, 5.0])
    """

    nodes: Array
    edges: Array
    points: Array
    offsets: Array
    radii: Array | None = None
    types: Array | None = None
    root: int = -1
    info: dict[str, Any] = field(default_factory=dict)
    mixed_types: Array | None = None

    def __post_init__(self) -> None:
        if not all(isinstance(array, np.ndarray) for array in (self.nodes, self.edges, self.points, self.offsets)):
            raise InputError("ShapeGraph takes NumPy arrays in its own layout. Use ShapeGraph.from_arrays instead.")

    def __repr__(self) -> str:
        return f"ShapeGraph({self.dim}D, {self.n_nodes} nodes, {self.n_edges} edges, length {self.length:.6g})"

    @property
    def dim(self) -> int:
        """2 or 3."""
        return self.nodes.shape[1]

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return len(self.nodes)

    @property
    def n_edges(self) -> int:
        """The number of branches."""
        return len(self.edges)

    @property
    def cycles(self) -> int:
        """Independent cycles of a connected graph."""
        return self.n_edges - self.n_nodes + 1

    @cached_property
    def length(self) -> float:
        """The total arc length."""
        return float(self.step_lengths.sum())

    @cached_property
    def step_starts(self) -> Array:
        """The index in `points` of each step's first point."""
        starts = np.ones(len(self.points), bool)
        starts[self.offsets[1:] - 1] = False
        return np.flatnonzero(starts)

    @cached_property
    def step_offsets(self) -> Array:
        """Branch `e` has the steps `step_offsets[e]:step_offsets[e + 1]`."""
        return self.offsets - np.arange(self.n_edges + 1)

    @cached_property
    def step_edges(self) -> Array:
        """The branch of each step."""
        return np.repeat(np.arange(self.n_edges), np.diff(self.step_offsets))

    @property
    def step_types(self) -> Array | None:
        """The SWC neurite type of each step, if known."""
        if self.types is None or self.mixed_types is not None:
            return self.mixed_types
        return self.types[self.step_edges]

    @cached_property
    def steps(self) -> Array:
        """The vector from each step's first point to its second."""
        return np.diff(self.points, axis=0).take(self.step_starts, axis=0)

    @cached_property
    def step_lengths(self) -> Array:
        """The length of each step."""
        return norms(self.steps)

    @cached_property
    def tangents(self) -> Array:
        """The unit vector along each step."""
        return self.steps / self.step_lengths[:, None]

    @cached_property
    def midpoints(self) -> Array:
        """The middle of each step."""
        return self.points.take(self.step_starts, axis=0) + self.steps / 2

    @cached_property
    def arc_lengths(self) -> Array:
        """The length of each branch along its curve."""
        return np.add.reduceat(self.step_lengths, self.step_offsets[:-1])

    @cached_property
    def chords(self) -> Array:
        """The straight distance between each branch's two nodes."""
        return norms(self.nodes[self.edges[:, 1]] - self.nodes[self.edges[:, 0]])

    @cached_property
    def degrees(self) -> Array:
        """The number of branch ends at each node. A loop counts twice."""
        return np.bincount(self.edges.ravel(), minlength=self.n_nodes)

    @cached_property
    def centroid(self) -> Array:
        """The mean of a point drawn evenly by length."""
        return self.step_lengths @ self.midpoints / self.length

    @cached_property
    def covariance(self) -> Array:
        """Of a point drawn evenly by length; integrated along each step, so subdivision leaves it alone."""
        weights = self.step_lengths[:, None] / self.length
        centred = self.midpoints - self.centroid
        between_steps = (centred * weights).T @ centred
        within_steps = (self.steps * weights).T @ self.steps / 12  # a uniform variable on [0, s] has variance s^2 / 12
        return between_steps + within_steps

    @cached_property
    def tangent_moments(self) -> Array:
        """The sum of w t t' over steps, for unit tangents t and weights w = step length / length. Its trace is 1."""
        weights = self.step_lengths / self.length
        return (self.tangents * weights[:, None]).T @ self.tangents

    @cached_property
    def principal(self) -> Principal:
        """The principal axes of the covariance. Their signs are arbitrary."""
        variances, axes = np.linalg.eigh(self.covariance)
        return Principal(np.maximum(variances[::-1], 0), np.ascontiguousarray(axes[:, ::-1]))

    @cached_property
    def gyration(self) -> float:
        """The radius of gyration, Rg: the root mean squared distance of the curves from their centroid."""
        return float(np.sqrt(np.trace(self.covariance)))

    @cached_property
    def incidence(self) -> Incidence:
        """The edges and neighbours of each node."""
        node_of_end = self.edges.ravel()
        ends = np.argsort(node_of_end, kind="stable")
        return Incidence(first=offsets_of(self.degrees), neighbours=node_of_end[ends ^ 1], through=ends // 2)

    def branch(self, edge: int) -> Array:
        """The points of one branch."""
        return self.points[self.offsets[edge] : self.offsets[edge + 1]]

    def adjacency(self, weights: Array) -> "csr_array":
        """The symmetric matrix of the edges' weights. Parallel edges add and loops are left out."""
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
            nodes=self.nodes[used],
            edges=edges.reshape(-1, 2),
            points=self.points[taken],
            offsets=offsets_of(counts),
            radii=None if self.radii is None else self.radii[taken],
            types=None if self.types is None else self.types[keep],
            root=int(np.searchsorted(used, self.root)) if self.root in used else -1,
            info=self.info,
            mixed_types=None if self.mixed_types is None else self.mixed_types[keep[self.step_edges]],
        )

    def noting(self, **facts: Any) -> "ShapeGraph":
        """The same graph with these facts added to `info`."""
        return replace(self, info={**self.info, **facts})

    def to_networkx(self) -> "nx.MultiGraph[int]":
        """Convert to NetworkX.

        Returns
        -------
        networkx.MultiGraph
            Nodes carry x, y[, z], and edges `length` (along the curve), `chord` and `points`. The graph carries its
            `root` and `unit`, where it has them.

        Examples
        --------
        >>> import morphograph as mg
        >>> bend = mg.ShapeGraph.from_arrays([[0, 0], [3, 0], [3, 4]], [[0, 1], [1, 2]]).to_networkx()
        >>> [(edge["length"], edge["chord"]) for _, _, edge in bend.edges(data=True)]
        [(7.0, 5.0)]
        """
        import networkx as nx

        graph: nx.MultiGraph[int] = nx.MultiGraph()
        graph.add_nodes_from((v, dict(zip("xyz", at, strict=False))) for v, at in enumerate(self.nodes.tolist()))
        for e, (a, b) in enumerate(self.edges.tolist()):
            graph.add_edge(a, b, length=float(self.arc_lengths[e]), chord=float(self.chords[e]), points=self.branch(e))
        if self.root >= 0:
            graph.graph["root"] = self.root
        if self.info.get("unit"):
            graph.graph["unit"] = self.info["unit"]
        return graph

    # The three below are loaded by name: they need the readers or Matplotlib, and no job that handles graphs does.

    @staticmethod
    def from_networkx(graph: "nx.Graph[Any]", **settings: Any) -> "ShapeGraph":
        """Make a graph from a NetworkX or OSMnx one, as if it had been saved as GraphML and read.

        Parameters
        ----------
        graph
            Any NetworkX graph. Nodes are placed by `x`, `y` and `z`, by `pos`, by `lon` and `lat`, or else by their
            names if those are coordinates. An edge follows its `geometry` or its `points`, or else is straight. The
            two directions of a street count once. The graph may name a `crs`, a `unit` and a `root` node.
        **settings
            The reading settings of a network, as for `read_graph`. Of several pieces only the longest is kept, unless
            `components="join"`. A warning gives the share of the length that is lost.

        Returns
        -------
        ShapeGraph
            In normal form: nodes of degree 2 have become bends. With a CRS, lengths are in metres.

        Raises
        ------
        InputError
            If it is no NetworkX graph, has no edges or lacks coordinates, or if a setting is wrong.

        Examples
        --------
        >>> import networkx as nx
        >>> import morphograph as mg
        >>> mg.ShapeGraph.from_networkx(nx.grid_2d_graph(3, 3))
        ShapeGraph(2D, 5 nodes, 8 edges, length 12)
        """
        return load("interface.converting:from_networkx")(graph, **settings)

    @staticmethod
    def from_arrays(
        points: "ArrayLike",
        edges: "ArrayLike",
        *,
        radii: "ArrayLike | None" = None,
        types: "ArrayLike | None" = None,
        root: int | None = None,
        **settings: Any,
    ) -> "ShapeGraph":
        """Make a graph from points and the straight edges between them.

        Parameters
        ----------
        points
            Coordinates, of shape (n_points, 2) or (n_points, 3).
        edges
            Pairs of rows of `points`, counted from 0. A pair that is given twice, either way round, counts once.
        radii
            The radius at each point.
        types
            The SWC neurite type of each edge: 2 for axon, 3 for dendrite and 4 for apical dendrite.
        root
            The row of the point that is the soma or root.
        **settings
            The reading settings that apply to any kind, as for `read_graph`, and `voxel_size`, which scales the points
            but not the radii. Several pieces are joined, unless `components="largest"`. A warning gives the share of
            any length that is lost.

        Returns
        -------
        ShapeGraph
            In normal form: points on two edges have become bends.

        Raises
        ------
        InputError
            If an array has the wrong shape or values, no edge has any length, or a setting is wrong.

        Examples
        --------
        >>> import morphograph as mg
        >>> points = [[0, 0, 0], [0, 2, 0], [0, 5, 0], [3, 9, 0], [0, 9, 3]]
        >>> mg.ShapeGraph.from_arrays(points, [[0, 1], [1, 2], [2, 3], [2, 4]], root=0, unit="um")
        ShapeGraph(3D, 4 nodes, 3 edges, length 15)
        """
        return load("interface.converting:from_arrays")(points, edges, radii, types, root, **settings)

    def plot(self, ax: "Axes | None" = None, *, plane: str = "xy", legend: bool = True, **style: Any) -> "Axes":
        """Draw the graph to scale, with neurite types in the report's colours and a dot at the root.

        Parameters
        ----------
        ax
            Matplotlib axes; by default those of a new figure. On axes with `projection="3d"` it is drawn in 3D.
        plane
            How a 3D graph is seen on flat axes: "xy", "xz", "yz", or "widest" for the report's view.
        legend
            Whether to name the neurite types, if there are several.
        **style
            Properties of the lines, such as `color`, `linewidth` or `alpha`. With a `color` or a `label`, all types
            are one line.

        Returns
        -------
        matplotlib.axes.Axes
            The axes drawn on. For a mask, y points down as in its image.

        Raises
        ------
        InputError
            If `ax` is not one set of axes, the graph has no such plane, or lines have no such property.

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> import morphograph as mg
        >>> cell = mg.read_graph(mg.synthetic_cohort("swc")["path"][0], unit="um")
        >>> cell.plot(Figure().subplots(), plane="xz").get_ylabel()
        'z (µm)'
        """
        return load("interface.plotting:plot")(self, ax, plane, legend, **style)
