"""The files of the samples, as the jobs that read them are told."""

import os
import stat
from dataclasses import replace
from typing import NamedTuple

from morphograph.config.settings import Reading
from morphograph.io.files import InputFile
from morphograph.io.sheets import Row


class Member(NamedTuple):
    """One row of the sheet. `written` is its path as the sheet gives it, which is how messages name the file.

    `companions` are further files that reading it looks at. `voxel_size` is the row's own.
    """

    sample: str
    written: str
    path: str
    size: int
    affine: str | None = None
    centre: tuple[float, float] | None = None
    companions: tuple[str, ...] = ()
    voxel_size: tuple[float, ...] | None = None

    def own(self, settings: Reading) -> Reading:
        """The dataset's settings as they apply to this row."""
        return replace(settings, voxel_size=self.voxel_size) if self.voxel_size else settings


class FileFinder:
    """Finds the files that a sheet's rows name, and notes those that are not there in `problems`."""

    def __init__(self, sheet: str) -> None:
        self.folder = os.path.dirname(os.path.abspath(sheet))
        self.problems: list[str] = []

    def note(self, line: int, problem: str) -> None:
        """A problem with one row."""
        self.problems.append(f"line {line}: {problem}")

    def member(self, row: Row, column: str, line: int) -> Member | None:
        """The row as a member whose file is the one in `column`; None if there is no such file."""
        written = row.get(column, "")
        if not written:
            self.note(line, f"'{column}' is empty. Fill it in.")
            return None
        path = os.path.join(self.folder, os.path.expanduser(written.replace("\\", "/")))
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            status = None
        if status is None or not stat.S_ISREG(status.st_mode):
            self.note(line, f"there is no file {path}. Paths are relative to the sheet.")
            return None
        return Member(row["sample"], written, InputFile(path), status.st_size)
