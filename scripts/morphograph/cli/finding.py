"""The samples in a folder, and what its subfolders say about them."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from morphograph.errors import InputError
from morphograph.io.formats import FORMATS, ending
from morphograph.io.sheets import Row
from morphograph.io.trace_formats import TRACE_ENDINGS, is_morphio_h5
from morphograph.io.warp_names import is_inverse
from morphograph.plan.folder import RECORD

SEX_NAMES = {"m", "f", "male", "female", "males", "females"}
# A few images beside this many times as many traces or networks are pictures of them.
PICTURE_RATIO = 5
SYSTEM_FOLDERS = ("__MACOSX", "__pycache__", "lost+found", "$RECYCLE.BIN", "System Volume Information")
SUBJECT_IN_GROUP = "subject_in_group"
INVERSE = "inverse"
# From the end of a warp's name to that of its affine, in antsRegistration and in the older ANTS.
_AFFINE_NAMES = {r"1Warp\.nii(\.gz)?$": "0GenericAffine.mat", r"Warp\.nii(\.gz)?$": "Affine.txt"}


class Tree(NamedTuple):
    """The rows of a sheet. `levels` are the columns made from folder levels, from the top down."""

    rows: list[Row]
    levels: list[str]

    def renamed(self, old: str, new: str) -> "Tree":
        """With another name for one of the levels."""
        rows = [{new if column == old else column: cell for column, cell in row.items()} for row in self.rows]
        return Tree(rows, [new if level == old else level for level in self.levels])


def files_in(folder: Path) -> list[Path]:
    """Every file, without hidden ones and morphograph's own results."""
    files = []
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_refuse_unreadable):
        folders[:] = sorted(name for name in folders if not _is_passed_over(Path(parent, name)))
        files += [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
    return files


def _refuse_unreadable(error: OSError) -> None:
    raise InputError(f"cannot be read ({error.strerror}), so samples may be missed. Move it away.", error.filename)


def files_by_kind(files: list[Path]) -> dict[str, list[Path]]:
    """Those with a known ending. Inverse warps are a kind of their own, INVERSE."""
    by_kind: dict[str, list[Path]] = {}
    for path in files:
        if kind := _kind_of(path):
            by_kind.setdefault(kind, []).append(path)
    if "swc" in by_kind:
        by_kind["swc"] = _without_originals(by_kind["swc"])
    return by_kind


def _without_originals(traces: list[Path]) -> list[Path]:
    """A tracer's own file beside an export of the same name is the same cell. The format listed first is kept."""
    formats_of_cell: dict[Path, list[Path]] = {}
    for path in traces:
        formats_of_cell.setdefault(path.parent / _stem(path), []).append(path)
    return [min(paths, key=lambda path: TRACE_ENDINGS.index(ending(path) or "")) for paths in formats_of_cell.values()]


def _stem(path: Path) -> str:
    return path.name[: -len(ending(path) or path.suffix)]


def _is_passed_over(folder: Path) -> bool:
    is_results = os.path.exists(folder / RECORD) or os.path.exists(folder / "work/design.tsv")
    return is_results or folder.name.startswith(".") or folder.name in SYSTEM_FOLDERS


def masks_are_incidental(by_kind: dict[str, list[Path]]) -> bool:
    """Images beside warps are their sources, and a few beside many other files are pictures of them."""
    if "mask" not in by_kind:
        return False
    return (
        "warp" in by_kind
        or INVERSE in by_kind
        or PICTURE_RATIO * len(by_kind["mask"]) <= max(map(len, by_kind.values()))
    )


def _kind_of(path: Path) -> str | None:
    known = ending(path)
    if known not in (".h5", ".nii", ".nii.gz"):
        return FORMATS[known][0] if known else None
    from morphograph.brain.warps import is_inverse_composite

    if known == ".h5" and is_morphio_h5(path):
        return "swc"
    if known != ".h5" and not _is_field(path):
        return "mask"
    return INVERSE if is_inverse(path) or (known == ".h5" and is_inverse_composite(path)) else "warp"


def _is_field(image: Path) -> bool:
    from morphograph.brain.warps import open_image

    try:
        return len(open_image(image).shape) == 5
    except InputError:
        return "warp" in image.name.lower() or "_xfm." in image.name


def affine_beside(warp: Path) -> Path | None:
    """The affine that ANTs wrote with this warp."""
    affines = [warp.with_name(re.sub(end, name, warp.name)) for end, name in _AFFINE_NAMES.items()]
    return next((affine for affine in affines if affine != warp and affine.exists()), None)


def read_tree(folder: Path, files: list[Path], kind: str) -> Tree:
    """A row for each file, with a column for each level of subfolders at which the files part ways."""
    paths = [path.relative_to(folder) for path in files]
    columns = _level_columns(paths)
    rows = []
    for index, (path, name) in enumerate(zip(paths, _sample_names(paths), strict=True)):
        row = {"sample": name, "path": path.as_posix(), "group": ""}
        row |= {column: cells[index] for column, cells in columns.items()}
        if kind == "warp" and (affine := affine_beside(folder / path)):
            row["affine"] = affine.relative_to(folder).as_posix()
        rows.append(row)
    return Tree(rows, list(columns))


def _sample_names(paths: list[Path]) -> list[str]:
    """The file's name without its ending, or its whole path where that name recurs."""
    stems = [re.sub(r"_?\d?Warp$|\.CNG$", "", stem) or stem for stem in map(_stem, paths)]
    repeats = Counter(stems)
    return [stem if repeats[stem] == 1 else path.as_posix() for stem, path in zip(stems, paths, strict=True)]


def _level_columns(paths: list[Path]) -> dict[str, list[str]]:
    """The top level is the group. Below it, one of M and F is the sex, and one more is the subject."""
    depth = max(len(path.parent.parts) for path in paths)
    padded = [path.parent.parts + ("",) * (depth - len(path.parent.parts)) for path in paths]
    levels = {number: list(cells) for number, cells in enumerate(zip(*padded, strict=True), 1) if len(set(cells)) > 1}
    names = {number: f"folder_{number}" for number in levels}
    below = list(levels)
    if below and not len(set(levels[below[0]])) == len(paths) > 2:  # that would be a folder for each sample
        names[below.pop(0)] = "group"
        sexes = [number for number in below if {cell.lower() for cell in levels[number]} <= SEX_NAMES][:1]
        names |= dict.fromkeys(sexes, "sex")
        if subject := _subject_level({number: levels[number] for number in below if number not in sexes}, padded):
            names[subject] = "subject"
            levels[subject] = _distinct_subjects(levels[subject], levels[sexes[0]] if sexes else None)
    return _with_subjects_by_group({names[number]: cells for number, cells in levels.items()})


def _with_subjects_by_group(columns: dict[str, list[str]]) -> dict[str, list[str]]:
    """Where ids recur across groups, one more column that tells them apart, in case they are different animals."""
    if "subject" not in columns:
        return columns
    distinct = [f"{group}/{subject}" for group, subject in zip(columns["group"], columns["subject"], strict=True)]
    return columns if len(set(distinct)) == len(set(columns["subject"])) else columns | {SUBJECT_IN_GROUP: distinct}


def _subject_level(levels: dict[int, list[str]], folders: list[tuple[str, ...]]) -> int | None:
    """The level with most different names: regions and batches recur, and animals do not.

    A level with a folder for each file counts only if there is no other.
    """
    complete = [number for number, cells in levels.items() if all(cells)]
    shared = [number for number in complete if len({folder[:number] for folder in folders}) < len(folders)]
    return max(shared or complete, key=lambda number: len(set(levels[number])), default=None)


def _distinct_subjects(names: list[str], sexes: list[str] | None) -> list[str]:
    """F/1 and M/1 are two animals. One name in two groups stays one subject, which is safe either way."""
    if sexes is None or len(set(zip(names, sexes, strict=True))) == len(set(names)):
        return names
    return [f"{sex}/{name}" for sex, name in zip(sexes, names, strict=True)]
