"""The statistics as Python calls: DataFrames in and out, with the config's keywords and the workflow's own code."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from morphograph.config.schema import checked
from morphograph.config.settings import Compare, Config, Features, Study
from morphograph.errors import InputError, ProblemsError, StrPath, counted, listing
from morphograph.io.sheets import Sheet, column_name, read_sheet, sheet_from_frame
from morphograph.stats.copies import row_checksums
from morphograph.stats.features import feature_tests
from morphograph.study.columns import SUBJECT_NAMES
from morphograph.study.design import Design
from morphograph.study.estimability import model_problems, size_problems
from morphograph.study.feature_choice import choice_problems, not_excluded
from morphograph.study.feature_table import design_columns
from morphograph.study.metadata import match_ids
from morphograph.study.samples import choose_samples
from morphograph.study.variables import IN_FEATURES, check_missing_codes


def effects(
    table: pd.DataFrame,
    sheet: pd.DataFrame | StrPath | None = None,
    *,
    group: str | None = None,
    groups: Sequence[str] | None = None,
    subject: str | None = None,
    predictor: str | None = None,
    interaction: str | None = None,
    covariates: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
    metadata: Mapping[str, Any] | None = None,
    where: Mapping[str, Any] | None = None,
    features: Mapping[str, Any] | None = None,
    permutations: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Estimate and test every contrast of a study in every feature, with the subject as the unit.

    Parameters
    ----------
    table
        A `sample` column, and a column of numbers for each feature. NaN is undefined.
    sheet
        A `sample` column and the study's variables, as a DataFrame or the path of a sheet. Without one, the variables
        are looked for in `table`. Rows that `table` lacks are left out.
    group
        The column to compare; by default `group`.
    groups
        The groups to use. Each is tested against the first. By default, every pair is tested.
    subject
        The column whose rows are not independent. By default one with a usual name, such as `animal` or `patient_id`.
        "none" says that all rows are independent.
    predictor
        A column of numbers, whose slope is estimated in place of differences between groups.
    interaction
        Also test whether the effect differs by this column.
    covariates
        Columns to adjust for.
    categorical
        The columns whose numbers are codes. An empty list says that there are none.
    metadata
        A further table to join to the sheet, as `{"table": path, "key": column}`.
    where
        The rows to keep, as `{column: [values]}`.
    features
        `{"primary": [names]}` has those features corrected among themselves, and `{"exclude": [names]}` leaves
        features out. Both take names or families.
    permutations
        The relabellings behind q and the family-wise p; by default 999.
    seed
        Seeds the relabellings.

    Returns
    -------
    pandas.DataFrame
        A row for each contrast and feature: `estimate` (B minus A, or a slope, in the feature's unit), its 95%
        interval `ci_low` to `ci_high`, `p`, `q`, `p_fwe`, `hedges_g`, and the subjects `n_a` and `n_b`. `note` says why
        a feature was not tested, and `same_as` which other feature it was counted with.

    Raises
    ------
    InputError
        For a wrong argument, a mistake in the sheet, or a design with nothing to estimate.

    Examples
    --------
    >>> import pandas as pd
    >>> cells = pd.DataFrame({"sample": range(6), "group": list("aaabbb"), "length": [9, 10, 11, 14, 15, 16]})
    >>> effects(cells)[["feature", "contrast", "estimate", "p"]].round(4)
      feature contrast  estimate       p
    0  length    b - a       5.0  0.0036
    """
    if metadata and "table" in metadata:
        metadata = {**metadata, "table": str(metadata["table"])}
    keywords = {"group": group, "groups": groups, "subject": subject, "predictor": predictor, "where": where}
    keywords |= {"interaction": interaction, "covariates": covariates, "categorical": categorical, "metadata": metadata}
    study, compare = checked(Study, **keywords), checked(Compare, permutations=permutations)
    choice = checked(Features, **(features or {}))
    seed = checked(Config, datasets={"": {"kind": "table"}}, seed=seed).seed
    numbers, design = features_and_design(table, sheet, study)
    numbers = numbers.rename(columns=str)
    problems = [*choice_problems(choice, {None: list(numbers.columns)})]
    if not design.has_contrast:
        problems.append(
            "there is nothing to estimate: name a `group` column with two groups or more, or a `predictor`."
        )
    elif found := [*size_problems(design, single_cases=False)] or [*model_problems(design)]:
        problems += found
    if problems:
        raise ProblemsError(problems)
    return feature_tests(
        numbers[not_excluded(list(numbers.columns), choice.exclude)], design, choice.primary, compare.permutations, seed
    ).table


def features_and_design(
    table: pd.DataFrame, sheet: pd.DataFrame | StrPath | None, study: Study
) -> tuple[pd.DataFrame, Design]:
    """The table's features with the design's samples as their rows, and that design."""
    table = _with_sample_column(table, "table")
    taken = design_columns(study) | {"sample", "group"}
    numeric = table.select_dtypes("number").columns
    is_feature = [name in numeric and not _describes_samples(column_name(str(name)), taken) for name in table]
    if not any(is_feature):
        raise InputError("`table` has no column of numbers to analyse.")
    variables = table.loc[:, [not flag for flag in is_feature]]
    own = _sheet_of(variables)
    rows = _rows_for(own, own if sheet is None else _sheet_of(sheet))
    if isinstance(frame := variables if sheet is None else sheet, pd.DataFrame):
        study = _with_categories(study, frame)
    samples = choose_samples(rows, study)
    if samples.problems or samples.design is None:
        raise ProblemsError(samples.problems)
    for notice in samples.notices:
        if "has no" in notice:
            warnings.warn(notice, stacklevel=3)
    numbers = table.loc[:, is_feature].set_axis([row["sample"] for row in own.rows])
    numbers = numbers.loc[list(samples.design.samples)]
    for name, column in numbers.items():
        check_missing_codes(f"column '{name}'", column.dropna().to_dict(), IN_FEATURES)
    checksums = dict(zip(numbers.index, row_checksums(numbers.to_numpy(float, na_value=float("nan"))), strict=True))
    return numbers, samples.design.of_measured({name: name for name in numbers.index}, checksums)


def _describes_samples(column: str, taken: set[str]) -> bool:
    return column in taken or bool(SUBJECT_NAMES.fullmatch(column))


def _with_sample_column(frame: Any, argument: str) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"`{argument}` must be a pandas DataFrame, not {type(frame).__name__}.")
    if column_name(str(frame.index.name)) == "sample":
        frame = frame.reset_index(drop="sample" in frame)
    ids = [name for name in frame if column_name(str(name)) == "sample"]
    if len(ids) != 1 or not frame.columns.is_unique or frame[ids[0]].isna().any():
        raise InputError(f"`{argument}` needs one `sample` column that names every row, and no column twice.")
    return frame


def _sheet_of(sheet: pd.DataFrame | StrPath) -> Sheet:
    if isinstance(sheet, StrPath):
        return read_sheet(sheet, ["sample"])
    return sheet_from_frame(_with_sample_column(sheet, "sheet"))


def _rows_for(table: Sheet, sheet: Sheet) -> Sheet:
    """The sheet's rows that the table has, under the table's names for them."""
    names = [row["sample"] for row in table.rows]
    if len(set(names)) < len(names):
        repeated = pd.Series(names)[lambda own: own.duplicated()].unique()
        raise InputError(f"`table` has several rows for {listing(repeated)}. Give each row its own name.")
    name_of = match_ids((row["sample"] for row in sheet.rows), names)
    if lacking := sorted(set(names) - set(name_of.values())):
        if not name_of:
            raise InputError(f"`sheet` has none of the table's samples ({listing(lacking, 3)}). Spell them alike.")
        warnings.warn(f"`sheet` has no row for {counted(len(lacking), 'sample')}: {listing(lacking)}.", stacklevel=4)
    kept = [index for index, row in enumerate(sheet.rows) if row["sample"] in name_of]
    rows = [sheet.rows[index] | {"sample": name_of[sheet.rows[index]["sample"]]} for index in kept]
    return Sheet(sheet.columns, rows, [sheet.lines[index] for index in kept])


def _with_categories(study: Study, frame: pd.DataFrame) -> Study:
    """A column of pandas' type `category` says itself that it holds codes."""
    declared = [column_name(str(name)) for name in frame.select_dtypes("category")]
    codes = [name for name in declared if name in (*study.covariates, study.interaction)]
    return replace(study, categorical=(*(study.categorical or ()), *codes)) if codes else study
