"""The sample sheet: its checks, and its rows as the jobs need them."""

import os
import stat
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unicodedata import normalize

from morphograph.config.schema import Settings
from morphograph.errors import InputError, listing, suggest
from morphograph.io.files import digest, file_name
from morphograph.io.formats import format_of
from morphograph.io.sheets import number, read_sheet
from morphograph.plan.batches import Member
from morphograph.study.covariates import Columns, check_design, encode

MAX_SAMPLES = 500_000
MIN_GROUP = 3
Row = dict[str, str]


class SheetError(InputError):
    def __init__(self, problems: list[str]) -> None:
        super().__init__(report_problems(problems))
        self.problems = problems


def report_problems(problems: list[str], most: int = 60) -> str:
    lines = [f"  - {problem}" for problem in problems[:most]] + [f"  and {len(problems) - most:,} more"] * (
        len(problems) > most
    )
    return "\n".join(
        [f"Please correct {'this' if len(problems) == 1 else f'these {len(problems):,} problems'}:", *lines]
    )


def in_study(row: Row, settings: Settings) -> bool:
    """A warp dataset leaves out the groups that it does not compare."""
    return "groups" not in settings or row.get(settings["group"]) in settings["groups"]


def required_columns(settings: Settings) -> list[str]:
    return ["sample", "image"] if settings.get("template") else ["sample", "path"]


class Samples:
    """A checked sheet. `registrations` maps the key of each warp still to be made to its image."""

    def __init__(self, path: str, settings: Settings, registered: Path) -> None:
        self.path, self.settings, self.registered = path, settings, registered
        self.folder = os.path.dirname(os.path.abspath(path))
        self.problems: list[str] = []
        self.registrations: dict[str, str] = {}
        try:
            self.sheet = read_sheet(path, required_columns(settings))
        except InputError as error:
            raise SheetError([str(error)]) from None
        if len(self.sheet.rows) > MAX_SAMPLES:
            raise SheetError([f"{path}: has more than the limit of {MAX_SAMPLES:,} samples. Split it into datasets."])
        self.stamp = digest(self.sheet)
        missing = list(self._missing_columns())
        self.problems += [f"{path}: {problem}" for problem in missing or self._design_problems()]
        self.members: list[Member] = []
        first_line: dict[str, int] = {}
        for row, line in zip(self.sheet.rows, self.sheet.lines, strict=True):
            if (earlier := first_line.setdefault(row["sample"], line)) != line and row["sample"]:
                self._note(line, f"sample '{row['sample']}' is also on line {earlier}. Give each row its own name.")
            if missing or in_study(row, settings):
                self.members.append(self._member(row, line))
        if self.problems:
            raise SheetError(self.problems)

    def _note(self, line: int, problem: str) -> None:
        self.problems.append(f"{self.path}, line {line}: {problem}")

    def _missing_columns(self) -> Iterator[str]:
        settings, columns = self.settings, self.sheet.columns
        wanted = [("subject", settings["subject"]), *(("covariates", name) for name in settings.get("covariates", []))]
        wanted += [("group", settings["group"])] if settings["group"] != "group" or "groups" in settings else []
        wanted += [("tile_size", name) for name in ("lat", "lon") if settings.get("tile_size")]
        for key, name in wanted:
            if name and name not in columns:
                yield f"has no column '{name}', which `{key}` needs. {suggest(name, columns)}"

    def _member(self, row: Row, line: int) -> Member:
        settings, name = self.settings, row["sample"]
        if not name:
            self._note(line, "the sample has no name. Fill it in.")
        if row.get(settings["subject"]) == "" and row.get(settings["group"]):
            self._note(line, f"'{settings['subject']}' is empty. Fill it in, so that the subject's rows stay together.")
        job: dict[str, Any] = {"sample": name}
        written = row.get("path") or row.get("image", "")
        if settings.get("template") and not row.get("path"):
            key = file_name(name)
            self.registrations[key], *version = self._file(row, "image", line)
            job |= {
                "path": str(self.registered / f"{key}_1Warp.nii.gz"),
                "affine": str(self.registered / f"{key}_0GenericAffine.mat"),
            }
            return Member(job, written, version[0], digest(version))
        job["path"], *version = self._file(row, "path", line)
        if settings.get("include_affine") and not job["path"].lower().endswith(".h5"):
            job["affine"], *more = self._file(row, "affine", line)
            version += more
        if settings.get("tile_size"):
            job["centre"] = lat, lon = number(row.get("lat", "")), number(row.get("lon", ""))
            if lat is None or lon is None or abs(lat) > 90 or abs(lon) > 360:
                self._note(line, "`tile_size` needs lat and lon in decimal degrees. Correct them.")
        return Member(job, written, version[0], repr(version))

    def _file(self, row: Row, column: str, line: int) -> tuple[Any, ...]:
        """The absolute path, then its size and whatever else changes when the file is replaced."""
        path = os.path.join(self.folder, os.path.expanduser(row.get(column, "").replace("\\", "/")))
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                raise FileNotFoundError
            if self.settings["kind"] != "warp":
                format_of(path, self.settings["kind"])
        except InputError as error:
            self._note(line, f"{row[column]} {error.message}")
            return path, 0
        except (OSError, ValueError):
            hint = (
                f"there is no file {path}. Paths are relative to the sheet."
                if row.get(column)
                else f"'{column}' is empty. Fill it in."
            )
            self._note(line, hint)
            return path, 0
        version = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        if path.lower().endswith(".shp") and os.path.exists(crs_file := f"{path[:-4]}.prj"):
            version.append(os.stat(crs_file).st_ctime_ns)
        return path, *version

    def _design_problems(self) -> Iterator[str]:
        for column in filter(None, (self.settings["group"], self.settings["subject"])):
            spellings: dict[str, set[str]] = {}
            for row in self.sheet.rows:
                spellings.setdefault(normalize("NFKC", row.get(column, "")).casefold().rstrip("."), set()).add(
                    row.get(column, "")
                )
            for names in spellings.values():
                if len(names) > 1:
                    yield (
                        f"'{column}' holds {listing(map(repr, sorted(names)))}, which differ only in case or form. "
                        "Spell them alike, or tell them apart."
                    )
        if "groups" in self.settings:
            known = sorted({row.get(self.settings["group"], "") for row in self.sheet.rows} - {""})
            unknown = [
                f"no row has the group '{name}' that `groups` names. {suggest(name, known)}"
                for name in self.settings["groups"]
                if name not in known
            ]
            yield from unknown or study_problems(
                [row for row in self.sheet.rows if in_study(row, self.settings)], self.settings
            )


def study_problems(rows: list[Row], settings: Settings) -> Iterator[str]:
    """What stands in the way of comparing a warp dataset's two groups."""
    group, subject = settings["group"], settings["subject"] or "sample"
    pairs = {(row[subject], row[group]) for row in rows}
    if both := sorted(name for name, count in Counter(name for name, _ in pairs).items() if count > 1):
        yield (
            f"{listing(both)} stand in both groups, but the tests compare independent subjects. Keep each in one group."
        )
    sizes = Counter(name for _, name in pairs)
    small = [name for name in settings["groups"] if sizes[name] < MIN_GROUP]
    for name in small:
        yield (
            f"group '{name}' has {sizes[name]} subjects, under the three that a test needs. Add subjects, or choose "
            "other `groups`."
        )
    columns: Columns = {}
    first = list({row[subject]: k for k, row in enumerate(rows)}.values())
    for name in settings["covariates"]:
        try:
            columns |= encode(name, {row["sample"]: row[name] for row in rows})
        except InputError as error:
            yield str(error)
    try:
        if columns and not small and not both:
            in_patients = [float(rows[k][group] == settings["groups"][1]) for k in first]
            check_design(in_patients, {name: [values[k] for k in first] for name, values in columns.items()})
    except InputError as error:
        yield str(error)
