"""Numbers and contrasts in words."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from morphograph.study.contrasts import contrasts_of
from morphograph.study.design import Design

# A verdict names so many comparisons, and counts more.
MAX_SPELT_OUT = 3
MAX_DECIMALS = 8


def figure_text(value: Any) -> str:
    """A number with three significant digits, or whole if it is larger; empty if undefined."""
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:z,.0f}" if abs(value) < 1e12 and (abs(value) >= 100 or value.is_integer()) else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def with_unit(value: float, unit: str) -> str:
    """`12 µm`, `40%`, or the bare number."""
    return figure_text(float(value)) + _after_number(unit)


def one_against_other(one: float, other: float, unit: str) -> str:
    """`65 against 126 µm`, with more digits where three would not give two of their difference."""
    texts = figure_text(float(one)), figure_text(float(other))
    if 0 < abs(one - other) < math.inf:
        decimals = _decimals(one - other, 2)
        if _decimals(max(abs(one), abs(other)), 3) < decimals <= MAX_DECIMALS:
            texts = f"{one:z,.{decimals}f}", f"{other:z,.{decimals}f}"
    return " against ".join(texts) + _after_number(unit)


def _decimals(value: float, significant: int) -> int:
    return max(significant - 1 - math.floor(math.log10(abs(value))), 0)


def _after_number(unit: str) -> str:
    return unit if unit in ("", "%", "°") else f" {unit}"


def interval(low: float, high: float, unit: str = "") -> str:
    """Of one estimate, uncorrected."""
    return f"95% interval {figure_text(float(low))} to {with_unit(high, unit)}"


def p_digits(p: float) -> str:
    """Two, or three where two would round a finding up to 0.05. Empty if undefined."""
    return "" if pd.isna(p) else f"{p:.3g}" if f"{p:.2g}" == "0.05" else f"{p:.2g}"


def p_text(p: float) -> str:
    """`p = 0.012`."""
    return f"p = {p_digits(p)}"


def in_words(items: Sequence[str]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def sentence_case(text: str) -> str:
    """With a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def lower_first(title: str) -> str:
    """A title within a sentence. A user's column, or a name such as Sholl's, stays as it is."""
    return (
        title if title.startswith(("Sholl", "Strahler")) or not title[1:2].islower() else title[:1].lower() + title[1:]
    )


class Comparison(NamedTuple):
    """A contrast: B against A or the slope on a `predictor`, or with a `modifier` how that effect differs.

    `modified` ends the words "it is higher ...", as in "for sex M than for F".
    """

    name: str
    a: str
    b: str
    predictor: str
    modifier: str = ""
    modified: str = ""

    @property
    def groups(self) -> tuple[str, str]:
        """B and A as a sentence names them. A bare number would read as a count."""
        b, a = (f"group {name}" if name.replace(".", "").isdigit() else name for name in (self.b, self.a))
        return b, a

    @property
    def effect(self) -> str:
        """Without the modifier."""
        return f"slope on {self.predictor}" if self.predictor else "difference {} minus {}".format(*self.groups)

    @property
    def modifying_column(self) -> str:
        """The modifier without its levels."""
        return self.modifier.partition(" (")[0]

    @property
    def title(self) -> str:
        """For headings and lists."""
        plain = f"slope on {self.predictor}" if self.predictor else "{} against {}".format(*self.groups)
        return f"{plain}, by {self.modifier}" if self.modifier else plain

    def says(self, quantity: str, size: str, direction: str) -> str:
        """Such as "volume is 4% smaller in b than in a"."""
        amount = f"{size} {direction}".strip()
        if self.modifier:
            return f"for {quantity}, the {self.effect} is {amount} {self.modified}"
        where = f"for each unit of {self.predictor}" if self.predictor else "in {} than in {}".format(*self.groups)
        return f"{quantity} is {amount} {where}"

    def subjects(self, row: Any, noun: str) -> str:
        """Those that a row of tests rests on."""
        return f"{row.n_a:,.0f} {noun}" if self.predictor else f"{row.n_b:,.0f} and {row.n_a:,.0f} {noun}"


def comparisons_of(design: Design) -> dict[str, Comparison]:
    """By the contrast's name, in the tables' order."""
    modifiers = _modifiers(design)
    comparisons = {}
    for contrast in contrasts_of(design) if design.blocks else ():
        words = [
            own for key, own in modifiers.items() if contrast.is_interaction and contrast.name.endswith(f"({key})")
        ]
        modified = words[0] if words else ("", "")
        comparisons[contrast.name] = Comparison(
            contrast.name, contrast.group_a, contrast.group_b, contrast.slope_on, *modified
        )
    return comparisons


def _modifiers(design: Design) -> dict[str, tuple[str, str]]:
    """For each model column of the interaction, its short and its long words."""
    if not design.interaction:
        return {}
    variable = design.interaction.take(design.tested)
    name, levels = variable.name, variable.levels
    if not levels:
        return {name: (name, f"for each unit of {name}")}
    return {
        key: (f"{name} ({level} minus {levels[0]})", f"for {name} {level} than for {levels[0]}")
        for key, level in zip(variable.columns(), levels[1:], strict=True)
    }


def among_named(rows: pd.DataFrame, alpha: float) -> str:
    """What to add to a verdict where only the tests that were named in advance, on their own, show an effect."""
    named = rows[rows["primary"] == 1]
    if not (named["p_fwe"] < alpha).any() or (named["p_study"] < alpha).any():
        return ""
    return f" Counting only what was named in advance, there is an effect ({p_text(named['p_fwe'].min())})."


def verdict(smallest: pd.Series, comparisons: dict[str, Comparison], searched: str, alpha: float) -> str:
    """`smallest` has each contrast's least p, corrected for all that was `searched`."""
    return _answer(smallest, comparisons, searched, alpha) + _no_interaction(smallest, comparisons, alpha)


def _no_interaction(smallest: pd.Series, comparisons: dict[str, Comparison], alpha: float) -> str:
    """One that was found is among the effects, and one that could not be tested has no answer."""
    tested = smallest.reindex([name for name, own in comparisons.items() if own.modifier]).dropna()
    if tested.empty or tested.min() < alpha:
        return ""
    column, least = comparisons[tested.index[0]].modifying_column, "smallest " if len(tested) > 1 else ""
    return f" No difference in the effect by {column} was shown ({least}{p_text(tested.min())})."


def _answer(smallest: pd.Series, comparisons: dict[str, Comparison], searched: str, alpha: float) -> str:
    found = [comparisons[name] for name in comparisons if smallest.get(name, 1) < alpha]
    count = smallest.count()
    over = f" in {count} comparisons" if count > 1 and len(found) <= MAX_SPELT_OUT else ""
    evidence = f"{p_text(smallest.min())}, corrected for {searched}{over}"
    if not found:
        return f"No effect was shown (smallest {evidence}). That does not show that there is none."
    if len(found) > MAX_SPELT_OUT:
        groups = Counter(group for own in found for group in (own.a, own.b) if group).most_common(1)
        most = "".join(f", {times} of them with {group}" for group, times in groups if 2 * times > len(found))
        return f"There is an effect in {len(found)} of {count} comparisons{most} (smallest {evidence})."
    least = "smallest " if len(found) > 1 else ""
    return f"An effect was found: {in_words(list(dict.fromkeys(map(_found, found))))} ({least}{evidence})."


def _found(comparison: Comparison) -> str:
    if comparison.modifier:
        return f"the {comparison.effect} depends on {comparison.modifying_column}"
    if comparison.predictor:
        return f"shape changes with {comparison.predictor}"
    return "{} differs from {}".format(*comparison.groups)
