"""From whatever a call names as its samples to members of a cohort: files, or graphs that are in memory."""

import glob
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from morphograph.cli.finding import files_by_kind
from morphograph.config.settings import DatasetSettings, Measuring, Reading
from morphograph.errors import InputError, ProblemsError, StrPath, listing
from morphograph.graph.arguments import remedy_for
from morphograph.graph.shape import ShapeGraph
from morphograph.interface.sheets import check_kind, names_of_files, rows_of_folder, sheet_of
from morphograph.io.arguments import checked_path, is_path, wrong_type
from morphograph.io.formats import ending, format_of
from morphograph.io.sheets import WORKBOOKS, Row, Sheet, read_sheet
from morphograph.plan.dataset import RunSettings
from morphograph.plan.graphs import GraphDataset
from morphograph.readers import check_applies
from morphograph.study.members import FileFinder, Member
from morphograph.study.voxel_sizes import check_row_units

Sources: TypeAlias = (
    StrPath | pd.DataFrame | Iterable[StrPath] | Iterable[ShapeGraph] | Mapping[Any, StrPath | ShapeGraph]
)
_SHEET_ENDINGS = (".tsv", ".csv", *WORKBOOKS)
_WANTED = "a folder, a sample sheet, or a list or dict of files or graphs"


class Samples(NamedTuple):
    """Either `members` or `graphs` is empty. `settings` are those of a dataset that holds these samples."""

    members: list[Member]
    graphs: dict[str, ShapeGraph]
    settings: DatasetSettings

    @property
    def names(self) -> list[str]:
        """In the order given."""
        return [*(member.sample for member in self.members), *self.graphs]


def samples_of(sources: Any, kind: str | None, reading: Reading, measuring: Measuring) -> Samples:
    """The samples, once nothing that the workflow checks before its jobs is wrong with them."""
    if kind is not None:
        check_kind(kind)
    listed = _listed(sources, kind)
    if isinstance(listed, dict):
        if reading != Reading():
            raise InputError("these graphs have been read already. Give reading settings to read_graph, or give files.")
        dataset = _dataset(kind or _kind_of_graphs(listed.values()), reading, measuring)
        return Samples([], listed, dataset.settings)
    sheet, finder = listed
    dataset = _dataset(kind or _kind_of_files(sheet.rows), reading, measuring)
    check_applies(reading, dataset.settings.kind)
    check_row_units(sheet.rows, reading.unit, files_state_units=dataset.settings.kind == "mask")
    if reading.tile_size and not {"lat", "lon"} <= set(sheet.columns):
        raise InputError("`tile_size` needs a sheet with the columns lat and lon. Add them.")
    members = [dataset.member(finder, row, line) for row, line in zip(sheet.rows, sheet.lines, strict=True)]
    if finder.problems:
        raise ProblemsError(finder.problems)
    _check_names([row["sample"] for row in sheet.rows])
    return Samples([member for member in members if member], {}, dataset.settings)


def _dataset(kind: str, reading: Reading, measuring: Measuring) -> GraphDataset:
    """The workflow's planner, for its checks alone."""
    settings = DatasetSettings(kind, samples="in memory", reading=reading, measuring=measuring)
    dataset = GraphDataset("", settings, Path(), RunSettings())
    if problems := list(dataset.setting_problems()):
        raise ProblemsError(problems)
    return dataset


class _FinderInMemory(FileFinder):
    """For paths that no file lists: they start from the working directory, and have no line."""

    def __init__(self) -> None:
        super().__init__("sheet")

    def note(self, line: int, problem: str) -> None:
        self.problems.append(problem.replace("relative to the sheet", "relative to the working directory"))


def _listed(sources: Any, kind: str | None) -> dict[str, ShapeGraph] | tuple[Sheet, FileFinder]:
    """Graphs by name, or a sheet and what finds its files."""
    if is_path(sources):
        path = checked_path(sources)
        if os.path.isdir(path):
            return _in_memory(rows_of_folder(Path(path).absolute(), kind))
        if path.lower().endswith(_SHEET_ENDINGS) and not glob.has_magic(path):
            return read_sheet(path, ["sample", "path"]), FileFinder(path)
        sources = _matching(path)
    if isinstance(sources, pd.DataFrame):
        if "path" not in (sheet := sheet_of(sources, "sources")).columns:
            raise InputError("`sources` has no column 'path'. A sample sheet names each sample's file there.")
        return sheet, _FinderInMemory()
    named = _named([sources] if isinstance(sources, ShapeGraph) else sources)
    if all(isinstance(item, ShapeGraph) for item in named.values()):
        return named
    return _in_memory([{"sample": name, "path": os.fspath(path)} for name, path in named.items()])


def _in_memory(rows: list[Row]) -> tuple[Sheet, FileFinder]:
    return Sheet({name: name for name in rows[0]}, rows, list(range(len(rows)))), _FinderInMemory()


def _matching(path: str) -> list[str]:
    """One file, or those that fit a pattern."""
    found = [path] if os.path.exists(path) else sorted(glob.glob(path, recursive=True))
    if not found:
        raise InputError("is no file or folder, and as a pattern it fits none. Check the path.", path)
    return found


def _named(sources: Any) -> dict[str, Any]:
    """All graphs or all paths. Graphs in a list are named by their place in it."""
    if hasattr(sources, "is_multigraph"):
        raise wrong_type("sources", _WANTED, sources, remedy_for(sources))
    if not isinstance(sources, Iterable):
        raise wrong_type("sources", _WANTED, sources)
    items = list(sources.values() if isinstance(sources, Mapping) else sources)
    if not items:
        raise InputError("`sources` is empty. Check the folder or the pattern that it was made from.")
    for item in items:
        if not is_path(item) and not isinstance(item, ShapeGraph):
            raise wrong_type("sources", "made of paths or ShapeGraphs", item, remedy_for(item))
    if len(set(map(is_path, items))) > 1:
        raise InputError("`sources` holds both paths and graphs. Read the files with read_graph first.")
    if isinstance(sources, Mapping):
        names = list(map(str, sources))
    else:
        names = names_of_files(items) if is_path(items[0]) else list(map(str, range(len(items))))
    _check_names(names)
    return dict(zip(names, items, strict=True))


def _check_names(names: list[str]) -> None:
    if "" in names:
        raise InputError("a sample has no name. Give each its own.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"`sources` has {listing(repeated)} more than once. Give each sample its own name, once.")


def _kind_of_files(rows: list[Row]) -> str:
    """That of most files, so that the others are named as mistakes."""
    paths = [row["path"] for row in rows if row["path"]]
    if not paths:
        raise InputError("the column 'path' is empty. Name each sample's file there.")
    if "warp" in files_by_kind([Path(paths[0])]):
        raise InputError("is a warp, not a mask. Give it to parcel_profiles, or the cohort to the workflow.", paths[0])
    kinds = Counter(format_of(path)[0] for path in paths if ending(path))
    return kinds.most_common(1)[0][0] if kinds else format_of(paths[0])[0]


def _kind_of_graphs(graphs: Iterable[ShapeGraph]) -> str:
    def kind_of(graph: ShapeGraph) -> str:
        if "pixel" in graph.info:
            return "mask"
        return "swc" if graph.types is not None or graph.root >= 0 else "network"

    return Counter(map(kind_of, graphs)).most_common(1)[0][0]
