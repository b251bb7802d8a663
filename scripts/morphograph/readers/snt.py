"""The `.traces` files of SNT and Simple Neurite Tracer: XML paths that start or end on one another."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from morphograph.arrays import Array, norms, offsets_of
from morphograph.config.units import unit_named
from morphograph.errors import InputError
from morphograph.graph.normal import spanning_links
from morphograph.io.trace_formats import HEAD_BYTES
from morphograph.readers.trace import MAX_MAGNITUDE, Trace, chain, check_size, hang, joined

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_START = re.compile(rb"(\xef\xbb\xbf)?\s*(?=<).*<(!DOCTYPE\s+)?tracings\b", re.DOTALL)


def is_snt(content: bytes) -> bool:
    """Whether the content is XML with SNT's root element."""
    return bool(_START.match(content[:HEAD_BYTES]))


def parse(content: bytes) -> Trace:
    """The paths in calibrated coordinates, each in its fitted version where SNT is set to use that."""
    from lxml import etree

    from morphograph.readers.graphml_document import parse_xml

    check_size(content.count(b"<point"))
    try:
        return _trace_of(parse_xml(content))
    except InputError:
        raise
    except (etree.XMLSyntaxError, ValueError, LookupError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"is not a readable SNT file ({cause}). Save it again from SNT.") from error


def _trace_of(root: "Element") -> Trace:
    stated = root.find("samplespacing")
    spacing = tuple(1.0 if stated is None else float(stated.attrib[axis]) or 1.0 for axis in "xyz")
    by_id = {path.attrib["id"]: path for path in root.iterfind("path")}
    paths = [path for path in by_id.values() if "fittedversionof" not in path.attrib and len(path)]
    if not paths:
        raise InputError("is an SNT file with no path. Save the whole tracing.")
    if len({path.get("frame", "1") for path in paths}) > 1:
        raise InputError("has paths in several frames of a time series. Save each frame's paths in their own file.")
    lines = []
    for path in paths:
        shown = by_id[path.attrib["fitted"]] if path.get("usefitted") == "true" else path
        radii = np.array([point.get("r", "nan") for point in shown.iterfind("point")], float)
        lines.append(chain(_positions(shown, spacing), int(path.get("swctype", 0)), radii))

    trace = joined(lines)
    joins = np.array(list(_joins(paths, lines, by_id, spacing)), np.int64).reshape(-1, 2)
    joins_two_trees = spanning_links(len(trace.parents), np.concatenate([trace.links, joins]))[len(trace.links) :]
    parents = trace.parents.copy()
    for foot, end in joins[joins_two_trees]:
        hang(parents, end, foot)
    unit = None if stated is None else unit_named(stated.get("units"))
    return replace(trace, parents=parents, loops=joins[~joins_two_trees], spacing=spacing, unit=unit)


def _positions(path: "Element", spacing: tuple[float, ...]) -> Array:
    """Old files give only voxels."""
    positions = np.array(
        [
            [
                float(point.get(f"{axis}d") or float(point.attrib[axis]) * step)
                for axis, step in zip("xyz", spacing, strict=True)
            ]
            for point in path.iterfind("point")
        ]
    )
    if not len(positions) or not (np.abs(positions) < MAX_MAGNITUDE).all():
        raise InputError("this path has a coordinate that is not a finite number. Correct it.", line=path.sourceline)
    return positions


def _joins(
    paths: list["Element"], lines: list[Trace], by_id: dict[str, "Element"], spacing: tuple[float, ...]
) -> Iterator[tuple[int, int]]:
    """For each end of a path that lies on another, the nearest point of that other and the end, among all points."""
    number_of = {path.attrib["id"]: number for number, path in enumerate(paths)}
    offsets = offsets_of([len(line.parents) for line in lines])
    for number, path in enumerate(paths):
        for side, end in (("starts", offsets[number]), ("ends", offsets[number + 1] - 1)):
            if (other_id := path.get(f"{side}on")) is None:
                continue
            if other_id not in by_id:
                message = f"this path {side} on path {other_id}, which is missing. Save the whole tracing."
                raise InputError(message, line=path.sourceline)
            if f"{side}x" in path.attrib:
                place = np.array([path.attrib[side + axis] for axis in "xyz"], float)
            else:
                place = _positions(by_id[other_id], spacing)[int(path.attrib[f"{side}index"])]
            other = number_of[by_id[other_id].get("fittedversionof", other_id)]
            yield offsets[other] + norms(lines[other].positions - place).argmin(), end
