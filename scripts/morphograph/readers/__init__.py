"""Files to ShapeGraphs.

Each reader module has `read(path, settings)`. It returns Segments, or for a network a `geography.Network`, whose
coordinates are still those of the file. Modules load on first use, so that no format pays for another's libraries.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from morphograph.config.schema import checked
from morphograph.config.settings import DatasetSettings, Reading
from morphograph.config.units import unit_named
from morphograph.errors import InputError, StrPath, reading
from morphograph.graph.shape import ShapeGraph
from morphograph.io.formats import format_of
from morphograph.readers.faults import exposing_machine_faults
from morphograph.readers.finishing import finish
from morphograph.readers.geography import place
from morphograph.readers.scale import in_unit
from morphograph.study.graph_checks import unit_remedy


def read_graph(
    path: StrPath,
    voxel_size: Sequence[float] | None = None,
    *,
    centre: tuple[float, float] | None = None,
    kind: str | None = None,
    **settings: Any,
) -> ShapeGraph:
    """Read a trace, mask or network as one connected graph in normal form.

    Parameters
    ----------
    path
        A trace, a 2D or 3D mask, a GraphML file, an OpenStreetMap extract or a layer of lines. Its ending
        says which.
    voxel_size
        The length of one step of the file's coordinates along x, y and, in 3D, z. By default it is 1, or what an
        ImageJ, OME, NIfTI or NRRD file states. A network with a CRS is measured in metres, or in `unit`.
    centre
        The (lat, lon) of the tile to cut from a network when `tile_size` is set.
    kind
        "swc", "mask" or "network", to refuse files of other kinds. With "swc" or "network", a file may have any
        ending.
    **settings
        A dataset's reading settings, with the names and defaults that they have in the config.

        - Any kind: `unit`, `project_xy`, `components`, `max_gap`, `min_fragment`, `smoothing`, `prune_spurs`.
        - Traces: `neurites`.
        - Masks: `channel`, `mask_values`, `threshold`, `foreground`, `closing`, `min_pixels`.
        - Networks: `crs`, `layer`, `network_type`, `tile_size`, `snap`, `crossings`, `straight_edges`.

    Returns
    -------
    ShapeGraph
        Its `info` records its unit, how many pieces the file had, and the length that was read, added and lost.

    Raises
    ------
    InputError
        If the file is missing, malformed or past a limit of size, or if a keyword is not a reading setting or has
        a wrong value.
    """
    chosen = checked(Reading, voxel_size=voxel_size, **settings)
    if chosen.objects != "whole":
        raise InputError("read_graph returns one graph. For each object, use morphograph.readers.mask.read_objects.")
    if kind is not None:
        kind = checked(DatasetSettings, kind=kind).kind
    graph = read_whole(path, chosen, kind, centre)
    found, wanted = graph.info.get("unit"), unit_named(chosen.unit)
    if wanted and found != wanted:
        raise InputError(f"is in {found}, but `unit` is {wanted}. {unit_remedy({found, wanted})}", path)
    return graph


def read_whole(
    path: StrPath, settings: Reading, kind: str | None = None, centre: tuple[float, float] | None = None
) -> ShapeGraph:
    """All that a file holds as one graph, or the tile of a network about `centre` (lat, lon)."""
    kind, module = format_of(path, kind)
    reader = import_module(f"{__name__}.{module}")
    with exposing_machine_faults(path), reading(path, f"{kind} file"):
        content = reader.read(path, settings)
        segments = place(content, settings, centre) if kind == "network" else content
        return finish(in_unit(segments, settings), kind, settings)
