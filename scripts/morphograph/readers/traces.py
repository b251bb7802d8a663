"""Traces in any format, told apart by their content: from a `Trace` to segments."""

from dataclasses import replace

import numpy as np

from morphograph.arrays import Array, norms
from morphograph.config.neurites import NEURITES
from morphograph.config.settings import Reading
from morphograph.config.units import IN_METRES, MICROMETRES, factor, unit_named
from morphograph.errors import InputError, StrPath
from morphograph.graph.normal import Segments, component_labels
from morphograph.io.trace_formats import refuse_by_ending, refuse_by_signature
from morphograph.readers import neurolucida, sections, snt, swc
from morphograph.readers.raw import read_bytes
from morphograph.readers.scale import scale_of
from morphograph.readers.soma import Cell, cell_of
from morphograph.readers.trace import Trace
from morphograph.readers.trace_types import marks_of, soma_points, types_without


def read(path: StrPath, settings: Reading) -> Segments:
    """A link from each point's parent to it, with the soma as one vertex and only the chosen neurites."""
    trace = _scaled(_parsed(path), settings)
    is_mark = marks_of(trace)
    is_soma = soma_points(trace, is_mark)
    cell = cell_of(trace, is_soma, settings)
    links = cell.trace.links
    info = {"length_read": trace.length, "length_added": cell.length_added, "soma": bool(is_soma.any())}
    segments = Segments(
        vertices=cell.trace.positions,
        links=links,
        types=types_without(cell.trace, is_mark, is_soma)[links[:, 1]],
        end_radii=_end_radii(trace.radii, is_soma, links),
        info=info | ({"unit": trace.unit} if trace.unit else {}),
    )
    if settings.neurites:
        segments = _pick_neurites(segments, settings.neurites)
    root = _root(cell, segments, settings)
    soma_size = {"soma_radius": cell.soma_radius} if cell.soma_radius and root == cell.root else {}
    return replace(segments, root=root, info=segments.info | soma_size)


def _parsed(path: StrPath) -> Trace:
    content = read_bytes(path)
    if sections.is_hdf5(content):
        return replace(sections.read_h5(path), unit=MICROMETRES)
    if snt.is_snt(content):
        return snt.parse(content)
    if neurolucida.is_neurolucida(content):
        return replace(neurolucida.parse(content), unit=MICROMETRES)
    try:
        return swc.parse(content)
    except InputError:
        # Only now, since SWC may have any title, and is also saved under endings such as .dat.
        refuse_by_signature(path, content)
        refuse_by_ending(path)
        raise


def _scaled(trace: Trace, settings: Reading) -> Trace:
    """`voxel_size` takes the place of a spacing that the file states."""
    if not settings.voxel_size:
        return _converted(trace, unit_named(settings.unit) or MICROMETRES)
    scale = np.divide(scale_of(settings, 3, has_depth=np.ptp(trace.positions[:, 2]) > 0), trace.spacing)
    # Radii are measured in the plane of the image, so they scale by the geometric mean of x and y.
    radii = trace.radii * np.sqrt(scale[0] * scale[1])
    return replace(trace, positions=trace.positions * scale, radii=radii, unit=None)


def _converted(trace: Trace, unit: str) -> Trace:
    """In `unit`, and then without a name for it, so that it can stand beside SWC files, which state none."""
    if trace.unit is None or trace.unit not in IN_METRES or unit not in IN_METRES:
        return trace
    scale = factor(trace.unit, unit)
    return replace(trace, positions=trace.positions * scale, radii=trace.radii * scale, unit=None)


def _end_radii(radii: Array, is_soma: Array, links: Array) -> Array | None:
    """The neurites' own radii. An end on the soma, or one that was not measured, takes that of the other end."""
    is_measured = (radii > 0) & (radii < np.inf)
    own = is_measured & ~is_soma
    # One radius everywhere was filled in.
    if not own.any() or np.ptp(radii[is_measured | is_soma]) == 0:
        return None
    at_ends = np.where(own, radii, np.nan)[links]
    return np.where(np.isnan(at_ends), at_ends[:, ::-1], at_ends)


def _pick_neurites(segments: Segments, neurites: tuple[str | int, ...]) -> Segments:
    assert segments.types is not None
    wanted: list[int] = []
    for neurite in neurites:
        wanted += NEURITES[neurite] if isinstance(neurite, str) else [neurite]
    keep = np.isin(segments.types, wanted)
    if not keep.any():
        found = ", ".join(map(str, np.unique(segments.types)))
        raise InputError(f"has no neurite of the types in `neurites`; its types are {found}. Change that setting.")
    end_radii = None if segments.end_radii is None else segments.end_radii[keep]
    return replace(segments, links=segments.links[keep], types=segments.types[keep], end_radii=end_radii)


def _root(cell: Cell, segments: Segments, settings: Reading) -> int:
    """The cell's root. If the links that are kept do not reach it, the nearest place at which they start."""
    links = segments.links
    if cell.root < 0 or not len(links):
        return -1
    if not settings.joins_pieces("swc"):
        piece_of_link = component_labels(len(segments.vertices), links)[links[:, 0]]
        links = links[piece_of_link == np.bincount(piece_of_link, segments.lengths).argmax()]
    if cell.root in links:
        return cell.root
    candidates = links[:, 0]
    distances = norms(segments.vertices[candidates] - segments.vertices[cell.root])
    has_parent = np.isin(candidates, links[:, 1])
    return int(candidates[np.lexsort((distances, has_parent))[0]])
