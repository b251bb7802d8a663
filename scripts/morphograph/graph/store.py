"""The stored form of many named graphs: one archive of concatenated arrays."""

from typing import Any

import numpy as np

from morphograph.errors import StrPath
from morphograph.graph.shape import ShapeGraph
from morphograph.io.archives import load_archive, save_archive

_FIELDS = {"nodes": float, "edges": np.int64, "points": float, "offsets": np.int64, "radii": float, "types": np.int64}


def save_graphs(path: StrPath, graphs: dict[str, ShapeGraph]) -> None:
    parts: dict[str, list[Any]] = {field: [np.empty(0, dtype)] for field, dtype in _FIELDS.items()}
    index = []
    for name, graph in graphs.items():
        arrays = {field: array for field in _FIELDS if (array := getattr(graph, field)) is not None}
        for field, array in arrays.items():
            parts[field].append(array.ravel())
        shapes = {field: array.shape for field, array in arrays.items()}
        index.append({"name": name, "shapes": shapes, "root": graph.root, "info": graph.info})
    save_archive(path, "graphs", {"graphs": index}, {field: np.concatenate(part) for field, part in parts.items()})


def load_graphs(path: StrPath) -> dict[str, ShapeGraph]:
    header, rest = load_archive(path, "graphs")
    graphs = {}
    for entry in header["graphs"]:
        arrays = {}
        for field, shape in entry["shapes"].items():
            size = shape[0] * (shape[1] if len(shape) > 1 else 1)
            arrays[field], rest[field] = rest[field][:size].reshape(shape), rest[field][size:]
        graphs[entry["name"]] = ShapeGraph(**arrays, root=entry["root"], info=entry["info"])
    return graphs


def save_levels(path: StrPath, levels: dict[str, dict[str, ShapeGraph]]) -> None:
    """Store graphs by level and then by sample."""
    save_graphs(path, {f"{level}/{name}": graph for level, named in levels.items() for name, graph in named.items()})


def load_levels(path: StrPath) -> dict[str, dict[str, ShapeGraph]]:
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
                arrays = {field: array.copy() for field in _FIELDS if (array := getattr(graph, field)) is not None}
                found[name] = ShapeGraph(**arrays, root=graph.root, info=graph.info)
    return dict(sorted(found.items()))
