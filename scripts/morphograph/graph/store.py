"""The stored form of many named graphs: one archive of concatenated arrays."""

import json
import math
import os
from collections.abc import Mapping

import numpy as np

from morphograph.arrays import Array
from morphograph.errors import InputError, StrPath
from morphograph.graph.arguments import remedy_for
from morphograph.graph.shape import ShapeGraph
from morphograph.io.archives import load_archive, save_archive
from morphograph.io.arguments import checked_path, wrong_type

_FIELDS = {
    "nodes": float,
    "edges": np.int64,
    "points": float,
    "offsets": np.int64,
    "radii": float,
    "types": np.int64,
    "mixed_types": np.int64,
}


def _arrays_of(graph: ShapeGraph) -> dict[str, Array]:
    return {field: getattr(graph, field) for field in _FIELDS if getattr(graph, field) is not None}


def save_graphs(path: StrPath, graphs: Mapping[str, ShapeGraph]) -> None:
    """Store named graphs in one file, which `load_graphs` reads.

    Parameters
    ----------
    path
        The file to write: a NumPy archive (.npz) that carries a format version and no pickle. An existing file is
        replaced.
    graphs
        The graphs by name. The values in their `info` must be ones that JSON can hold.

    Raises
    ------
    InputError
        If `graphs` is no dict of graphs, or `path` is a folder.
    OSError
        If the file cannot be written.

    Examples
    --------
    >>> import tempfile
    >>> import morphograph as mg
    >>> line = mg.ShapeGraph.from_arrays([[0, 0], [3, 4]], [[0, 1]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mg.save_graphs(f"{folder}/graphs.npz", {"line": line})
    ...     list(mg.load_graphs(f"{folder}/graphs.npz"))
    ['line']
    """
    path = checked_path(path, remedy="It comes first, and the graphs second.")
    if os.path.isdir(path):
        raise InputError("is a folder. Name a file, such as graphs.npz.", path)
    _check_storable(graphs)
    parts: dict[str, list[Array]] = {field: [np.empty(0, dtype)] for field, dtype in _FIELDS.items()}
    index = []
    for name, graph in graphs.items():
        shapes = {}
        for field, array in _arrays_of(graph).items():
            parts[field].append(array.ravel())
            shapes[field] = array.shape
        index.append({"name": name, "shapes": shapes, "root": graph.root, "info": graph.info})
    save_archive(path, "graphs", {"graphs": index}, {field: np.concatenate(part) for field, part in parts.items()})


def _check_storable(graphs: Mapping[str, ShapeGraph]) -> None:
    if not isinstance(graphs, Mapping):
        raise wrong_type("graphs", "a dict of graphs by name", graphs, 'Write {"name": graph}.')
    for name, graph in graphs.items():
        if not isinstance(graph, ShapeGraph):
            raise wrong_type(f"graphs[{name!r}]", "a ShapeGraph", graph, remedy_for(graph))
        try:
            json.dumps([name, graph.info])
        except (TypeError, ValueError) as error:
            raise InputError(f"the name or the `info` of {name!r} cannot be stored: {error}.") from None


def load_graphs(path: StrPath) -> dict[str, ShapeGraph]:
    """Read the graphs that `save_graphs` or the workflow stored.

    Parameters
    ----------
    path
        The archive.

    Returns
    -------
    dict of str to ShapeGraph
        The graphs by name, in the order in which they were saved.

    Raises
    ------
    InputError
        If the file cannot be opened, is not an archive of graphs, or has a format newer than this version knows.

    Examples
    --------
    >>> import tempfile
    >>> import morphograph as mg
    >>> line = mg.ShapeGraph.from_arrays([[0, 0], [3, 4]], [[0, 1]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mg.save_graphs(f"{folder}/graphs.npz", {"line": line})
    ...     mg.load_graphs(f"{folder}/graphs.npz")
    {'line': ShapeGraph(2D, 2 nodes, 1 edges, length 5)}
    """
    header, unread = load_archive(checked_path(path), "graphs")
    graphs = {}
    for entry in header["graphs"]:
        arrays = {}
        for field, shape in entry["shapes"].items():
            size = math.prod(shape)
            arrays[field] = unread[field][:size].reshape(shape)
            unread[field] = unread[field][size:]
        graphs[entry["name"]] = ShapeGraph(**arrays, root=entry["root"], info=entry["info"])
    return graphs


def save_levels(path: StrPath, levels: dict[str, dict[str, ShapeGraph]]) -> None:
    """Store graphs by level and then by sample."""
    save_graphs(path, {f"{level}/{name}": graph for level, named in levels.items() for name, graph in named.items()})


def load_levels(path: StrPath) -> dict[str, dict[str, ShapeGraph]]:
    """What `save_levels` stored: graphs by level and then by sample."""
    levels: dict[str, dict[str, ShapeGraph]] = {}
    for key, graph in load_graphs(path).items():
        level, _, name = key.partition("/")
        levels.setdefault(level, {})[name] = graph
    return levels


def load_level(paths: list[str], level: str, names: set[str]) -> dict[str, ShapeGraph]:
    """The named graphs of one level, from several batches, sorted by name."""
    found = {}
    for path in paths:
        for name, graph in load_levels(path).get(level, {}).items():
            if name in names:
                # Copies, so that one graph does not keep its whole batch in memory.
                arrays = {field: array.copy() for field, array in _arrays_of(graph).items()}
                found[name] = ShapeGraph(**arrays, root=graph.root, info=graph.info)
    return dict(sorted(found.items()))
