"""Sample sheets: from a folder, from a list of files, from a file or a DataFrame, and of synthetic cohorts."""

import atexit
import os
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import pandas as pd

from morphograph.cli.finding import files_by_kind, files_in, masks_are_incidental, read_tree
from morphograph.config.schema import checked
from morphograph.config.settings import GRAPHS, Synthetic
from morphograph.demo import COHORTS, synthesise
from morphograph.errors import InputError, StrPath, listing, log, suggest
from morphograph.interface.keywords import seed_of
from morphograph.interface.notices import with_warnings
from morphograph.io.arguments import checked_path, is_path, wrong_type
from morphograph.io.sheets import PATH_COLUMNS, Row, Sheet, column_name, read_sheet, sheet_from_frame


@with_warnings
def sample_sheet(source: StrPath, kind: str | None = None) -> pd.DataFrame:
    """Make a sample sheet from a folder, as `morphograph init` does, or read one from a file.

    Parameters
    ----------
    source
        A folder of files, or a sheet with `sample` and `path` in TSV, CSV or Excel. In a folder, the top level of
        subfolders gives the `group`, and a level below it the `subject`. Look at the result before you rely on it.
    kind
        "swc", "mask", "network" or "warp": which files to take from a folder that holds several kinds.

    Returns
    -------
    pandas.DataFrame
        A row for each sample, with every cell as text, so that `007` stays as it is. Paths are absolute.

    Raises
    ------
    InputError
        If the folder holds no samples or several kinds of them, or the sheet cannot be read.

    Examples
    --------
    >>> from pathlib import Path
    >>> import morphograph as mg
    >>> folder = Path(mg.synthetic_cohort("swc")["path"][0]).parent
    >>> mg.sample_sheet(folder)["sample"][:2].tolist()
    ['polar_01', 'polar_02']
    """
    source = os.path.abspath(checked_path(source, "source"))
    if kind is not None:
        check_kind(kind, list(COHORTS))
    if os.path.isdir(source):
        return pd.DataFrame(rows_of_folder(Path(source), kind))
    sheet = read_sheet(source, ["sample", "path"])
    return pd.DataFrame(_with_absolute_paths(sheet.rows, os.path.dirname(source)))


def synthetic_cohort(kind: str = "swc", per_group: int | None = None, seed: int = 0) -> pd.DataFrame:
    """Write the demo's synthetic cohort to a temporary folder, which is removed when Python ends.

    Parameters
    ----------
    kind
        "swc" for neurons, "mask" for vessels, "network" for streets or "warp" for brains.
    per_group
        The samples in each group; by default 12.
    seed
        Seeds the samples.

    Returns
    -------
    pandas.DataFrame
        Its sample sheet: `sample`, `path` and `group`. For brains, `attrs` has the paths of the atlas under `labels`
        and `label_table`.

    Raises
    ------
    InputError
        If the kind is not known, or a number is out of range.

    Examples
    --------
    >>> import morphograph as mg
    >>> mg.synthetic_cohort("swc")["group"].value_counts().to_dict()
    {'stellate': 12, 'tortuous': 12, 'polar': 12}
    """
    check_kind(kind, list(COHORTS))
    folder, rows = _synthesised(kind, checked(Synthetic, per_group=per_group).per_group, seed_of(seed))
    sheet = pd.DataFrame(_with_absolute_paths(rows, folder))
    if kind == "warp":
        sheet.attrs = {
            "labels": os.path.join(folder, "labels.nii.gz"),
            "label_table": os.path.join(folder, "labels.tsv"),
        }
    return sheet


@cache
def _synthesised(kind: str, per_group: int, seed: int) -> tuple[str, list[Row]]:
    folder = mkdtemp(prefix="morphograph-synthetic-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder, synthesise(kind, Path(folder), per_group, seed)


def check_kind(kind: Any, known: Sequence[str] = GRAPHS) -> None:
    """Stop unless it is one of the `known` kinds."""
    if not isinstance(kind, str) or kind not in known:
        raise InputError(f"`kind` cannot be '{kind}' here. {suggest(str(kind), known)}")


def _with_absolute_paths(rows: list[Row], folder: str) -> list[Row]:
    def absolute(written: str) -> str:
        return os.path.join(folder, os.path.expanduser(written.replace("\\", "/")))

    return [row | {name: absolute(row[name]) for name in PATH_COLUMNS if row.get(name)} for row in rows]


def rows_of_folder(folder: Path, kind: str | None) -> list[Row]:
    """A row for each file of that kind, or of the folder's only kind."""
    by_kind = files_by_kind(files_in(folder))
    if kind is None and len(by_kind) > 1 and masks_are_incidental(by_kind):
        log.warning("Images taken for pictures, and left out: %s.", listing((p.name for p in by_kind.pop("mask")), 3))
    kinds = [name for name in by_kind if name in COHORTS and kind in (None, name)]
    if not kinds:
        wanted = f"of kind {kind}" if kind else "with a known ending"
        raise InputError(f"holds no files {wanted}. Check the path.", folder)
    if len(kinds) > 1:
        raise InputError(f"holds files of the kinds {listing(kinds)}. Choose one with `kind`.", folder)
    return _with_absolute_paths(read_tree(folder, by_kind[kinds[0]], kinds[0]).rows, str(folder))


def names_of_files(paths: Sequence[str]) -> list[str]:
    """What `morphograph init` would call them: the name without its ending, or with folders where that recurs."""
    files = [Path(os.path.abspath(path)) for path in paths]
    top = Path(os.path.commonpath([file.parent for file in files]))
    return [row["sample"] or row["path"] for row in read_tree(top, files, "").rows]


def sheet_of(sheet: Any, argument: str = "sheet") -> Sheet:
    """A DataFrame or a file with a `sample` column, as the workflow would read it."""
    if is_path(sheet):
        if os.path.isdir(path := checked_path(sheet)):
            raise InputError(f"is a folder, and `{argument}` must be a table. Make one of it with sample_sheet.", path)
        return read_sheet(path, ["sample"])
    if not isinstance(sheet, pd.DataFrame):
        raise wrong_type(argument, "a pandas DataFrame or the path of a sheet", sheet)
    return sheet_from_frame(with_sample_column(sheet, argument))


def with_sample_column(frame: pd.DataFrame, argument: str) -> pd.DataFrame:
    """The frame, with `sample` as a column if it was the index."""
    if column_name(str(frame.index.name)) == "sample":
        frame = frame.reset_index(drop="sample" in frame)
    ids = [name for name in frame if column_name(str(name)) == "sample"]
    if len(ids) != 1 or not frame.columns.is_unique or frame[ids[0]].isna().any():
        raise InputError(f"`{argument}` needs one `sample` column that names every row, and no column twice.")
    if not len(frame):
        raise InputError(f"`{argument}` has no rows. Check how it was selected.")
    return frame
