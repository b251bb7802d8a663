"""Whether a design can answer its question. Plain Python, so that it is known before any job starts."""

import math
from collections import Counter
from collections.abc import Iterator
from operator import mul

from morphograph.errors import counted, listing
from morphograph.study.contrasts import ELSEWHERE, MIN_SUBJECTS, Contrast, block_columns, contrasts_of
from morphograph.study.design import Block, Design
from morphograph.study.variables import Variable

# Shares of a column's variance that the columns before it leave unexplained.
REDUNDANT, CONFOUNDED, NEARLY_CONFOUNDED = 1e-10, 0.005, 0.4
MIN_RESIDUAL_FREEDOM = 3


class _Span:
    """An orthonormal basis of model columns, grown one column at a time. It starts with the intercept."""

    def __init__(self, size: int) -> None:
        self.basis = [[1 / math.sqrt(size)] * size]

    def unexplained(self, column: list[float]) -> float:
        """The share of the column's variance that lies outside the span."""
        return self._residual(column)[1]

    def add(self, column: list[float]) -> bool:
        """False if the column adds nothing."""
        residual, share = self._residual(column)
        if share < REDUNDANT:
            return False
        length = math.hypot(*residual)
        self.basis.append([value / length for value in residual])
        return True

    def fitted_alone(self) -> list[int]:
        """The rows that have a leverage of 1, and so no residual."""
        leverages = (sum(value**2 for value in row) for row in zip(*self.basis, strict=True))
        return [row for row, leverage in enumerate(leverages) if leverage > 1 - 1e-8]

    def _residual(self, column: list[float]) -> tuple[list[float], float]:
        mean = sum(column) / len(column)
        residual = [value - mean for value in column]
        total = sum(map(mul, residual, residual))
        if total <= 1e-24 * mean**2:
            return residual, 0.0
        for vector in self.basis[1:]:
            along = sum(map(mul, residual, vector))
            residual = [value - along * part for value, part in zip(residual, vector, strict=True)]
        return residual, sum(map(mul, residual, residual)) / total


def size_problems(design: Design, single_cases: bool) -> Iterator[str]:
    """Too few subjects. One contrast to estimate is enough, or with `single_cases` a reference group."""
    least = MIN_SUBJECTS if single_cases else 2
    remedy = "Add subjects"
    if design.subject_column:
        remedy = f"Subjects are the values of '{design.subject_column}'; if that is wrong, set `subject`. Else add some"
    if design.predictor:
        if len({block.level for block in design.blocks}) < 2:
            yield f"predictor '{design.predictor.name}' is constant, so there is nothing to estimate. Choose another."
        elif (count := design.count_subjects()) < least:
            yield f"there is nothing to estimate from {counted(count, 'subject')}. {remedy}."
        return
    sizes = {group: design.count_subjects(group) for pair in design.pairs for group in pair}
    if single_cases:
        for group, size in sizes.items():
            if size < (least if group == design.pairs[0][0] else 1):
                yield (
                    f"group '{group}' has {counted(size, 'subject')}. The reference needs three, and any other group "
                    f"one. {remedy}, or choose other `groups`."
                )
    elif not any(min(sizes[a], sizes[b]) >= least for a, b in design.pairs):
        yield (
            "there is nothing to estimate: no two groups have more than one subject each, so a group's effect cannot "
            f"be told from a subject's. {remedy}, or take `compare` out of `analyses`."
        )


def model_problems(design: Design) -> Iterator[str]:
    """Covariates or an interaction that leave the effect no room."""
    if not design.blocks or not (design.covariates or design.interaction):
        return
    if design.interaction and len({block.modifier for block in design.blocks}) < 2:
        yield f"interaction '{design.interaction.name}' does not vary, so there is nothing to estimate. Remove it."
        return
    for covariate in design.covariates:
        if not block_columns(design, covariate):
            yield f"covariate '{covariate.name}' is constant. Remove it."
            return
    for contrast in _checked_contrasts(design):
        if problem := _contrast_problem(design, contrast):
            yield problem
            return


def _checked_contrasts(design: Design) -> list[Contrast]:
    """Those against the first group. Where they can be estimated, so can the differences between them."""
    contrasts = [contrast for contrast in contrasts_of(design, one_slope=True) if set(contrast.sides) - {ELSEWHERE}]
    return [contrast for contrast in contrasts if contrast.group_a == contrasts[0].group_a]


def _effect(design: Design) -> str:
    return f"the predictor '{design.predictor.name}'" if design.predictor else "the group"


def _contrast_problem(design: Design, contrast: Contrast) -> str | None:
    span = _Span(len(contrast.blocks))
    if span.unexplained(contrast.term) == 0 and not contrast.is_interaction:
        return None  # a group without subjects, which `size_problems` judges
    for column in contrast.factors.values():
        span.add(column)
    if design.interaction and span.unexplained(contrast.term) < (REDUNDANT if contrast.is_interaction else CONFOUNDED):
        return (
            f"there is nothing to estimate for {contrast.name}: '{design.interaction.name}' must vary within each "
            f"level of {_effect(design)}. Remove `interaction`, or choose `groups` in which it does."
        )
    if not contrast.covariates:
        return None
    if len(contrast.blocks) - len(span.basis) - len(contrast.covariates) - 1 < MIN_RESIDUAL_FREEDOM:
        return (
            f"{counted(len(contrast.covariates), 'covariate column')} and {design.count_subjects()} subjects leave "
            "too little to estimate the error from. Use fewer covariates."
        )
    return _covariate_problem(design, contrast, span)


def _covariate_problem(design: Design, contrast: Contrast, span: _Span) -> str | None:
    were_alone, free = span.fitted_alone(), span.unexplained(contrast.term)
    for name, column in contrast.covariates.items():
        if not span.add(column):
            return f"covariate '{name}' is constant, or follows from the groups or the covariates before it. Remove it."
        if span.unexplained(contrast.term) < CONFOUNDED * free:
            return (
                f"covariate '{name}' is confounded with {_effect(design)}: it determines it, so there is nothing left "
                "to estimate. Remove it, or match the groups."
            )
    if not were_alone and (alone := span.fitted_alone()):
        return _lone_subjects_problem(design, [design.blocks[contrast.blocks[row]] for row in alone])
    return None


def _lone_subjects_problem(design: Design, alone: list[Block]) -> str:
    subjects = listing(dict.fromkeys(block.subject for block in alone), 5)
    causes = [
        f"covariate '{covariate.name}' has a single subject in {'each of ' if len(lone) > 1 else ''}{listing(lone)}"
        for covariate in design.covariates
        if (lone := _lone_categories(design, covariate))
    ]
    if causes:
        return (
            f"{', and '.join(causes)}, so the error of {subjects} cannot be estimated. In the sheet, merge such "
            "categories with others, or leave those rows out."
        )
    names = listing(repr(covariate.name) for covariate in design.covariates)
    return (
        f"the covariates ({names}) set {subjects} apart from all other subjects, so the error cannot be estimated "
        "there. Merge categories, use fewer covariates, or leave those rows out."
    )


def _lone_categories(design: Design, covariate: Variable) -> list[str]:
    """The values that only one block has. Two numbers, such as 0 and 1, are categories too."""
    sizes = Counter(value for block in design.blocks for value in {covariate.values[row] for row in block.rows})
    lone = sorted(value for value, size in sizes.items() if size == 1)
    if covariate.levels:
        return [repr(value) for value in lone]
    return [f"{value:g}" for value in lone] if len(sizes) == 2 else []


def near_confounders(design: Design, contrast: Contrast) -> str:
    """A sentence that names the covariates that nearly determine the contrast's term; empty if they do not."""
    if not design.covariates or contrast.is_interaction:
        return ""
    inside = [index for index, side in enumerate(contrast.sides) if side != ELSEWHERE]
    term = [contrast.term[index] for index in inside]
    if len(set(term)) < 2:
        return ""
    together, left_by = _Span(len(inside)), {}
    for covariate in design.covariates:
        alone = _Span(len(inside))
        for column in block_columns(design, covariate).values():
            for span in (alone, together):
                span.add([column[index] for index in inside])
        left_by[covariate.name] = alone.unexplained(term)
    left = together.unexplained(term)
    if left >= NEARLY_CONFOUNDED:
        return ""
    named = [name for name, share in left_by.items() if share < NEARLY_CONFOUNDED] or list(left_by)
    return (
        f"{' with '.join(map(repr, named))} nearly determines {_effect(design)} (covariates explain {1 - left:.0%} of "
        "it), so their effects are hard to tell apart"
    )
