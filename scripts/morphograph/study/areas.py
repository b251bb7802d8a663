"""The parts of a brain that are tested whole: regions, compartments, their two sides together, and everything."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from morphograph.errors import InputError, suggest
from morphograph.io.sheets import column_name
from morphograph.study.label_table import Label

REGION, BOTH_SIDES, COMPARTMENT, WHOLE = "region", "both sides", "compartment", "whole"
EVERYTHING = "All labels"
_SIDE = re.compile(r"\(?(?<![a-z0-9])(left|right|lh|rh|l|r)(?![a-z0-9])\)?", re.IGNORECASE)


class Area(NamedTuple):
    """`regions` are positions in the list of regions. `compartment` is empty where it spans several."""

    name: str
    scale: str
    compartment: str
    regions: tuple[int, ...]


def areas_of(regions: Sequence[Label]) -> list[Area]:
    """The regions themselves come first. No two areas have one name, or the same regions."""
    single = [Area(label.name, REGION, label.compartment, (index,)) for index, label in enumerate(regions)]
    members = defaultdict(list)
    for index, label in enumerate(regions):
        members[label.compartment].append(index)
    compartments = [Area(name, COMPARTMENT, name, tuple(own)) for name, own in members.items()]
    everything = Area(EVERYTHING, WHOLE, "", tuple(range(len(regions))))
    candidates = [*single, *compartments, *_paired(compartments, COMPARTMENT), *_paired(single, BOTH_SIDES)]
    by_regions: dict[tuple[int, ...], Area] = {}
    for area in [*single, everything, *candidates]:
        by_regions.setdefault(area.regions, area)
    by_name: dict[str, Area] = {}
    for area in by_regions.values():
        name = area.name
        while name in by_name or name in ("sample", "group"):
            name = f"{name} ({area.compartment if area.scale == REGION else area.scale})"
        by_name[name] = area._replace(name=name)
    return list(by_name.values())


def without_side(name: str) -> str:
    """`Left-Hippocampus` and `Hippocampus (R)` are both `Hippocampus`."""
    return re.sub(r"([ _.-])[ _.-]+", r"\1", _SIDE.sub("", name)).strip(" _.-")


def _paired(areas: Iterable[Area], scale: str) -> Iterator[Area]:
    alike = defaultdict(list)
    for area in areas:
        if len(sides := _SIDE.findall(area.name)) == 1 and without_side(area.name):
            alike[without_side(area.name)].append((sides[0][0].lower(), area))
    for name, sided in alike.items():
        if sorted(side for side, _ in sided) == ["l", "r"]:
            (_, one), (_, other) = sided
            compartment = one.compartment if one.compartment == other.compartment else without_side(one.compartment)
            regions = tuple(sorted(one.regions + other.regions))
            yield Area(f"{name[0].upper()}{name[1:]} (both sides)", scale, compartment, regions)


def named_areas(areas: Sequence[Area], names: Iterable[str]) -> list[bool]:
    """Which areas the names stand for. A name without a side stands for each side, and for both together."""
    spellings = [
        {column_name(form) for form in (area.name, without_side(area.name), area.name.removesuffix(" (both sides)"))}
        | {_with_side_last(area.name)}
        for area in areas
    ]
    wanted: set[str] = set()
    for name in names:
        own = {column_name(name), _with_side_last(name)}
        if not any(own & forms for forms in spellings):
            known = sorted({without_side(area.name).lower() for area in areas if area.scale != BOTH_SIDES})
            raise InputError(f"'{name}' under `regions` is not in the chosen compartments. {suggest(name, known)}")
        wanted |= own
    return [bool(wanted & forms) for forms in spellings]


def _with_side_last(name: str) -> str:
    """The same for `left hippocampus` and `Hippocampus (L)`."""
    return column_name(" ".join([without_side(name), *(side[0] for side in _SIDE.findall(name))]))
