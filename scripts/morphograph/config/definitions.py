"""What each feature means: its family, its unit, and the words for it. `resources/features.tsv` holds the entries.

An entry's name may have the slots {n}, {axis} and {statistic}, as in `length_{statistic}` for `length_p10`.
If its title has the slot {neurite}, it also stands for the feature of one neurite type, such as `axon_length_p10`.
Its comparison gives the words for less and for more at once: `shorter/longer branches`.
"""

import csv
import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from morphograph.config.catalogue import FEATURE_SETS
from morphograph.config.units import MICROMETRES, unit_named
from morphograph.errors import suggest
from morphograph.io.files import RESOURCES

OTHER = "other"
FAMILIES = {
    "size": "How much length there is, and how far it extends",
    "topology": "How many branches and nodes there are, and how they connect",
    "segments": "How long the single branches are",
    "curvature": "How the branches bend and wind",
    "direction": "How the branches' directions agree with each other",
    "angles": "The angles at which branches meet",
    "density": "How fully the branches fill their space",
    "sholl": "How many branches cross spheres about the root",
    "shape": "The proportions of the whole, and of its neurites to each other",
    "calibre": "All that rests on radii or on a mask's thickness, including surface, volume and the soma's size",
    "pose": "Where the branches lie and point along the file's own axes",
    OTHER: "Columns of your own table that morphograph does not know",
}


class Unit(NamedTuple):
    """`text` may name the unit of {length}, and that of a {hull}: an area in 2D and a volume in 3D."""

    text: str = ""
    lengths: int = 0
    hulls: int = 0

    def power(self, dim: int) -> int:
        """The power of length: a graph k times as large has k to this power times the value."""
        return self.lengths + self.hulls * dim


UNITS = {
    "none": Unit(),
    "count": Unit(),
    "share": Unit(),
    "degrees": Unit("°"),
    "length": Unit("{length}", lengths=1),
    "area": Unit("{length}²", lengths=2),
    "volume": Unit("{length}³", lengths=3),
    "hull": Unit("{hull}", hulls=1),
    "per area": Unit("{length}⁻²", lengths=-2),
    "radians per length": Unit("rad/{length}", lengths=-1),
    "length per hull": Unit("{length}/{hull}", lengths=1, hulls=-1),
    "per million hull": Unit("per 10⁶ {hull}", hulls=-1),
    "length per million hull": Unit("{length} per 10⁶ {hull}", lengths=1, hulls=-1),
}


class Definition(NamedTuple):
    """`unit` is a key of UNITS, and `title` suits an axis. `lower` and `higher` complete "B have ... than A"."""

    family: str
    unit: str
    title: str
    definition: str
    lower: str
    higher: str


class Entry(NamedTuple):
    """A row of the resource."""

    feature: str
    family: str
    unit: str
    title: str
    comparison: str
    definition: str


class _Neurite(NamedTuple):
    adjective: str
    noun: str


_NEURITES = {
    "axon": _Neurite("axonal", "the axon"),
    "dendrite": _Neurite("dendritic", "the dendrites"),
    "basal": _Neurite("basal", "the basal dendrites"),
    "apical": _Neurite("apical", "the apical dendrite"),
}
_SLOTS = {"n": r"(?P<n>\d+)", "axis": "(?P<axis>[xyz])", "statistic": r"(?P<statistic>mean|p\d+)"}
_STATISTICS = {"mean": "mean", "p0": "minimum", "p50": "median", "p100": "maximum"}
# These speak for the typical branch, so a comparison need not name them.
_TYPICAL = ("mean", "p50")
_LESS_OR_MORE = re.compile(r"(\w+)/(\w+)")
# In a table from another tool, these most likely mean something else: `diameter` is then a thickness.
_EVERYDAY_WORDS = ("n", "m", "diameter", "width", "height", "depth")
_BRITISH = {"caliber": "calibre", "neighbor": "neighbour"}
_SYMBOLS = {MICROMETRES: "µm", "angstrom": "Å"}
_EXPONENTS = {2: "²", 3: "³"}


@cache
def entries() -> tuple[Entry, ...]:
    """The rows of the resource, in its order."""
    with (RESOURCES / "features.tsv").open(encoding="utf-8", newline="") as file:
        return tuple(Entry(**row) for row in csv.DictReader(file, delimiter="\t"))


@cache
def describe(feature: str, feature_set: str | None = None) -> Definition:
    """The definition of a column. One that is not known is of the family `other`, and keeps its name as its title.

    A `feature_set` that is not in the catalogue is a user's own table, where `diameter` and the like are not ours.
    """
    is_foreign = feature_set is not None and feature_set not in FEATURE_SETS and feature in _EVERYDAY_WORDS
    if not is_foreign:
        for entry, pattern in _patterns():
            if match := pattern.fullmatch(feature):
                return _filled(entry, match.groupdict())
    return Definition(OTHER, "none", feature, "A column of your own table", f"lower {feature}", f"higher {feature}")


def family_of(feature: str, feature_set: str | None = None) -> str:
    """The key in FAMILIES of a column."""
    return describe(feature, feature_set).family


def unit_text(feature: str, length_unit: str | None, dim: int | None, feature_set: str | None = None) -> str:
    """Such as `µm²`, and empty for a pure number. `length_unit` is None if unknown, and `dim` if samples differ."""
    named = unit_named(length_unit) or length_unit or "units"
    length = _SYMBOLS.get(named, named)
    hull = length + (_EXPONENTS[dim] if dim else "ᵈ")
    return UNITS[describe(feature, feature_set).unit].text.format(length=length, hull=hull)


def chosen(features: Iterable[str], names_or_families: Iterable[str], feature_set: str | None = None) -> list[str]:
    """Those of the features that are named, or whose family is, in their own order. Other names choose nothing."""
    wanted = set(map(_folded, names_or_families))
    return [feature for feature in features if wanted & {_folded(feature), family_of(feature, feature_set)}]


def unknown_names(names_or_families: Iterable[str], columns: Iterable[str] = ()) -> list[str]:
    """A sentence for each name that is neither a family, nor a feature, nor one of a user's own `columns`."""
    known = [*FAMILIES, *columns]
    spellings = set(map(_folded, known))
    examples = [entry.feature.format(n=1, axis="x", statistic="p50") for entry in entries()]
    problems = []
    for name in names_or_families:
        if _folded(name) not in spellings and family_of(_folded(name)) == OTHER:
            # Where nothing is near, only the families are few enough to list.
            near = get_close_matches(name.lower(), [*known, *examples])
            problems.append(f"'{name}' is neither a feature nor a family. {suggest(name, near or FAMILIES)}")
    return problems


def _folded(name: str) -> str:
    words = re.split(r"[\s_-]+", name.strip().casefold())
    return "_".join(_BRITISH.get(word, word) for word in words)


@cache
def _patterns() -> list[tuple[Entry, re.Pattern[str]]]:
    any_neurite = f"(?:(?P<neurite>{'|'.join(_NEURITES)})_)?"
    return [
        (entry, re.compile((any_neurite if "{neurite}" in entry.title else "") + entry.feature.format(**_SLOTS)))
        for entry in entries()
    ]


def _filled(entry: Entry, slots: dict[str, str]) -> Definition:
    """The entry's words for one feature, whose name gave the slots."""
    neurite = _NEURITES.get(slots.get("neurite", ""))
    words = slots | {"neurite": neurite.adjective if neurite else ""}
    title, comparison, definition = (
        " ".join(text.format(**words).split()) for text in (entry.title, entry.comparison, entry.definition)
    )
    if code := slots.get("statistic"):
        statistic = _STATISTICS.get(code, f"{code.removeprefix('p')}th percentile")
        title += f" ({statistic})"
        definition += f": the {statistic}"
        if code not in _TYPICAL:
            comparison += f" ({statistic})"
    if neurite:
        definition += f". Of {neurite.noun} alone"
    lower, higher = _LESS_OR_MORE.sub(r"\1", comparison), _LESS_OR_MORE.sub(r"\2", comparison)
    return Definition(entry.family, entry.unit, title[0].upper() + title[1:], definition, lower, higher)
