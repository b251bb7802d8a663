"""A column of the sheet as a variable of the design: numbers or categories, with the usual slips refused."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from unicodedata import normalize

from morphograph.errors import InputError, listing
from morphograph.io.numbers import doubtful, without_thousands
from morphograph.io.sheets import is_missing, number

# With at most this many different whole numbers, a column may be codes as well as a quantity.
FEW_CODES = 8
SYNONYMS = (
    {"m", "male", "man", "men"},
    {"f", "female", "woman", "women"},
    {"y", "yes"},
    {"n", "no"},
    {"l", "left"},
    {"r", "right"},
    {"wt", "wildtype", "wild type", "wild-type"},
    {"ko", "knockout", "knock-out"},
    {"ctl", "ctrl", "control", "controls"},
)


class MissingCodes(NamedTuple):
    """Numbers that people write for a value that is not known, and what to do instead."""

    codes: frozenset[int]
    remedy: str


# A measurement may well be 99 in one outlying sample, so fewer numbers are suspect in features.
IN_FEATURES = MissingCodes(frozenset({-99999, -9999, -999, -888, -99, 999, 9999, 99999}), "leave the cell empty")
IN_VARIABLES = MissingCodes(IN_FEATURES.codes | {-88, -9, -1, 99, 888}, "leave the row out")


@dataclass(frozen=True)
class Variable:
    """One value for each sample: a float, or one of `levels`. None is missing."""

    name: str
    values: tuple[Any, ...]
    levels: tuple[str, ...] = ()

    def take(self, rows: Iterable[int]) -> "Variable":
        """The variable of these samples, without the levels that none of them has."""
        values = tuple(self.values[row] for row in rows)
        present = set(values)
        return replace(self, values=values, levels=tuple(level for level in self.levels if level in present))

    def columns(self) -> dict[str, list[float]]:
        """For a linear model: the numbers themselves, or an indicator of each level but the first."""
        if not self.levels:
            return {self.name: list(self.values)}
        first, *others = self.levels
        return {f"{self.name}: {level} - {first}": [float(value == level) for value in self.values] for level in others}


def read_variable(role: str, name: str, cells: Mapping[str, str], as_categories: bool) -> Variable:
    """`cells` maps samples to their text, and `role` is what messages call the column."""
    plain = without_thousands(cells)
    if as_categories or all(number(cell) is None for cell in plain.values()):
        return _categories(role, name, cells)
    return Variable(name, tuple(read_numbers(f"{role} '{name}'", plain, IN_VARIABLES)))


def read_numbers(title: str, cells: Mapping[str, str], suspects: MissingCodes) -> list[float | None]:
    """A column of numbers without thousands marks, with None for missing ones. `title` is what messages call it."""
    values = {sample: number(cell) for sample, cell in cells.items()}
    for sample, value in values.items():
        if value is None and not is_missing(cells[sample]):
            raise InputError(f"{title} mixes numbers with text ('{cells[sample]}' for {sample}). Use one or the other.")
    present = {sample: value for sample, value in values.items() if value is not None}
    _check_decimal_marks(title, [cells[sample] for sample in present])
    check_missing_codes(title, present, suspects)
    return list(values.values())


def _check_decimal_marks(title: str, cells: list[str]) -> None:
    with_comma = [cell for cell in cells if "," in cell]
    if (example := doubtful(cells, ",")) and len(with_comma) < len(cells):
        raise InputError(f"{title} holds {example}: thousands or decimals? Write it without a comma.")
    if with_comma and any("." in cell for cell in cells):
        raise InputError(f"{title} has both commas and points. Use one decimal mark, and none for thousands.")


def check_missing_codes(title: str, values: Mapping[str, float], suspects: MissingCodes) -> None:
    """A usual code for a missing value is one where it lies farther from all other values than they spread."""
    distinct = set(values.values())
    others = distinct - suspects.codes
    if len(others) < 2:
        return
    low, high = min(others), max(others)
    for code in sorted(distinct - others):
        if max(low - code, code - high) > high - low and not (code == -1 and high <= 1):  # -1, 0, 1 is a scale
            samples = [sample for sample, value in values.items() if value == code]
            raise InputError(
                f"{title} holds {code:g} for {listing(samples, 5)}, which looks like a code for a missing value "
                f"(the others run from {low:g} to {high:g}). Put in the true value, or {suspects.remedy}."
            )


def _categories(role: str, name: str, cells: Mapping[str, str]) -> Variable:
    """Letter case makes no difference; a level is spelled as it is first in alphabetical order."""
    spelling: dict[str, str] = {}
    for cell in sorted(set(cells.values())):
        if not is_missing(cell):
            spelling.setdefault(_folded(cell), cell)
    for problem in synonym_problems(f"{role} '{name}'", spelling.values()):
        raise InputError(problem)
    levels = sorted(spelling.values(), key=lambda level: (number(level) or 0, _folded(level)))
    return Variable(name, tuple(spelling.get(_folded(cell)) for cell in cells.values()), tuple(levels))


def _folded(text: str) -> str:
    return normalize("NFKC", text).casefold().rstrip(".")


def spelling_problems(title: str, cells: Iterable[str]) -> Iterator[str]:
    """Names that differ only in case or form, and may or may not be meant as one."""
    spellings: dict[str, list[str]] = {}
    for cell in sorted(set(cells)):
        spellings.setdefault(_folded(cell), []).append(cell)
    for names in spellings.values():
        if len(names) > 1:
            yield (
                f"{title} holds {listing(map(repr, names))}, which differ only in case or form. "
                "Spell them alike, or tell them apart."
            )


def synonym_problems(title: str, cells: Iterable[str]) -> Iterator[str]:
    """Two words for one category, such as M and Male."""
    names = {_folded(cell): cell for cell in sorted(set(cells))}
    for words in SYNONYMS:
        if len(found := [name for folded, name in names.items() if folded in words]) > 1:
            yield f"{title} holds {' beside '.join(map(repr, found))}, which would count as two. Spell them alike."


def looks_like_codes(variable: Variable) -> bool:
    """Whether a few whole numbers recur. Two values are no such case, since both readings give one model."""
    values = [value for value in variable.values if value is not None]
    distinct = set(values)
    if variable.levels or not 2 < len(distinct) <= min(FEW_CODES, len(values) / 2):
        return False
    return all(value.is_integer() for value in distinct)
