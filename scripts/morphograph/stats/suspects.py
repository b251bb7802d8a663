"""The columns of qc.tsv that could pass for biology: how samples were acquired, and what the sheet says beside."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.io.sheets import is_missing, number
from morphograph.stats.cohort import belongs_to, codes
from morphograph.study import flags
from morphograph.study.columns import SUBJECT_NAMES
from morphograph.study.design import Design
from morphograph.study.quality import LAST_OWN_COLUMN
from morphograph.study.variables import FEW_CODES

# Only its name tells a batch that coincides with the groups from the groups under another name.
_BATCH_WORDS = (
    "batch|scanner|microscope|camera|instrument|objective|site|cent(?:re|er)|lab|archive|tracer|operator|rater|"
    "observer|annotator|experimenter|software|protocol|stain|staining|run|plate|date"
)
BATCH_NAMES = re.compile(rf"(?:.*[_.-])?(?:{_BATCH_WORDS})(?:[_.-]?(?:id|no|nr|number|name|code))?")
TRAIT_NAMES = re.compile("sex|gender|age")
LABEL_NAMES = re.compile(r"(?:.*[_.-])?(?:id|no|nr|number|index|path|file|filename|url|duplicate_of)")
MAX_CATEGORIES = 20
MIN_KNOWN_SHARE = 0.8
# Whole numbers that fill this share of their range, each for one subject, only count the rows.
SERIAL_FILL = 0.9
# A column of numbers that correlates so well with a feature is another tool's measurement of it.
MEASUREMENT = 0.9
_RARE = "(rare)"


class Suspect(NamedTuple):
    """`values` has an entry for each sample: a number, or a category. `title` is what sentences call the column."""

    column: str
    title: str
    values: Array

    @property
    def is_numeric(self) -> bool:
        """Whether the values are amounts."""
        return self.values.dtype.kind == "f"

    def model_columns(self) -> Array:
        """The numbers, with the mean for those that are missing, or an indicator of each category but the first."""
        if not self.is_numeric:
            numbered = codes(self.values)
            return np.eye(numbered.max() + 1)[numbered, 1:]
        values = np.log(self.values) if self.column in flags.QUANTITIES else self.values
        return np.nan_to_num(values - np.nanmean(values))[:, None]


def rows_of(qc: pd.DataFrame, design: Design) -> pd.DataFrame:
    """The rows of qc.tsv for the design's samples, in order."""
    return qc.set_index("sample").loc[list(design.samples)]


def find_suspects(rows: pd.DataFrame, design: Design) -> list[Suspect]:
    """The acquisition facts that vary, and the sheet's columns that are neither labels nor the groups over again."""
    first_of_sheet = rows.columns.get_loc(LAST_OWN_COLUMN) + 1
    own, sheet = rows.iloc[:, :first_of_sheet], rows.iloc[:, first_of_sheet:]
    found = [*_acquisition(own, design), *filter(None, (_of_sheet(sheet[name], design) for name in sheet))]
    return [suspect for suspect in found if pd.Series(suspect.values).nunique() > 1]


def has_flag(rows: pd.DataFrame, name: str) -> Array:
    """For each row, whether it has this flag. Tables of earlier releases have none."""
    return np.array([name in str(cell).split() for cell in rows.get("flags", [""] * len(rows))], bool)


def _acquisition(own: pd.DataFrame, design: Design) -> Iterator[Suspect]:
    for name, quantity in flags.QUANTITIES.items():
        if name not in own or not own[name].max() / own[name].min() > quantity.tolerance:
            continue
        # A thinnest branch or a crop that differs from cell to cell measures the cell.
        may_be_outcome = name in (flags.MIN_RADIUS, flags.FRAME_SIZE)
        if not may_be_outcome or flags.is_setting(own[name].dropna().to_dict(), design):
            yield Suspect(name, quantity.title, own[name].to_numpy(float))
        else:
            yield Suspect(name, quantity.title, np.where(has_flag(own, name), "flagged", "usual"))
    if flags.NEURITE_TYPES in own:
        traced = own[flags.NEURITE_TYPES].fillna("").map(flags.traced_neurites)
        yield Suspect(flags.NEURITE_TYPES, "the set of traced neurites", traced.to_numpy(str))


def name_in_sheet(column: str) -> str:
    """Without the prefix that qc.tsv gives a column whose name was taken."""
    return re.sub("^(sheet_)+", "", column)


def _of_sheet(column: pd.Series, design: Design) -> Suspect | None:
    name = name_in_sheet(column.name)
    is_batch = bool(BATCH_NAMES.fullmatch(name))
    if name == design.subject_column or SUBJECT_NAMES.fullmatch(name) or (LABEL_NAMES.fullmatch(name) and not is_batch):
        return None
    cells, numbers = _cells(column)
    subjects = np.array(design.subjects)
    if numbers is None or _are_codes(numbers, MAX_CATEGORIES if is_batch else FEW_CODES, len(set(design.subjects))):
        values = _shared_categories(cells, subjects)
    else:
        is_usable = np.isfinite(numbers).mean() >= MIN_KNOWN_SHARE and not _is_serial(numbers, subjects)
        values = numbers if is_usable else None
    if values is None:
        return None
    suspect = Suspect(column.name, f"'{name}'", values)
    return None if _repeats_groups(suspect, cells, design) else suspect


def _has_telling_name(suspect: Suspect) -> bool:
    """Whether its name says that it is neither an outcome nor a way to label the groups."""
    name = name_in_sheet(suspect.column)
    return bool(BATCH_NAMES.fullmatch(name) or TRAIT_NAMES.fullmatch(name))


def _cells(column: pd.Series) -> tuple[Array, Array | None]:
    """The cells as text, spelled alike whatever their case, and as numbers if all that are there are numbers."""
    places, distinct = pd.factorize(column.astype(object).where(column.notna(), ""))
    texts = [f"{cell:.12g}" if isinstance(cell, float) else str(cell) for cell in distinct]
    texts = ["" if is_missing(text) else text for text in texts]
    spelling = {text.casefold(): text for text in sorted(texts, reverse=True)}
    cells = np.array([spelling[text.casefold()] for text in texts])[places]
    if any(text and number(text) is None for text in texts):
        return cells, None
    return cells, np.array([number(text) for text in texts], float)[places]


def _are_codes(numbers: Array, most: int, n_subjects: int) -> bool:
    distinct = np.unique(numbers[np.isfinite(numbers)])
    return len(distinct) <= max(min(most, n_subjects / 3), 2) and bool((distinct % 1 == 0).all())


def _is_serial(numbers: Array, subjects: Array) -> bool:
    known = np.isfinite(numbers)
    distinct = np.unique(numbers[known])
    is_run = (distinct % 1 == 0).all() and len(distinct) >= SERIAL_FILL * (np.ptp(distinct) + 1)
    return bool(is_run and belongs_to(subjects[known], numbers[known]).all())


def _shared_categories(cells: Array, subjects: Array) -> Array | None:
    """With the rare categories as one. None if most samples have such, as with names and paths."""
    sizes = pd.Series(subjects).groupby(cells).nunique().sort_values(ascending=False, kind="stable")
    shared = sizes.index[sizes > 1].to_numpy(str)
    is_common = np.isin(cells, shared[:MAX_CATEGORIES])
    if len(shared) < 2 or np.isin(cells, shared).mean() <= 0.5:
        return None
    return np.where(is_common, cells, _RARE)


def _repeats_groups(suspect: Suspect, cells: Array, design: Design) -> bool:
    """Whether the column only renames, merges or splits the groups. With a telling name it must be part of theirs."""
    rows = [row for row in design.tested if cells[row]]
    if not rows:
        return False
    levels, own = np.array([design.levels[row] for row in rows]), cells[rows]
    if _has_telling_name(suspect):
        pairs = set(zip(own.tolist(), levels.tolist(), strict=True))
        return not design.predictor and all(cell.casefold() in level.casefold() for cell, level in pairs)
    # Where most subjects have a level or an amount of their own, anything is nested.
    levels_recur = 2 * len(set(levels)) <= len({design.subjects[row] for row in rows})
    merges = levels_recur and belongs_to(own, levels).all()
    splits = design.has_contrast and not suspect.is_numeric and belongs_to(levels, own).all()
    return bool(merges or splits)


def is_measurement(suspect: Suspect, features: Array) -> bool:
    """Whether a column of the sheet all but repeats a feature. `features` has a row for each sample."""
    if not suspect.is_numeric or suspect.column in flags.QUANTITIES or _has_telling_name(suspect):
        return False
    own, defined = suspect.model_columns()[:, 0], np.isfinite(features)
    centred = np.where(defined, features - np.nansum(features, axis=0) / np.maximum(defined.sum(axis=0), 1), 0)
    return bool((np.abs(own @ centred) > MEASUREMENT * np.linalg.norm(own) * np.linalg.norm(centred, axis=0)).any())
