"""The stored form of many named graphs: one archive of concatenated arrays."""

import math

import numpy as np

from morphograph.arrays import Array
from morphograph.errors import StrPath
from morphograph.graph.shape import ShapeGraph
from morphograph.io.archives import load_archive, save_archive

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


def save_graphs(path: StrPath, graphs: dict[str, ShapeGraph]) -> None:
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
    OSError
        If the file cannot be written.
    """
    parts: dict[str, list[Array]] = {field: [np.empty(0, dtype)] for field, dtype in _FIELDS.items()}
    index = []
    for name, graph in graphs.items():
        shapes = {}
        for field, array in _arrays_of(graph).items():
            parts[field].append(array.ravel())
            shapes[field] = array.shape
        index.append({"name": name, "shapes": shapes, "root": graph.root, "info": graph.info})
    save_archive(path, "graphs", {"graphs": index}, {field: np.concatenate(part) for field, part in parts.items()})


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
    """
    header, unread = load_archive(path, "graphs")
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
