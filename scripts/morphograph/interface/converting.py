"""Graphs from arrays and from NetworkX, through the steps that files go through."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from morphograph.arrays import Array
from morphograph.config.schema import checked
from morphograph.config.settings import Reading
from morphograph.config.units import METRES, unit_named
from morphograph.errors import InputError
from morphograph.graph.normal import Segments
from morphograph.graph.shape import ShapeGraph
from morphograph.io.arguments import wrong_type
from morphograph.readers import check_applies, read_graph
from morphograph.readers.finishing import finish
from morphograph.readers.graphml_positions import DEGREE_AXES
from morphograph.readers.scale import in_unit, scale_of

_COORDINATES = {*"xyz", *(name for axes in DEGREE_AXES for name in axes)}
# The frames from a warning up to the user's line: this module's two, and the method of ShapeGraph.
_CALLER = 4


def from_arrays(points: Any, edges: Any, radii: Any, types: Any, root: Any, **settings: Any) -> ShapeGraph:
    """What `ShapeGraph.from_arrays` describes."""
    chosen = checked(Reading, **settings)
    check_applies(chosen, "arrays")
    vertices = _numbers(points, "points")
    if vertices.ndim != 2 or vertices.shape[1] not in (2, 3):
        raise InputError(f"`points` has shape {vertices.shape}, and needs a row of 2 or 3 coordinates for each point.")
    links = _rows(edges, "edges", len(vertices))
    if links.ndim != 2 or links.shape[1] != 2:
        raise InputError(f"`edges` has shape {links.shape}, and needs a row of two points for each edge.")
    if radii is not None and ((radii := _one_each(radii, "radii", len(vertices), "point")) < 0).any():
        raise InputError("`radii` holds negative numbers. Correct them, or leave `radii` out.")
    if root is not None and (root := _rows(root, "root", len(vertices))).ndim:
        raise InputError("`root` must be the row of one point.")
    if root is not None and root not in links:
        raise InputError(f"no edge reaches the `root`, point {root}. Link it, or name another.")
    distinct = np.sort(np.unique(np.sort(links, axis=1), axis=0, return_index=True)[1])
    segments = Segments(
        vertices * scale_of(chosen, vertices.shape[1], has_depth=bool(np.ptp(vertices[:, 2:], axis=0).any())),
        links[distinct],
        radii,
        None if types is None else _one_each(types, "types", len(links), "edge").astype(np.int64)[distinct],
        -1 if root is None else int(root),
    )
    segments.info["length_read"] = float(segments.lengths.sum())
    try:
        return _warning_of_loss(finish(in_unit(segments, chosen), "swc", chosen))
    except InputError as error:
        raise InputError(f"the graph {error.message}") from None


def _warning_of_loss(graph: ShapeGraph) -> ShapeGraph:
    """The same graph. One from memory has no qc.tsv in which a loss would show."""
    if lost := graph.info["length_lost"]:
        share = lost / (graph.length - graph.info["length_added"] + lost)
        amount = f"{share:.0%}" if share >= 0.01 else "under 1%"
        warnings.warn(
            f"The graph has {graph.info['n_components']:,} pieces, and {amount} of its length is left out with the "
            'smaller ones. To keep all, give components="join", with no `max_gap` or `min_fragment`.',
            stacklevel=_CALLER,
        )
    return graph


def _numbers(values: Any, argument: str) -> Array:
    try:
        numbers = np.array(values, float)
    except (TypeError, ValueError):
        raise InputError(f"`{argument}` must hold numbers, in rows of one length.") from None
    if not numbers.size or not np.isfinite(numbers).all():
        raise InputError(f"`{argument}` is empty, or holds NaN or infinite values. Give finite numbers.")
    return numbers


def _rows(values: Any, argument: str, n_points: int) -> Array:
    numbers = _numbers(values, argument)
    if (wrong := (numbers % 1 != 0) | (numbers < 0) | (numbers >= n_points)).any():
        raise InputError(f"`{argument}` names point {numbers[wrong][0]:g}, but the points are 0 to {n_points - 1}.")
    return numbers.astype(np.int64)


def _one_each(values: Any, argument: str, count: int, owner: str) -> Array:
    numbers = _numbers(values, argument)
    if numbers.shape != (count,):
        raise InputError(f"`{argument}` has shape {numbers.shape}, and needs {count:,} numbers: one for each {owner}.")
    return numbers


def from_networkx(graph: Any, **settings: Any) -> ShapeGraph:
    """What `ShapeGraph.from_networkx` describes. By way of a file, so that one reader decides what a network means."""
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        raise wrong_type("graph", "a NetworkX graph", graph, "For a file, use read_graph.")
    own_unit = unit_named(str(graph.graph.get("unit")))
    if own_unit not in (None, METRES):  # the only unit that GraphML files state
        if unit_named(str(settings.get("unit") or own_unit)) != own_unit:
            raise InputError(f"the graph is in {own_unit}, but `unit` is {settings['unit']}. Leave `unit` out.")
        settings["unit"] = own_unit
    with TemporaryDirectory() as folder:
        path = Path(folder, "network.graphml")
        nx.write_graphml(_plain(graph), path)
        try:
            return _warning_of_loss(read_graph(path, **settings))
        except InputError as error:
            raise InputError(f"`graph`: {error.message}" if error.path else error.message) from None


def _plain(graph: Any) -> Any:
    """With only the attributes that the reader looks at, all as text. Nodes are named by their `repr`."""
    import networkx as nx

    plain = nx.MultiGraph(**{key: str(graph.graph[key]) for key in ("crs", "unit") if graph.graph.get(key)})
    for node, attributes in graph.nodes(data=True):
        is_root = attributes.get("root") or node == graph.graph.get("root")
        plain.add_node(repr(node), **_position(node, attributes), **({"root": "true"} if is_root else {}))
    for source, target, attributes in graph.edges(data=True):
        length = {"length": str(attributes["length"])} if "length" in attributes else {}
        plain.add_edge(repr(source), repr(target), **_course(attributes), **length)
    return plain


def _position(node: Any, attributes: dict[Any, Any]) -> dict[str, str]:
    named = {name: str(value) for key, value in attributes.items() if (name := str(key).lower()) in _COORDINATES}
    place = attributes.get("pos", node)
    if named or not isinstance(place, tuple | list | np.ndarray) or len(place) not in (2, 3):
        return named
    return dict(zip("xyz", map(str, place), strict=False))


def _course(attributes: dict[Any, Any]) -> dict[str, str]:
    """An edge's curve as WKT."""
    import shapely

    geometry = attributes.get("geometry")
    if geometry is None and attributes.get("points") is not None:
        try:
            geometry = shapely.LineString(attributes["points"])
        except (TypeError, ValueError, shapely.errors.GEOSException) as error:
            raise InputError(f"`graph`: the `points` of an edge are no line ({error}). Give its coordinates.") from None
    if isinstance(geometry, shapely.Geometry):
        geometry = shapely.to_wkt(geometry, rounding_precision=-1)
    return {} if geometry is None else {"geometry": str(geometry)}
