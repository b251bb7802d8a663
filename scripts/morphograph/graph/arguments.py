"""What a Python call may hand over as a graph."""

from typing import Any

from morphograph.config.catalogue import load
from morphograph.graph.shape import ShapeGraph
from morphograph.io.arguments import is_path, wrong_type


def as_graph(graph: Any, argument: str = "graph", for_many: str = "") -> ShapeGraph:
    """The graph itself, or that of a file as `read_graph` reads it by default. `for_many` is the advice for a list."""
    if isinstance(graph, ShapeGraph):
        return graph
    if is_path(graph):
        # By name, so that jobs which only measure graphs do not depend on the readers.
        return load("readers:read_graph")(graph)
    remedy = for_many if isinstance(graph, list | tuple | dict) else remedy_for(graph)
    raise wrong_type(argument, "a ShapeGraph or the path of a file", graph, remedy)


def remedy_for(other: Any) -> str:
    """How to make a graph of something that is none."""
    if hasattr(other, "is_multigraph"):
        return "Convert it with ShapeGraph.from_networkx."
    return "Graphs come from files, or from ShapeGraph.from_networkx and ShapeGraph.from_arrays."
