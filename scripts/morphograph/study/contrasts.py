"""What a design estimates: each contrast as one column of a linear model on the blocks' means."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import fmean, pvariance
from typing import NamedTuple

from morphograph.study.design import Design
from morphograph.study.variables import Variable

Columns = dict[str, list[float]]
SIDE_A, SIDE_B, ELSEWHERE = 0, 1, -1
# Fewer subjects on a side than this are estimated but not tested.
MIN_SUBJECTS = 3
# Where the subjects' means hold less of a predictor's variance, its one slope is in effect that within subjects.
MIN_SHARE_BETWEEN = 0.25


class Contrast(NamedTuple):
    """The coefficient of `term` in a model that also has an intercept, `factors` and `covariates`.

    `blocks` are positions in `Design.blocks`, and every list here has one entry for each of them. A block's side is
    group A, group B, or elsewhere if it only helps to estimate the covariates. A slope has no side B, and `slope_on`
    says what it is a slope on.
    """

    name: str
    group_a: str
    group_b: str
    blocks: list[int]
    sides: list[int]
    term: list[float]
    factors: Columns
    covariates: Columns
    is_interaction: bool = False
    slope_on: str = ""


def contrasts_of(design: Design, one_slope: bool = False) -> list[Contrast]:
    """Each pair of groups or the slopes, and then how each of those differs by the `interaction` column.

    With `one_slope`, a predictor is not parted into its change within subjects and its differences between them.
    """
    modifiers = block_columns(design, design.interaction) if design.interaction else {}
    covariates: Columns = {}
    for covariate in design.covariates:
        covariates |= block_columns(design, covariate)
    if design.predictor:
        slope = _slope(design, design.predictor.name, covariates)
        plain = [slope] if one_slope else _within_and_between(design, slope)
    else:
        alone = not covariates and not modifiers
        plain = [difference(design, a, b, alone)._replace(covariates=covariates) for a, b in design.pairs]
    main = [contrast._replace(factors=contrast.factors | modifiers) for contrast in plain]
    return main + [interaction for contrast in plain for interaction in _interactions(contrast, modifiers)]


def block_columns(design: Design, variable: Variable) -> Columns:
    """The variable's model columns, averaged over the samples of each block."""
    columns = variable.take(design.tested).columns()
    position = {row: index for index, row in enumerate(design.tested)}
    return {
        name: [fmean(column[position[row]] for row in block.rows) for block in design.blocks]
        for name, column in columns.items()
    }


def _slope(design: Design, name: str, covariates: Columns) -> Contrast:
    count = len(design.blocks)
    term = [block.level for block in design.blocks]
    return Contrast(name, "", "", list(range(count)), [SIDE_A] * count, term, {}, covariates, slope_on=name)


def _within_and_between(design: Design, slope: Contrast) -> list[Contrast]:
    """Two slopes in one model where the predictor varies in both ways, as age does over visits; else the one.

    How a subject changes with age and how older subjects differ are two questions, and one slope would blend them.
    """
    levels_of: dict[str, list[float]] = defaultdict(list)
    for block in design.blocks:
        levels_of[block.subject].append(block.level)
    changing = {subject for subject, levels in levels_of.items() if min(levels) < max(levels)}
    if len(changing) < MIN_SUBJECTS or _start_together(list(levels_of.values())):
        return [slope]
    mean_of = {subject: fmean(levels) for subject, levels in levels_of.items()}
    means = [mean_of[block.subject] for block in design.blocks]
    if pvariance(means) < MIN_SHARE_BETWEEN * pvariance(slope.term):
        return [slope]
    changes = [level - mean for level, mean in zip(slope.term, means, strict=True)]
    sides = [SIDE_A if block.subject in changing else ELSEWHERE for block in design.blocks]
    within, between = f"{slope.name} within subjects", f"{slope.name} between subjects"
    return [
        slope._replace(name=within, slope_on=within, term=changes, factors={between: means}, sides=sides),
        slope._replace(name=between, slope_on=between, term=means, factors={within: changes}),
    ]


def _start_together(levels_by_subject: list[list[float]]) -> bool:
    """Whether most start at one value, as with months since baseline. Their means then differ only by missed visits."""
    starts = Counter(map(min, levels_by_subject))
    return 2 * max(starts.values()) > len(levels_by_subject)


def difference(design: Design, a: str, b: str, alone: bool = True) -> Contrast:
    """B minus A. With nothing to adjust for, the other groups add nothing to it, and the two stand `alone`."""
    blocks = [index for index, block in enumerate(design.blocks) if not alone or block.level in (a, b)]
    groups = [design.blocks[index].level for index in blocks]
    sides = [{a: SIDE_A, b: SIDE_B}.get(group, ELSEWHERE) for group in groups]
    others = {f"group {other}": [float(group == other) for group in groups] for other in sorted(set(groups) - {a, b})}
    return Contrast(f"{b} - {a}", a, b, blocks, sides, [float(group == b) for group in groups], others, {})


def _interactions(plain: Contrast, modifiers: Columns) -> Iterator[Contrast]:
    """One contrast for each column of the modifier, in the model that has all products."""
    effects = {"effect": plain.term, **plain.factors}
    products = {
        f"{effect} x {modifier}": [x * m for x, m in zip(effects[effect], modifiers[modifier], strict=True)]
        for effect in effects
        for modifier in modifiers
    }
    for modifier in modifiers:
        others = dict(products)
        term = others.pop(f"effect x {modifier}")
        name = f"({plain.name}) x ({modifier})"
        yield plain._replace(name=name, term=term, factors=effects | modifiers | others, is_interaction=True)
