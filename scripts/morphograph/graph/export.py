"""GraphML and SWC for other tools."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from morphograph.errors import StrPath
from morphograph.graph.rooted import root_graph
from morphograph.graph.shape import ShapeGraph
from morphograph.io.files import write_text

_SWC_UNDEFINED, _SWC_SOMA = 0, 1
_SWC_ROW = "%d %d %.10g %.10g %.10g %.6g %d\n"


def write_graphml(graph: ShapeGraph, path: StrPath) -> None:
    """Nodes carry x, y[, z]; edges carry `length` and a WKT `geometry`, as OSMnx writes them."""
    axes = "xyz"[: graph.dim]
    lines = [
        '<?xml version="1.0" encoding="utf-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *(_graphml_key(axis, "node", "double") for axis in axes),
        _graphml_key("root", "node", "boolean"),
        _graphml_key("length", "edge", "double"),
        _graphml_key("geometry", "edge", "string"),
        _graphml_key("unit", "graph", "string"),
        '<graph edgedefault="undirected">',
    ]
    if graph.info.get("unit") == "m":
        lines.append('<data key="unit">m</data>')
    lines += _graphml_nodes(graph, axes)
    lines += _graphml_edges(graph)
    lines += ["</graph>", "</graphml>", ""]
    write_text(path, "\n".join(lines))


def _graphml_key(name: str, owner: str, kind: str) -> str:
    return f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>'


def _graphml_nodes(graph: ShapeGraph, axes: str) -> Iterator[str]:
    for node, position in enumerate(graph.nodes.tolist()):
        data = "".join(f'<data key="{axis}">{value!r}</data>' for axis, value in zip(axes, position, strict=True))
        if node == graph.root:
            data += '<data key="root">true</data>'
        yield f'<node id="{node}">{data}</node>'


def _graphml_edges(graph: ShapeGraph) -> Iterator[str]:
    geometry = "LINESTRING Z" if graph.dim == 3 else "LINESTRING"
    point_template = " ".join(["%.10g"] * graph.dim)
    for edge, (source, target) in enumerate(graph.edges.tolist()):
        branch = graph.branch(edge)
        # One template for the whole branch is much faster than formatting each point.
        template = ", ".join([point_template] * len(branch))
        coordinates = template % tuple(branch.ravel().tolist())
        yield (
            f'<edge id="{edge}" source="{source}" target="{target}">'
            f'<data key="length">{graph.arc_lengths[edge]:.10g}</data>'
            f'<data key="geometry">{geometry} ({coordinates})</data></edge>'
        )


class _SwcRows(NamedTuple):
    """For each row, whose id is its place counted from 1: its index in `graph.points`, its type and its parent's id."""

    points: list[int]
    types: list[int]
    parents: list[int]


def write_swc(graph: ShapeGraph, path: StrPath) -> None:
    """A tree, parents before children. Radii are 1 and types 0 where the graph has none.

    A radius that was not measured is 0.
    """
    rows = _swc_rows(graph)
    count = len(rows.points)
    positions = np.zeros((count, 3))
    positions[:, : graph.dim] = graph.points[rows.points]
    radii = np.ones(count) if graph.radii is None else np.nan_to_num(graph.radii[rows.points])
    if graph.radii is not None and graph.root >= 0:
        radii[0] = graph.info.get("soma_radius", radii[0])
    table = np.column_stack([np.arange(1, count + 1), rows.types, positions, radii, rows.parents])
    template = _SWC_ROW * count
    write_text(path, "# id type x y z radius parent\n" + template % tuple(table.ravel().tolist()))


def _swc_rows(graph: ShapeGraph) -> _SwcRows:
    tree = root_graph(graph)
    first_child = tree.order[1]
    root_point = _points_towards(graph, tree.parent_edge[first_child], first_child)[0]
    points, types, parents = [root_point], [_SWC_SOMA if graph.root >= 0 else _SWC_UNDEFINED], [-1]
    step_types = _swc_types(graph)
    id_of_node = {tree.root: 1}
    for node in tree.order[1:]:
        edge = tree.parent_edge[node]
        new_points = _points_towards(graph, edge, node)[1:]  # the first is the parent node, which has its row
        first_id = len(points) + 1
        last_id = len(points) + len(new_points)
        points += new_points
        along = step_types[graph.step_offsets[edge] : graph.step_offsets[edge + 1]]
        types += along[:: new_points.step]
        parents += [id_of_node[tree.parent[node]], *range(first_id, last_id)]
        id_of_node[node] = last_id
    return _SwcRows(points, types, parents)


def _points_towards(graph: ShapeGraph, edge: int, node: int) -> range:
    """The indices of a branch's points, in the order that ends at `node`."""
    stored = range(graph.offsets[edge], graph.offsets[edge + 1])
    return stored if graph.edges[edge, 1] == node else stored[::-1]


def _swc_types(graph: ShapeGraph) -> list[int]:
    """Each step's own type, except that only the root is written as soma."""
    types = graph.step_types
    if types is None:
        return [_SWC_UNDEFINED] * len(graph.step_starts)
    return np.where(types == _SWC_SOMA, _SWC_UNDEFINED, types).tolist()
