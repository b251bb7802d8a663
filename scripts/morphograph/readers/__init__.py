"""Files to ShapeGraphs.

Each reader module has `read(path, settings)`. It returns Segments, or for a network a `geography.Network`, whose
coordinates are still those of the file. Modules load on first use, so that no format pays for another's libraries.
"""

import os
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from morphograph.config.fields import schema_of
from morphograph.config.schema import checked, misplaced_keys
from morphograph.config.settings import DatasetSettings, Reading
from morphograph.config.units import unit_named
from morphograph.errors import InputError, StrPath, reading
from morphograph.graph.arguments import remedy_for
from morphograph.graph.shape import ShapeGraph
from morphograph.io.arguments import checked_path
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
        If the file is missing, malformed or past a limit of size, or if a keyword is not a reading setting of
        its kind or has a wrong value.

    Examples
    --------
    >>> import morphograph as mg
    >>> path = mg.synthetic_cohort("swc")["path"][0]
    >>> cell = mg.read_graph(path, voxel_size=[0.5, 0.5, 0.5], unit="um")
    >>> cell.dim, cell.info["unit"], round(cell.length / mg.read_graph(path).length, 6)
    (3, 'um', 0.5)
    """
    is_many = isinstance(path, list | tuple)
    path = checked_path(path, remedy="For several files, use measure_all." if is_many else remedy_for(path))
    if os.path.isdir(path):
        raise InputError("is a folder. Name one file in it, or give the folder to measure_all.", path)
    chosen = checked(Reading, voxel_size=voxel_size, **settings)
    if chosen.objects != "whole":
        raise InputError("read_graph returns one graph. For each object, use morphograph.readers.mask.read_objects.")
    if kind is not None:
        kind = checked(DatasetSettings, kind=kind).kind
    check_applies(chosen, format_of(path, kind)[0])
    graph = read_whole(path, chosen, kind, _checked_centre(centre, chosen))
    found, wanted = graph.info.get("unit"), unit_named(chosen.unit)
    if wanted and found != wanted:
        raise InputError(f"is in {found}, but `unit` is {wanted}. {unit_remedy({found, wanted})}", path)
    return graph


def check_applies(settings: Reading, kind: str) -> None:
    """Stop at settings that would be ignored: those of another kind of file, and those that rule each other out."""
    given = {key: value for key, value in vars(settings).items() if value != getattr(Reading, key)}
    if problems := [*misplaced_keys(given, schema_of(Reading), kind), *filter(None, [settings.conflict()])]:
        raise InputError(" ".join(problems))


def _checked_centre(centre: Any, settings: Reading) -> tuple[float, float] | None:
    if centre is None:
        return None
    try:
        lat, lon = map(float, centre)
    except (TypeError, ValueError):
        raise InputError(f"`centre` must be (lat, lon) in decimal degrees, not {centre!r}.") from None
    if not (abs(lat) <= 90 and abs(lon) <= 360):
        raise InputError(f"`centre` is (lat, lon) in decimal degrees, and {centre!r} is no such place.")
    if not settings.tile_size:
        raise InputError("`centre` is the middle of a tile. Give its `tile_size` too.")
    return lat, lon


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
