"""The parts of a brain that are tested whole: regions, compartments, their two sides together, and everything."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from morphograph.errors import InputError, suggest
from morphograph.study.label_names import LEFT, RIGHT, split_sides
from morphograph.study.label_table import Label

REGION, BOTH_SIDES, COMPARTMENT, WHOLE = "region", "both sides", "compartment", "whole"
EVERYTHING = "All labels"
_WORD = re.compile(r"[^\W_]+")


class Area(NamedTuple):
    """`regions` are positions in the list of regions. `compartment` is empty where it spans several.

    `other_names` are those of areas with the very same regions, such as a compartment of one structure.
    """

    name: str
    scale: str
    compartment: str
    regions: tuple[int, ...]
    other_names: tuple[str, ...] = ()


def areas_of(regions: Sequence[Label]) -> list[Area]:
    """The regions themselves come first. No two areas have one name, or the same regions."""
    single = [Area(label.name, REGION, label.compartment, (index,)) for index, label in enumerate(regions)]
    members = defaultdict(list)
    for index, label in enumerate(regions):
        members[label.compartment].append(index)
    compartments = [Area(name, COMPARTMENT, name, tuple(own)) for name, own in members.items()]
    everything = Area(EVERYTHING, WHOLE, "", tuple(range(len(regions))))
    candidates = [*_paired(compartments, COMPARTMENT), *_paired(single, BOTH_SIDES), *compartments]
    by_regions: dict[tuple[int, ...], Area] = {}
    for area in [*single, everything, *candidates]:
        first = by_regions.setdefault(area.regions, area)
        if first is not area:
            by_regions[area.regions] = first._replace(other_names=(*first.other_names, area.name))
    by_name: dict[str, Area] = {}
    for area in by_regions.values():
        name = area.name
        while name in by_name or name in ("sample", "group"):
            name = f"{name} ({area.compartment if area.scale == REGION else area.scale})"
        by_name[name] = area._replace(name=name)
    return list(by_name.values())


def _paired(areas: Sequence[Area], scale: str) -> Iterator[Area]:
    alike = defaultdict(list)
    for area, (side, structure) in zip(areas, split_sides([area.name for area in areas]), strict=True):
        if side and structure:
            alike[structure].append((side, area))
    for structure, sided in alike.items():
        if sorted(side for side, _ in sided) == [LEFT, RIGHT]:
            (_, one), (_, other) = sided
            compartment = split_sides([one.compartment])[0].structure.replace(" ", "_")
            regions = tuple(sorted(one.regions + other.regions))
            shared = " ".join(word for word in _WORD.findall(one.name) if word in _WORD.findall(other.name))
            name = shared if shared.lower() == structure else structure
            yield Area(f"{name[0].upper()}{name[1:]} ({BOTH_SIDES})", scale, compartment, regions)


def named_areas(areas: Sequence[Area], names: Sequence[str]) -> list[bool]:
    """Which areas the names stand for. A name without a side stands for each side, and for both together."""
    owners = [(index, name) for index, area in enumerate(areas) for name in (area.name, *area.other_names)]
    sided = split_sides([*(name for _, name in owners), *names])
    own, named = sided[: len(owners)], set()
    for name, wanted in zip(names, sided[len(owners) :], strict=True):
        structures = {wanted.structure, f"{wanted.structure} {BOTH_SIDES}"}
        matches = [wanted.side in ("", side) and structure in structures for side, structure in own]
        if not any(matches):
            known = sorted({structure for _, structure in own if not structure.endswith(BOTH_SIDES)})
            raise InputError(
                f"'{name}' under `regions` is not among the labels of the chosen `compartments`, which "
                f"leave out white matter by default. {suggest(name, known)}"
            )
        named |= {index for (index, _), is_match in zip(owners, matches, strict=True) if is_match}
    return [index in named for index in range(len(areas))]
