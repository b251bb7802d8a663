"""From a table and a sheet in a Python call to what every analysis takes: numbers, and their design."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from io import StringIO
from typing import Any, cast

import numpy as np
import pandas as pd

from morphograph.config.definitions import OTHER, family_of
from morphograph.config.settings import Features, Study
from morphograph.errors import InputError, ProblemsError, counted, listing, log
from morphograph.interface.notes import notes_of
from morphograph.interface.sheets import sheet_of, with_sample_column
from morphograph.io.arguments import wrong_type
from morphograph.io.sheets import Sheet, column_name
from morphograph.io.tables import read_table, table_text
from morphograph.stats.copies import row_checksums
from morphograph.stats.outliers import with_outlying_graphs
from morphograph.study.columns import SUBJECT_NAMES, subject_column
from morphograph.study.design import Design
from morphograph.study.estimability import model_problems, size_problems
from morphograph.study.exclusions import Record
from morphograph.study.feature_choice import choice_problems, not_excluded
from morphograph.study.feature_table import DESCRIPTIVE, RESERVED, TABLE_SET, design_columns
from morphograph.study.flags import with_flags
from morphograph.study.metadata import match_ids
from morphograph.study.quality import PlannedStudy, quality_rows
from morphograph.study.samples import choose_samples
from morphograph.study.variables import IN_FEATURES, check_missing_codes

# What pandas calls an index that has become a column. Row numbers often give the groups away.
_ROW_NUMBERS = ("index", "level_0", "unnamed:_0")
# Another tool's table may share a few names with ours, but not this many.
_PLAINLY_OURS = 10


@dataclass(frozen=True)
class Analysed:
    """`numbers` has the samples of `design` as its rows, in order. `planned` has the rows of the sheet behind them."""

    numbers: pd.DataFrame
    design: Design
    feature_set: str | None
    records: list[Record]
    planned: PlannedStudy

    def flagged_records(self) -> list[Record]:
        """With what sets each sample apart from the cohort or from its group."""
        return with_flags(with_outlying_graphs(self.records, self.planned.design), self.design)

    def quality_table(self) -> pd.DataFrame:
        """As the workflow would read it from qc.tsv."""
        rows = quality_rows(self.flagged_records(), self.planned, self.design)
        return read_table(cast(Any, StringIO(table_text(pd.DataFrame(rows)))))

    @property
    def has_forgotten_files(self) -> bool:
        """Whether the features are plainly morphograph's own, though nothing is known of how samples were read."""
        n_ours = sum(family_of(name, TABLE_SET) != OTHER for name in self.numbers)
        return n_ours >= _PLAINLY_OURS and not self.records[0].facts

    def check_estimable(self) -> None:
        """Stop unless the design has something to estimate."""
        if not self.design.has_contrast:
            raise InputError(
                "there is nothing to estimate: give a `sheet` whose `group` column has two groups or more, or name "
                "another column as the `group` or the `predictor`."
            )
        if problems := [*size_problems(self.design, single_cases=False)] or [*model_problems(self.design)]:
            raise ProblemsError(problems)


def analysed(table: Any, sheet: Any, study: Study, choice: Features) -> Analysed:
    """The table's features and their design, after the checks that the workflow makes of a sheet."""
    check_order(table, sheet)
    table = checked_table(table)
    notes, given = notes_of(table), None if sheet is None else sheet_of(sheet)
    features = _feature_columns(table, study, choice, given.columns if given else ())
    variables = table.drop(columns=features)
    own = sheet_of(variables, "table")
    names = _sample_names(own)
    numbers = _finite_numbers(table[features], names)
    records = _records(numbers, notes.records)
    if isinstance(frame := variables if sheet is None else sheet, pd.DataFrame):
        study = _with_categories(study, frame)
    rows, records = _by_object(given or own, records, study)
    planned = _planned(_rows_for(records, rows), study)
    records = _with_numbers([record for record in records if record.source in planned.rows], numbers)
    design = planned.design.of_measured(
        {record.sample: record.source for record in records}, {record.sample: record.checksum for record in records}
    )
    _note_untested(design, copies_were_named=bool(notes.records))
    numbers = _chosen(numbers.loc[list(design.samples)], choice, notes.feature_set)
    return Analysed(numbers, design, notes.feature_set, records, planned)


def check_order(table: Any, sheet: Any) -> None:
    """Stop if what `measure_all` returned is given as the sheet, and something with fewer numbers as the table."""

    def is_measured(frame: Any) -> bool:
        return isinstance(frame, pd.DataFrame) and bool(notes_of(frame).records)

    def count_numbers(frame: Any) -> int:
        return len(frame.select_dtypes("number").columns) if isinstance(frame, pd.DataFrame) else 0

    if is_measured(sheet) and count_numbers(table) < count_numbers(sheet) and not is_measured(table):
        raise InputError("`table` and `sheet` seem to be swapped. The features come first, and the sheet second.")


def checked_table(table: Any) -> pd.DataFrame:
    """A DataFrame with a `sample` column."""
    if not isinstance(table, pd.DataFrame):
        raise wrong_type("table", "a pandas DataFrame", table, "Make one with measure_all, or read one with pandas.")
    return with_sample_column(table, "table")


def _feature_columns(table: pd.DataFrame, study: Study, choice: Features, in_sheet: Iterable[str]) -> list[Any]:
    """The columns of numbers, but not those that describe a sample by their role, their name or being in the sheet."""
    taken = design_columns(study) | {"sample", "group"}
    numeric = {heading: column_name(str(heading)) for heading in table.select_dtypes("number")}
    free = {
        heading: name for heading, name in numeric.items() if name not in taken and not SUBJECT_NAMES.fullmatch(name)
    }
    is_its_own_sheet = set(free.values()) <= set(in_sheet)
    describing = {*RESERVED, *DESCRIPTIVE, *_ROW_NUMBERS, *(() if is_its_own_sheet else in_sheet)}
    describing -= set(map(column_name, choice.primary))
    features = [heading for heading, name in free.items() if name not in describing]
    if others := [str(heading) for heading, name in free.items() if name in describing]:
        log.warning(
            "Columns that describe the samples are not analysed as features: %s. To analyse one, rename it, or name "
            "it as a `primary` feature.",
            listing(others),
        )
    if not features:
        raise InputError("`table` has no column of numbers to analyse. The features come first, and the sheet second.")
    return features


def _sample_names(table: Sheet) -> list[str]:
    names = pd.Series([row["sample"] for row in table.rows])
    if names.duplicated().any():
        repeated = listing(names[names.duplicated()].unique())
        raise InputError(f"`table` has several rows for {repeated}. Give each row its own name.")
    return names.tolist()


def _finite_numbers(features: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    values = features.to_numpy(float, na_value=np.nan)
    if len(values) != len(names):
        raise InputError("`table` has rows whose `sample` is empty, or starts with #. Give each row its own name.")
    return pd.DataFrame(np.where(np.isfinite(values), values, np.nan), names, [str(name) for name in features])


def _records(numbers: pd.DataFrame, noted: list[Record]) -> list[Record]:
    """Those of the files, if the table remembers them all. Otherwise only its numbers can show that rows are copies."""
    by_name = {record.sample: record for record in noted if not record.reason}
    if by_name.keys() >= set(numbers.index):
        return [by_name[name] for name in numbers.index]
    checksums = row_checksums(numbers.to_numpy())
    return [Record(name, name, {}, checksum) for name, checksum in zip(numbers.index, checksums, strict=True)]


def _with_numbers(records: list[Record], numbers: pd.DataFrame) -> list[Record]:
    """Without the rows of another tool's table that are empty."""
    empty = set(numbers.index[numbers.isna().all(axis=1)])
    lacking = {record.sample for record in records if record.sample in empty and not record.facts}
    if len(lacking) == len(records):
        raise InputError("`table` holds no number for these samples. Check how it was made.")
    if lacking:
        log.warning("Left out, as they have no number in the table: %s.", listing(sorted(lacking)))
    return [record for record in records if record.sample not in lacking]


def _by_object(sheet: Sheet, records: list[Record], study: Study) -> tuple[Sheet, list[Record]]:
    """For a sheet with a row for each object of an image. Unless it names a subject, the image stays that."""
    image_of = {record.sample: record.source for record in records if record.sample != record.source}
    if not any(row["sample"] in image_of for row in sheet.rows):
        return sheet, records
    if not study.subject and not subject_column(sheet, study):
        rows = [row | {"subject": image_of.get(row["sample"], "")} for row in sheet.rows]
        sheet = Sheet(sheet.columns | {"subject": "subject"}, rows, sheet.lines)
    return sheet, [record._replace(source=record.sample) for record in records]


def _rows_for(records: list[Record], sheet: Sheet) -> Sheet:
    """The sheet's rows that the table has, under the table's names for them."""
    names = list(dict.fromkeys(record.source for record in records))
    name_of = match_ids((row["sample"] for row in sheet.rows), names)
    if lacking := sorted(set(names) - set(name_of.values())):
        if not name_of:
            raise InputError(
                f"`sheet` has none of the table's samples ({listing(lacking, 3)}), but "
                f"{listing((row['sample'] for row in sheet.rows), 3)}. Spell them alike, or give the sheet to "
                "measure_all in place of the files."
            )
        log.warning(
            "`sheet` has no row for %s of the table, which the analysis leaves out: %s.",
            counted(len(lacking), "sample"),
            listing(lacking),
        )
    kept = [index for index, row in enumerate(sheet.rows) if row["sample"] in name_of]
    rows = [sheet.rows[index] | {"sample": name_of[sheet.rows[index]["sample"]]} for index in kept]
    return Sheet(sheet.columns, rows, [sheet.lines[index] for index in kept])


def _planned(sheet: Sheet, study: Study) -> PlannedStudy:
    samples = choose_samples(sheet, study)
    if samples.problems or samples.design is None:
        raise ProblemsError(
            [problem.replace("has no column", "the sheet has no column") for problem in samples.problems]
        )
    for notice in samples.unmatched:  # what `where` and `groups` leave out, the call asked for
        log.warning(notice)
    return PlannedStudy(samples.design, {row["sample"]: row for row in samples.sheet.rows}, [])


def _with_categories(study: Study, frame: pd.DataFrame) -> Study:
    """A column of pandas' type `category` says itself that it holds codes."""
    declared = [column_name(str(name)) for name in frame.select_dtypes("category")]
    codes = [name for name in declared if name in (*study.covariates, study.interaction)]
    return replace(study, categorical=(*(study.categorical or ()), *codes)) if codes else study


def _note_untested(design: Design, copies_were_named: bool) -> None:
    if design.copy_of and not copies_were_named:
        log.warning("Exact copies of another row, which count once: %s.", listing(dict(design.copy_of), 3))
    if design.contested:
        log.warning("Copies with different labels, and so not tested: %s.", listing(sorted(design.contested), 6))
    if design.predictor and (missing := design.predictor.values.count(None)):
        log.warning("Not tested, for want of '%s': %s.", design.predictor.name, counted(missing, "sample"))


def _chosen(numbers: pd.DataFrame, choice: Features, feature_set: str | None) -> pd.DataFrame:
    if problems := list(choice_problems(choice, {feature_set: list(numbers.columns)})):
        raise ProblemsError(problems)
    if feature_set is None:  # no measurement of ours is a code
        for name, column in numbers.items():
            check_missing_codes(f"column '{name}'", column.dropna().to_dict(), IN_FEATURES)
    return numbers[not_excluded(list(numbers.columns), choice.exclude, feature_set)]
