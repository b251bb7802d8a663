"""Traces through MorphIO, which gives a soma and a tree of sections: its HDF5 format, and Neurolucida's text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from morphograph.config.neurites import SOMA
from morphograph.errors import InputError, StrPath, reading
from morphograph.io.trace_formats import is_morphio_h5, refuse_by_ending
from morphograph.readers.trace import MAX_MAGNITUDE, NO_PARENT, Trace, chain, check_size, joined

_HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"
# MorphIO's messages come coloured for a terminal, and start with the file and the line.
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_PLACE = re.compile(r"\S*:(\d+):error")


def is_hdf5(content: bytes) -> bool:
    """Whether the content is HDF5, whatever that holds."""
    return content.startswith(_HDF5_MAGIC)


def read_h5(path: StrPath) -> Trace:
    """The morphology in an HDF5 file, which says that every tree grows from the soma."""
    import morphio

    _check_h5(path)
    with _explained("MorphIO file"):
        morphology = morphio.Morphology(str(path), warning_handler=morphio.WarningHandlerCollector())
    trace = _trace_of(morphology)
    if len(morphology.soma.points):
        trace.parents[1:][trace.parents[1:] == NO_PARENT] = 0
    return trace


def parse_asc(text: str, first_line: int) -> Trace:
    """The soma or tree in a piece of Neurolucida text that starts on the file's `first_line`."""
    import morphio

    with _explained("Neurolucida file", first_line):
        return _trace_of(morphio.Morphology(text, "asc", warning_handler=morphio.WarningHandlerCollector()))


def _check_h5(path: StrPath) -> None:
    """MorphIO unpacks a table of any size, and trusts the offsets and parents in it."""
    import h5py

    with reading(path, "HDF5 file", KeyError, ValueError, IndexError, AttributeError), h5py.File(path) as file:
        if not is_morphio_h5(path):
            refuse_by_ending(path)
            if "TransformGroup" in file:
                raise InputError("is an ANTs transform, not a trace. Set `kind: warp`.")
            raise InputError("is HDF5, but has no `points` and `structure` as MorphIO writes them. Export it as SWC.")
        if "points" not in file or "connectivity" in file:
            raise InputError("is MorphIO's vasculature format or its retired version 2. Convert it to SWC or GraphML.")
        n_points = file["points"].shape[0]
        check_size(max(n_points, file["structure"].shape[0]))
        offsets, parents = file["structure"][:, 0], file["structure"][:, 2]
        is_ordered = offsets[0] >= 0 and (np.diff(offsets, append=n_points) > 0).all()
        if not is_ordered or (parents >= np.arange(len(parents))).any() or (parents < NO_PARENT).any():
            raise InputError("its `structure` does not describe a tree of its `points`. Export it again.")


@contextmanager
def _explained(what: str, first_line: int = 1) -> Iterator[None]:
    import morphio

    try:
        yield
    except (morphio.MorphioError, RuntimeError, IndexError) as error:
        message = _COLOUR.sub("", str(error))
        place = _PLACE.search(message)
        cause = " ".join(_PLACE.sub("", message).replace(": $STRING$", "").split())
        line = first_line + int(place[1]) - 1 if place else None
        raise InputError(f"is not a readable {what} ({cause}). Correct it, or export it as SWC.", line=line) from error


def _trace_of(morphology: Any) -> Trace:
    """The soma's points as a line, and then the trees, apart from it."""
    offsets = np.array(morphology.section_offsets, np.int64)
    parents = np.arange(offsets[-1]) - 1
    for parent, children in morphology.connectivity.items():
        parents[offsets[children]] = NO_PARENT if parent < 0 else offsets[parent + 1] - 1
    types = np.repeat(morphology.section_types, np.diff(offsets))
    soma = morphology.soma
    trace = joined(
        [
            chain(np.array(soma.points, float).reshape(-1, 3), SOMA, np.array(soma.diameters, float) / 2),
            Trace(
                np.array(morphology.points, float).reshape(-1, 3), types, np.array(morphology.diameters) / 2, parents
            ),
        ]
    )
    if not (np.abs(trace.positions) < MAX_MAGNITUDE).all():
        raise InputError("has a coordinate that is not a finite number. Correct that point.")
    return trace
