"""SWC and ESWC traces."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from morphograph.arrays import Array, group_means
from morphograph.config.settings import Reading
from morphograph.errors import InputError, StrPath, check_limit
from morphograph.graph.normal import Segments, component_labels, spanning_links
from morphograph.readers.raw import read_bytes
from morphograph.readers.scale import scale_of

MAX_POINTS = 5_000_000
SOMA = 1
NEURITES = {"axon": [2], "dendrite": [3, 4], "basal": [3], "apical": [4]}
COLUMNS = ("id", "type", "x", "y", "z", "radius", "parent")


def read(path: StrPath, settings: Reading) -> Segments:
    # Comments come in any encoding, and only the numbers matter.
    text = read_bytes(path).decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("is not plain text (it may be UTF-16 or compressed). Save it as UTF-8.")
    lines = text.splitlines()
    check_limit(len(lines), MAX_POINTS, "lines", "Resample the trace or cut it into smaller samples.")
    table = _table(lines)
    parents = _parent_rows(table, lines)
    children = np.flatnonzero(parents >= 0)
    types = np.nan_to_num(table[:, 1]).astype(np.int64)
    scale = scale_of(settings, 3, np.ptp(table[:, 4]) > 0)
    radii = table[:, 5] * np.sqrt(scale[0] * scale[1])
    segments = Segments(
        table[:, 2:5] * scale,
        np.column_stack([parents[children], children]),
        np.maximum(radii, 0) if np.isfinite(radii).all() else None,
        types[children],
        # An untyped trace, such as an exported skeleton, starts at an arbitrary point.
        int(parents.argmin()) if types.any() else -1,
    )
    if not len(children):
        message = "has no point with a parent, so there is no branch to measure. Export the whole trace."
        raise InputError(message, line=_line_of(lines, 0))
    segments = replace(segments, info={"length_read": float(segments.lengths.sum())})
    soma = types == SOMA
    # Some exporters type every point as soma. A soma drawn as a contour is never most of a real cell.
    if soma.any() and soma.mean() <= 0.5:
        segments = _collapse_soma(segments, soma)
    return _pick_neurites(segments, settings.neurites) if settings.neurites else segments


def _table(lines: list[str]) -> Array:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            table = np.loadtxt(lines, usecols=range(7), ndmin=2)
    except ValueError:
        table = np.array([_numbers(cells, line) for line, cells in _data_rows(lines)]).reshape(-1, 7)
    if not len(table):
        raise InputError("has no data rows up to its end. Export the trace again.", line=max(len(lines), 1))
    needed = [0, 2, 3, 4, 6]
    if not (finite := np.abs(table[:, needed]) < 1e18).all():
        row, column = np.argwhere(~finite)[0]
        name = COLUMNS[needed[column]]
        raise InputError(
            f"the {name} is missing or not a finite number. Correct that point.", line=_line_of(lines, row)
        )
    return table


def _data_rows(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Rows as spreadsheets and other exporters leave them: any separator, decimal commas, a title or header."""
    started = False
    for number, line in enumerate(lines, 1):
        content = line.replace('"', "").partition("#")[0].strip()
        if ";" in content or (len(content.split()) >= 7 and not re.search(r",(\s|$)", content)):
            cells = re.split(r"\s*;\s*|\s+", content.replace(",", "."))
        else:
            cells = re.split(r"\s*,\s*|\s+", content)
        started = started or sum(bool(re.fullmatch(r"[-+]?[\d.]+(e[-+]?\d+)?", cell, re.I)) for cell in cells) >= 4
        if started and any(cells):
            yield number, cells


def _numbers(cells: list[str], line: int) -> list[float]:
    if len(cells) < 7:
        raise InputError(
            f"has {len(cells)} values where SWC has 7 ({', '.join(COLUMNS)}). Correct that row.", line=line
        )
    numbers = []
    for name, cell in zip(COLUMNS, cells, strict=False):
        try:
            numbers.append(float(cell))
        except ValueError:
            if name != "radius":
                raise InputError(
                    f"the {name} is '{cell[:30]}', which is not a number. Correct it.", line=line
                ) from None
            numbers.append(np.nan)
    return numbers


def _line_of(lines: list[str], row: int) -> int | None:
    return next((number for number, _ in islice(_data_rows(lines), row, None)), None)


def _parent_rows(table: Array, lines: list[str]) -> Array:
    """Each point's parent as a row number; -1 for roots."""
    ids, parent_ids = table[:, 0], table[:, 6]

    def refuse(rows: Array, message: str) -> None:
        if len(rows):
            row = rows.min()
            filled = message.format(id=f"{ids[row]:.15g}", parent=f"{parent_ids[row]:.15g}")
            raise InputError(filled, line=_line_of(lines, row))

    order = np.argsort(ids, kind="stable")
    refuse(order[1:][np.diff(ids[order]) == 0], "id {id} is repeated. Give every point its own id.")
    roots = (parent_ids < 0) | ((parent_ids == 0) & (0 not in ids))
    parents = order[np.searchsorted(ids[order], parent_ids).clip(max=len(ids) - 1)]
    missing = ~roots & (ids[parents] != parent_ids)
    refuse(np.flatnonzero(missing), "parent {parent} of point {id} is missing from the file. Restore it, or write -1.")
    children = np.flatnonzero(~roots)
    refuse(
        children[parents[children] == children], "point {id} is its own parent, so it has no root. Write -1 for a root."
    )
    closing = ~spanning_links(len(ids), np.column_stack([parents[children], children]))
    refuse(children[closing], "the parents of point {id} form a cycle and reach no root. Write -1 for a root.")
    return np.where(roots, -1, parents)


def _collapse_soma(segments: Segments, soma: Array) -> Segments:
    """Each connected group of soma points becomes one vertex at its mean; the largest group is the root."""
    inner = soma[segments.links].all(axis=1)
    group = component_labels(len(soma), segments.links[inner])
    links = group[segments.links[~inner]]
    vertices = segments.vertices.copy()
    labels, member, sizes = np.unique(group[soma], return_inverse=True, return_counts=True)
    # Offsets from one member, so that a constant z stays exactly constant.
    vertices[labels] += group_means(vertices[soma] - vertices[group[soma]], member)
    assert segments.types is not None
    root = int(labels[(sizes * np.isin(labels, links)).argmax()])
    return Segments(vertices, links, segments.radii, segments.types[~inner], root, segments.info | {"soma": True})


def _pick_neurites(segments: Segments, neurites: tuple[str | int, ...]) -> Segments:
    assert segments.types is not None
    wanted = [code for name in neurites for code in (NEURITES[name] if isinstance(name, str) else [name])]
    keep = np.isin(segments.types, wanted)
    if not keep.any():
        found = ", ".join(map(str, np.unique(segments.types)))
        raise InputError(f"has no neurite of the types in `neurites`; its types are {found}. Change that setting.")
    return replace(segments, links=segments.links[keep], types=segments.types[keep])
