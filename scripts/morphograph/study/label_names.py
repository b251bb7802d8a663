"""What the name of a brain region says about its side and its compartment."""

import re
from collections.abc import Sequence
from typing import NamedTuple

LEFT, RIGHT = "left", "right"
_SIDE_WORDS = {"left": LEFT, "lh": LEFT, "right": RIGHT, "rh": RIGHT}
_SIDE_LETTERS = {"l": LEFT, "r": RIGHT}
_WORD = re.compile(r"(?:Left|Right)(?=[A-Z])|[^\W_]+")
_CORTEX = "cortex"
# Patterns for the words of a name. The first match counts, so cerebellar white matter is white matter.
_COMPARTMENTS = (
    (r"^ctx\b", _CORTEX),
    (r"white ?matter|\bwm\b|callosum|^cc\b|\bcapsule|fornix|peduncle|\btracts?\b", "white_matter"),
    (r"ventricle|\bvent\b|choroid", "ventricles"),
    (r"\bcsf\b|cerebrospinal", "csf"),
    (r"cerebel|\bverm(is|al)", "cerebellum"),
    (r"brain ?stem|midbrain|\bpons\b|\bmedulla\b", "brainstem"),
    (r"thal(am|\b)|caudate|putamen|pallid|\bhippocamp|amygdal|accumbens|striatum", "subcortical"),
    (r"ventral ?(dc|diencephalon)|basal forebrain", "subcortical"),
    (
        r"cortex|gyrus|sulcus|frontal|parietal|temporal|occipital|cingul|insula|central|cuneus|calcarine|lingual"
        r"|fusiform|marginal|angular|rhinal|parahippocamp|\bpars\b|\dnetworks",
        _CORTEX,
    ),
)


class Sided(NamedTuple):
    """A side, or "" for none, and the words of the name without it."""

    side: str
    structure: str


def side_of_cell(cell: str) -> str:
    """The side that a cell of a hemisphere column gives; "" for anything else, such as n/a."""
    return (_SIDE_WORDS | _SIDE_LETTERS).get(next(iter(_words(cell)), ""), "")


def side_in(name: str) -> str:
    """The side that a name spells out, as left_cortex does; "" if there is none."""
    return _split(name, _SIDE_WORDS).side


def split_sides(names: Sequence[str]) -> list[Sided]:
    """Each name's side. A lone L or R is a side only if the other is in use too: "Field L" is a region."""
    by_letter = [_split(name, _SIDE_LETTERS) for name in names]
    found = set(by_letter)
    has_pair = any(Sided(RIGHT, structure) in found for side, structure in found if side == LEFT)
    by_word = [_split(name, _SIDE_WORDS) for name in names]
    return [word if word.side or not has_pair else letter for word, letter in zip(by_word, by_letter, strict=True)]


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _split(name: str, sides: dict[str, str]) -> Sided:
    """A name with both sides, as in "Left and right thalamus", has none."""
    words = _words(name)
    named = {sides[word] for word in words if word in sides}
    if len(named) != 1:
        return Sided("", " ".join(words))
    return Sided(named.pop(), " ".join(word for word in words if word not in sides))


def compartment_of(region: Sided) -> str:
    """For tables that give none: the compartment that the region's name shows, or else `other`."""
    found = next((name for pattern, name in _COMPARTMENTS if re.search(pattern, region.structure)), "other")
    return f"{region.side}_{found}" if found == _CORTEX and region.side else found
