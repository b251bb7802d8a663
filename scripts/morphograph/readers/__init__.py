"""Files to ShapeGraphs. Each reader module has `read(path, settings)`, which returns Segments."""

from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from morphograph.config.schema import Settings, joins_pieces, resolve
from morphograph.errors import InputError, StrPath, check_limit, reading
from morphograph.graph.curves import smooth
from morphograph.graph.join import connect
from morphograph.graph.normal import Segments, normal_form, root_pin
from morphograph.graph.prune import prune_short
from morphograph.graph.shape import ShapeGraph
from morphograph.io.formats import format_of

MAX_NODES = 250_000
SMOOTHING_PIXELS = 2.5


def read_graph(
    path: StrPath, voxel_size: Any = None, *, centre: tuple[float, float] | None = None, **settings: Any
) -> ShapeGraph:
    """Read any supported file as one connected graph in normal form.

    Keywords are a dataset's reading settings, such as `neurites` or `max_gap`.
    `centre` is the (lat, lon) of the tile to cut when `tile_size` is set.
    """
    if settings.get("objects", "whole") != "whole":
        raise InputError("read_graph returns one graph. For each object, use morphograph.readers.mask.read_objects.")
    return read_whole(path, resolve({"voxel_size": voxel_size, **settings}) | {"centre": centre})


def read_whole(path: StrPath, settings: Settings) -> ShapeGraph:
    kind, module = format_of(path, settings.get("kind"))
    with reading(path, f"{kind} file"):
        return finish(import_module(f"{__name__}.{module}").read(path, settings), kind, settings)


def finish(segments: Segments, kind: str, settings: Settings) -> ShapeGraph:
    """What every kind goes through: dimension, normal form, pruning, smoothing and joining."""
    vertices = segments.vertices
    heights = vertices[:, 2:][segments.links]
    if heights.size and (settings["project_xy"] or np.ptp(heights) == 0):
        segments = replace(segments, vertices=vertices[:, :2])
    if segments.radii is not None and len(segments.radii) and np.ptp(segments.radii) == 0:
        segments = replace(segments, radii=None)  # one radius everywhere is a placeholder
    graph = normal_form(segments, root_pin(segments) if segments.info.get("soma") else None)
    check_limit(graph.n_nodes, MAX_NODES, "nodes", "Cut it into smaller samples.")
    if settings["prune_spurs"]:
        graph = prune_short(graph, settings["prune_spurs"])
    scale = SMOOTHING_PIXELS * segments.info.get("pixel", 0) if settings["smoothing"] is None else settings["smoothing"]
    if scale:
        graph = smooth(graph, scale)
    return connect(graph, joins_pieces(settings, kind), settings["max_gap"], settings["min_fragment"])


def scale_of(settings: Settings, dim: int, has_depth: bool) -> list[float]:
    """The factor for each axis, from `voxel_size`."""
    size = settings["voxel_size"] or [1.0] * 3
    if len(size) == 2 and has_depth and not settings["project_xy"]:
        raise InputError("is 3D, but `voxel_size` has two values. Give x, y and z.")
    return [*size, 1.0][:dim]
