"""From the columns of a sheet to its Design, with every mistake in them listed."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from morphograph.config.settings import Study
from morphograph.errors import InputError, ProblemsError, listing, suggest
from morphograph.io.sheets import Row, Sheet, column_name, is_missing, number
from morphograph.study.contrasts import MIN_SUBJECTS
from morphograph.study.design import Design
from morphograph.study.flags import NEURITE_TYPES, QUANTITIES
from morphograph.study.metadata import same_value
from morphograph.study.variables import (
    FEW_CODES,
    Variable,
    looks_like_codes,
    read_variable,
    spelling_problems,
    synonym_problems,
)

NO_SUBJECT = "none"
SUBJECT_NAMES = re.compile(r"(subject|animal|mouse|rat|donor|patient|participant)([_.-]*(id|no|nr|number|#)\.?)?")
# More different numbers than this in `group` are a quantity, however many samples share each.
MAX_NUMBERED_GROUPS = 20
_COPY_FROM_QC = (
    "It is a column of qc.tsv (in Python, of `quality`), which the design does not read. Copy it and `sample` from "
    "there into a `metadata` table, or merge them into the sheet. docs/checks.md has the steps."
)


def missing_columns(sheet: Sheet, study: Study) -> Iterator[str]:
    """The columns that the settings name and the sheet lacks."""
    wanted = [("predictor", study.predictor), ("interaction", study.interaction)]
    wanted += [("covariates", name) for name in study.covariates]
    wanted += [("categorical", name) for name in study.categorical or ()]
    if study.subject != NO_SUBJECT:
        wanted.append(("subject", study.subject))
    if study.group != Study.group or study.groups:
        wanted.append(("group", study.group))
    for key, name in wanted:
        if name and name not in sheet.columns:
            yield missing_column(sheet, name, key)


def missing_column(sheet: Sheet, name: str, key: str) -> str:
    """The problem that the setting `key` names a column that the sheet lacks."""
    remedy = _COPY_FROM_QC if name in (*QUANTITIES, NEURITE_TYPES) else suggest(name, sheet.columns)
    return f"has no column '{name}', which `{key}` needs. {remedy}"


def read_design(sheet: Sheet, study: Study) -> Design:
    """The design of a sheet that has all the columns named. Raises ProblemsError."""
    rows = sorted(sheet.rows, key=lambda row: row["sample"])
    groups = tuple(row.get(study.group or "", "") for row in rows)
    problems, subject = [*_role_problems(study)], None
    try:
        subject = subject_column(sheet, study)
    except InputError as error:
        problems.append(str(error))
    subjects = tuple(row.get(subject or "") or row["sample"] for row in rows)
    problems += _group_problems(groups, subjects, study)
    design = Design(
        samples=tuple(row["sample"] for row in rows),
        groups=groups,
        subjects=subjects,
        compared=study.groups or (),
        subject_column=subject,
        subject_guessed=subject is not None and study.subject is None,
    )
    reader = _VariableReader(rows, study, problems)
    design = replace(design, predictor=reader.predictor())
    labelled = design.tested
    design = replace(design, interaction=reader.interaction(labelled), covariates=reader.covariates(labelled))
    if subject:
        problems += _subject_problems([rows[row] for row in labelled], subject, design.subject_guessed)
    if problems:
        raise ProblemsError(problems)
    return design


def subject_column(sheet: Sheet, study: Study) -> str | None:
    """The column that `subject` names, or else the one with a usual name for it; None if rows are independent."""
    if study.subject:
        return None if study.subject == NO_SUBJECT else study.subject
    taken = (study.group, study.predictor, study.interaction)
    usual = [name for name in sheet.columns if SUBJECT_NAMES.fullmatch(name) and name not in taken]
    usual = [name for name in usual if any(row[name] for row in sheet.rows)]
    if not usual:
        return None
    combinations = len({tuple(row[name] for name in usual) for row in sheet.rows})
    if any(len({row[name] for row in sheet.rows}) != combinations for name in usual):
        raise InputError(
            f"the columns {listing(usual)} could each name the subject, and they disagree. Set `subject` to the right "
            "one, or to `none` if all rows are independent."
        )
    return usual[0]


def _subject_problems(rows: list[Row], column: str, guessed: bool) -> Iterator[str]:
    yield from spelling_problems(f"'{column}'", (row[column] for row in rows))
    if empty := [row["sample"] for row in rows if not row[column]]:
        opt_out = ", or set `subject: none` if all rows are independent" if guessed else ""
        yield f"'{column}' is empty for {listing(empty)}. Fill it in, so that a subject's rows stay together{opt_out}."


def _role_problems(study: Study) -> Iterator[str]:
    effect = study.predictor or study.group
    role = "predictor" if study.predictor else "group"
    if effect in study.covariates or (effect and effect == study.interaction):
        yield f"'{effect}' is the {role}, so there is nothing to estimate once it is adjusted for. Name it only once."


def _group_problems(groups: tuple[str, ...], subjects: tuple[str, ...], study: Study) -> Iterator[str]:
    title = f"'{study.group}'"
    yield from spelling_problems(title, groups)
    yield from synonym_problems(title, groups)
    sizes = Counter(group for group, _ in set(zip(groups, subjects, strict=True)) if not is_missing(group))
    if study.groups or study.predictor or study.group in (study.categorical or ()) or len(sizes) <= FEW_CODES:
        return
    values = [number(group) for group in sizes]
    mostly_alone = median(sizes.values()) < MIN_SUBJECTS
    if all(value is not None for value in values):
        fractional = not all(value.is_integer() for value in values if value is not None)
        if fractional or mostly_alone or len(sizes) > MAX_NUMBERED_GROUPS:
            yield (
                f"{title} holds {len(sizes):,} different numbers, so it looks continuous. For a slope, write "
                f"`predictor: {study.group}` in place of `group`. If they are codes of groups, add "
                f"`categorical: [{study.group}]`."
            )
    elif len(sizes) > MAX_NUMBERED_GROUPS and median(sizes.values()) == 1:
        yield (
            f"{title} has {len(sizes):,} different values, most of them in one subject, so it holds no groups. Name "
            "another column, or give it as plain numbers and make it the `predictor`."
        )


class _VariableReader:
    """Reads the predictor, the interaction and the covariates, and notes what is wrong with them in `problems`."""

    def __init__(self, rows: list[Row], study: Study, problems: list[str]) -> None:
        self.rows, self.study, self.problems = rows, study, problems

    def predictor(self) -> Variable | None:
        if not self.study.predictor:
            return None
        predictor = self._read("predictor", self.study.predictor)
        if predictor and predictor.levels:
            self.problems.append(
                f"predictor '{predictor.name}' holds categories ({listing(predictor.levels, 3)}), and a slope needs "
                f"numbers. To compare them, write `group: {predictor.name}`."
            )
        return predictor

    def interaction(self, labelled: tuple[int, ...]) -> Variable | None:
        name = self.study.interaction
        if not name:
            return None
        has_two_values = len({self.rows[row][name] for row in labelled}) == 2
        variable = self._complete("interaction", name, labelled, as_categories=has_two_values)
        if variable and name == self.study.group and self.study.groups:
            return replace(variable, levels=self.study.groups)
        listed = {column_name(heading): values for heading, values in (self.study.where or {}).items()}.get(name)
        if variable and variable.levels and listed:
            in_order = [level for value in listed for level in variable.levels if same_value(value, level)]
            return replace(variable, levels=tuple(dict.fromkeys([*in_order, *variable.levels])))
        return variable

    def covariates(self, labelled: tuple[int, ...]) -> tuple[Variable, ...]:
        # The interaction's column is in the model already.
        names = [name for name in self.study.covariates if name != self.study.interaction]
        found = [variable for name in names if (variable := self._complete("covariate", name, labelled))]
        for variable in found:
            if self.study.categorical is None and looks_like_codes(used := variable.take(labelled)):
                codes = listing(f"{value:g}" for value in sorted(set(used.values) - {None}))
                self.problems.append(
                    f"covariate '{variable.name}' holds only {codes}. If those are codes, add `categorical: "
                    f"[{variable.name}]`; if they are amounts, add `categorical: []`."
                )
        return tuple(found)

    def _complete(
        self, role: str, name: str, labelled: tuple[int, ...], as_categories: bool = False
    ) -> Variable | None:
        """A variable that every labelled sample must have."""
        variable = self._read(role, name, as_categories)
        if variable and (missing := [self.rows[row]["sample"] for row in labelled if variable.values[row] is None]):
            self.problems.append(
                f"{role} '{name}' is missing for {listing(missing)}. Fill it in, or leave those rows out."
            )
        return variable

    def _read(self, role: str, name: str, as_categories: bool = False) -> Variable | None:
        cells = {row["sample"]: row[name] for row in self.rows}
        try:
            return read_variable(role, name, cells, as_categories or name in (self.study.categorical or ()))
        except InputError as error:
            self.problems.append(str(error))
            return None
