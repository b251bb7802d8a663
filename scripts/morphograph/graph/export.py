"""GraphML and SWC for other tools."""

import numpy as np

from morphograph.errors import StrPath
from morphograph.graph.rooted import root_graph
from morphograph.graph.shape import ShapeGraph
from morphograph.io.files import write_text


def write_graphml(graph: ShapeGraph, path: StrPath) -> None:
    """Nodes carry x, y[, z]; edges carry `length` and a WKT `geometry`, as OSMnx writes them."""
    axes = "xyz"[: graph.dim]
    keys = [("node", axis, "double") for axis in axes]
    keys += [("node", "root", "boolean"), ("edge", "length", "double"), ("edge", "geometry", "string")]
    keys += [("graph", "unit", "string")]
    lines = ['<?xml version="1.0" encoding="utf-8"?>', '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">']
    lines += [f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>' for owner, name, kind in keys]
    lines.append('<graph edgedefault="undirected">')
    if graph.info.get("unit") == "m":
        lines.append('<data key="unit">m</data>')
    for v, position in enumerate(graph.nodes.tolist()):
        data = "".join(f'<data key="{axis}">{value!r}</data>' for axis, value in zip(axes, position, strict=True))
        root = '<data key="root">true</data>' if v == graph.root else ""
        lines.append(f'<node id="{v}">{data}{root}</node>')
    point = " ".join(["%.10g"] * graph.dim)
    for e, (a, b) in enumerate(graph.edges.tolist()):
        branch = graph.branch(e)
        wkt = ", ".join([point] * len(branch)) % tuple(branch.ravel().tolist())
        lines.append(
            f'<edge id="{e}" source="{a}" target="{b}"><data key="length">{graph.arc_lengths[e]:.10g}</data>'
            f'<data key="geometry">LINESTRING {"Z " * (graph.dim == 3)}({wkt})</data></edge>'
        )
    write_text(path, "\n".join([*lines, "</graph>", "</graphml>", ""]))


def write_swc(graph: ShapeGraph, path: StrPath) -> None:
    """A tree, parents before children. Radii are 1 and types 0 where the graph has none."""
    tree = root_graph(graph)
    row_of = {tree.root: 1}
    first_edge = tree.parent_edge[tree.order[1]]
    points = [
        graph.offsets[first_edge] if graph.edges[first_edge, 0] == tree.root else graph.offsets[first_edge + 1] - 1
    ]
    types, parents = [int(graph.root >= 0)], [-1]
    for v in tree.order[1:]:
        e = tree.parent_edge[v]
        branch = range(graph.offsets[e], graph.offsets[e + 1])
        branch = (branch if graph.edges[e, 1] == v else branch[::-1])[1:]
        parents += [row_of[tree.parent[v]], *range(len(points) + 1, len(points) + len(branch))]
        types += [0 if graph.types is None or graph.types[e] == 1 else graph.types[e]] * len(branch)
        points += branch
        row_of[v] = len(points)
    rows = np.zeros((len(points), 7))
    rows[:, 0], rows[:, 1], rows[:, 6] = np.arange(len(points)) + 1, types, parents
    rows[:, 2 : 2 + graph.dim] = graph.points[points]
    rows[:, 5] = 1.0 if graph.radii is None else graph.radii[points]
    body = "%d %d %.10g %.10g %.10g %.6g %d\n" * len(rows) % tuple(rows.ravel().tolist())
    write_text(path, "# id type x y z radius parent\n" + body)
