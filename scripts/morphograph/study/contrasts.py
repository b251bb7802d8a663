"""What a design estimates: each contrast as one column of a linear model on the blocks' means."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from morphograph.study.design import Design
from morphograph.study.variables import Variable

Columns = dict[str, list[float]]
SIDE_A, SIDE_B, ELSEWHERE = 0, 1, -1
# Fewer subjects on a side than this are estimated but not tested.
MIN_SUBJECTS = 3


class Contrast(NamedTuple):
    """The coefficient of `term` in a model that also has an intercept, `factors` and `covariates`.

    `blocks` are positions in `Design.blocks`, and every list here has one entry for each of them. A block's side is
    group A, group B, or another group that only helps to estimate the covariates. For a slope, all are on side A.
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


def contrasts_of(design: Design) -> list[Contrast]:
    """Each pair of groups or the slope, and then how each of those differs by the `interaction` column."""
    modifiers = block_columns(design, design.interaction) if design.interaction else {}
    covariates: Columns = {}
    for covariate in design.covariates:
        covariates |= block_columns(design, covariate)
    if design.predictor:
        plain = [_slope(design, design.predictor.name, covariates)]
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
    return Contrast(name, "", "", list(range(count)), [SIDE_A] * count, term, {}, covariates)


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
