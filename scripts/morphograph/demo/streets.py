"""Synthetic street networks: a `grid` of straight streets, an `organic` maze of bent ones, and a `hybrid` of both."""

from pathlib import Path

import numpy as np

from morphograph.arrays import Array
from morphograph.graph.export import write_graphml
from morphograph.graph.shape import ShapeGraph

ENDING = ".graphml"
# The share of the town, from its west side, that is irregular.
GROUPS = {"grid": 0.0, "hybrid": 0.5, "organic": 1.0}
BLOCK, POINTS = 100.0, 7


def write_sample(path: Path, group: str, rng: np.random.Generator) -> None:
    """A lattice, jittered, thinned and bent as far as it is irregular, and turned at random."""
    side = int(rng.integers(9, 13))
    nodes, edges = lattice(side)
    disorder = np.where(nodes[:, 0] < side * (GROUPS[group] + rng.normal(0, 0.12)), 1.0, 0.08)
    nodes += rng.normal(0, 0.22, nodes.shape) * disorder[:, None]
    edges = edges[rng.random(len(edges)) > 0.04 + 0.2 * disorder[edges[:, 0]]]
    nodes = turned(BLOCK * nodes, rng.uniform(0, np.pi))
    points = bent_streets(nodes, edges, rng.normal(0, 0.5, len(edges)) * disorder[edges[:, 0]]).reshape(-1, 2)
    write_graphml(ShapeGraph(nodes, edges, points, np.arange(len(edges) + 1) * POINTS, info={"unit": "m"}), path)


def lattice(side: int) -> tuple[Array, Array]:
    """The nodes and edges of a square grid of unit blocks."""
    index = np.arange(side * side).reshape(side, side)
    nodes = np.column_stack(np.divmod(index.ravel(), side)).astype(float)
    edges = np.concatenate([np.column_stack([grid[:-1].ravel(), grid[1:].ravel()]) for grid in (index, index.T)])
    return nodes, edges


def turned(nodes: Array, angle: float) -> Array:
    """About the origin."""
    return nodes @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]


def bent_streets(nodes: Array, edges: Array, bulges: Array) -> Array:
    """The POINTS of each edge, on a parabola that leaves its chord at the slope of its bulge."""
    t = np.linspace(0, 1, POINTS)[:, None]
    a, b = nodes[edges[:, 0], None], nodes[edges[:, 1], None]
    aside = bulges[:, None, None] * (b - a)[..., ::-1] * [1, -1]
    return a * (1 - t) + b * t + aside * t * (1 - t)
