"""`morphograph init`: a sample sheet and a short config for a folder of files."""

import json
import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple

from morphograph.cli import bids
from morphograph.cli.bids_study import plan_comparison
from morphograph.cli.finding import (
    INVERSE,
    SUBJECT_IN_GROUP,
    Tree,
    files_by_kind,
    files_in,
    masks_are_incidental,
    read_tree,
)
from morphograph.cli.lab_table import LabTable, find_lab_table
from morphograph.cli.passed_over import passed_over
from morphograph.cli.questions import ask, ask_atlas, ask_groups, control_first
from morphograph.errors import InputError, counted, listing
from morphograph.io.formats import FORMATS
from morphograph.io.sheets import Row, write_sheet
from morphograph.plan.folder import ResultsFolder

_HINTS = {
    "swc": [
        "features: {primary: [total_length]}  # named in advance",
        "unit: um  # SWC files name none",
        "voxel_size: [0.4, 0.4, 0.5]  # if coordinates are voxels",
        "neurites: [dendrite]  # to leave out axons",
    ],
    "mask": [
        "features: {primary: [total_length]}  # named in advance",
        "voxel_size: [0.5, 0.5]  # x, y[, z] of a pixel; or a column of this name in the sheet",
        "unit: um  # of voxel_size",
        "objects: each  # if an image holds many cells",
    ],
    "network": [
        "features: {primary: [circuity]}  # named in advance",
        "network_type: drive  # for OpenStreetMap extracts: all, drive, walk or bike",
    ],
    "warp": [
        "template: T1w.nii.gz  # checks the labels, and lies under the maps",
        "regions: [hippocampus]  # named in advance",
    ],
}
_REQUIRED_FOR_WARPS = {"labels": "a label volume in the template's space", "groups": "[reference, other]"}


class Options(NamedTuple):
    """The flags of `init`."""

    kind: str | None = None
    labels: str | None = None
    label_table: str | None = None
    groups: list[str] | None = None
    space: str | None = None


class _Draft(NamedTuple):
    """The sheet's `rows`, the config's `settings` with None for what the user must add, and `lines` to print.

    `subject` is the name that the column of subjects has, or would have.
    """

    kind: str
    rows: list[Row]
    settings: dict[str, Any]
    lines: list[str]
    subject: str = "subject"
    lab_table: LabTable | None = None


def scaffold(folder: Path, options: Options) -> str:
    """Write both files, never over existing ones, and say what to do next."""
    sheet, config = folder / "samples.tsv", folder / "config.yaml"
    if not folder.is_dir():
        raise InputError("is not a folder. Give the folder that holds the samples.", folder)
    if present := [str(path) for path in (sheet, config) if path.exists() or path.is_symlink()]:
        raise InputError(
            f"Nothing was written, so as not to overwrite {' and '.join(present)}. Move away what you want made anew."
        )
    draft = _draft(folder, options)
    _write_new(sheet, write_sheet(draft.rows))
    _write_new(config, _config_text(_dataset_name(folder), draft))
    lines = [*draft.lines, f"Wrote {sheet} and {config}."]
    unset = [key for key, value in draft.settings.items() if not value]
    lines += [f"Set `{key}` in {config}: {_REQUIRED_FOR_WARPS[key]}." for key in unset]
    return "\n".join([*lines, f"Then run: morphograph run {shlex.quote(str(config))}"])


def _draft(folder: Path, options: Options) -> _Draft:
    files = files_in(folder)
    if options.kind in (None, "warp") and (transforms := [path for path in files if bids.is_transform(path)]):
        by_kind = files_by_kind(transforms)
        if scans := bids.scans_to_templates(folder, by_kind.get("warp", [])):
            draft = _bids_draft(folder, scans, options)
            return draft._replace(lines=draft.lines + passed_over(folder, by_kind.get(INVERSE, []), by_kind, "warp"))
    if options.space:
        raise InputError("holds no transform named `from-T1w_to-<template>`. Leave out --space.", folder)
    by_kind = files_by_kind(files)
    if not by_kind.keys() - {INVERSE}:
        lines = [
            f"holds no sample with a known ending ({', '.join(FORMATS)}).",
            *passed_over(folder, files, by_kind, None),
        ]
        raise InputError("\n".join(lines), folder)
    kind = _choose_kind(folder, by_kind, options.kind)
    scans = bids.scans_in_subject_folders(folder, by_kind[kind]) if kind == "warp" else []
    draft = _bids_draft(folder, scans, options) if scans else _tree_draft(folder, by_kind[kind], kind, options)
    used = {folder / row[column] for row in draft.rows for column in ("path", "affine") if column in row}
    used |= {folder / draft.settings[key] for key in ("labels", "label_table") if draft.settings.get(key)}
    unused = [path for path in files if path not in used]
    return draft._replace(lines=draft.lines + passed_over(folder, unused, by_kind, kind))


def _choose_kind(folder: Path, by_kind: dict[str, list[Path]], kind: str | None) -> str:
    kinds = [name for name in by_kind if name != INVERSE]
    counts = ", ".join(f"{len(by_kind[name])} {name}" for name in kinds)
    likely = [name for name in kinds if name != "mask" or not masks_are_incidental(by_kind)]
    if INVERSE in by_kind and "warp" not in by_kind and (kind == "warp" or not (kind or likely)):
        raise InputError("holds only inverse (template-to-subject) warps. Give the subject-to-template ones.", folder)
    if kind is None:
        kind = likely[0] if len(likely) == 1 else ask(f"Which kind of files to use ({counts})").lower()
    if kind not in kinds:
        raise InputError(f"holds files of these kinds: {counts}. Name one of them with --kind.", folder)
    return kind


def _tree_draft(folder: Path, files: list[Path], kind: str, options: Options) -> _Draft:
    """Subfolders say what there is to know about the samples."""
    tree = read_tree(folder, files, kind)
    lab_table, subject = find_lab_table(folder, tree.rows), "subject"
    if lab_table and lab_table.matches == "subject":  # the join needs one name for the column in both
        subject = lab_table.key
        tree = tree.renamed("subject", subject)
    found = sorted({row["group"] for row in tree.rows} - {""})
    settings: dict[str, Any] = {"groups": options.groups} if options.groups else {}
    if kind == "warp":
        atlas = ask_atlas(folder, options.labels, options.label_table)
        settings = {**atlas, "groups": options.groups or ask_groups(found)}
    lines = [f"Found {len(tree.rows):,} samples of kind {kind}{f' in the groups {listing(found)}' if found else ''}."]
    lines += _about_levels(tree, subject)
    if lab_table:
        lines.append(
            f"{lab_table.name} gives {listing(lab_table.variables)} for each {lab_table.key}. To use them, take the # "
            "off `metadata` in the config."
        )
    elif not found:
        lines.append(f"To compare groups, fill in the group column of {folder / 'samples.tsv'}.")
    return _Draft(kind, tree.rows, settings, lines, subject, lab_table)


def _bids_draft(folder: Path, to_any_template: list[bids.Scan], options: Options) -> _Draft:
    space = bids.choose_space(to_any_template, options.space, options.labels)
    scans = bids.one_for_each_scan([scan for scan in to_any_template if scan.space == space])
    rows, about_tables = bids.read_rows(folder, scans)
    atlas = ask_atlas(folder, options.labels, options.label_table, space)
    if space and (of_labels := bids.space_of_labels(atlas["labels"])) not in ("", space):
        raise InputError(
            f"is in the space {of_labels} by its name, and the transforms lead to {space}. Give labels in that space, "
            "or choose other transforms with --space.",
            atlas["labels"],
        )
    comparison = plan_comparison(rows, options.groups)
    lines = [*bids.about_scans(scans, to_any_template), *about_tables, *comparison.lines]
    return _Draft("warp", rows, atlas | comparison.settings, lines)


def _dataset_name(folder: Path) -> str:
    """The folder's name, with its parents' in front as far as is needed to tell it from its like."""
    folder = folder.resolve()
    is_nested = Path.cwd() in folder.parent.parents
    has_twin = is_nested and sum((other / folder.name).is_dir() for other in folder.parents[1].iterdir()) > 1
    name = "cohort"
    for depth in range(2 if has_twin else 1, len(folder.parts)):
        name = re.sub(r"\W+", "_", "_".join(folder.parts[-depth:])).strip("_") or name
        if not _is_taken(Path("results", name), folder):
            break
    return name


def _is_taken(results: Path, folder: Path) -> bool:
    """Whether these results are of a sheet in another folder."""
    origin = ResultsFolder(results).record.get("cohort", {}).get("origin")
    return origin is not None and Path(origin).parent != folder


def _config_text(name: str, draft: _Draft) -> str:
    kind, has_subject = draft.kind, draft.subject in draft.rows[0]
    subject = draft.subject if draft.subject == "subject" else _quoted(draft.subject)
    lines = [f"kind: {kind}", "samples: samples.tsv"]
    lines.append(f"{'' if has_subject else '# '}subject: {subject}  # the column whose rows are not independent")
    for key, value in draft.settings.items():
        lines.append(f"{key}: {_quoted(value)}" if value else f"# {key}:  # required: {_REQUIRED_FOR_WARPS[key]}")
    lines += [f"# {hint}" for hint in _study_hints(draft) + _HINTS[kind]]
    header = "# Input paths are relative to this file; results go to results/ in the folder where you run."
    return "\n".join([header, "datasets:", f"  {_quoted(name)}:", *(f"    {line}" for line in lines), ""])


def _study_hints(draft: _Draft) -> list[str]:
    """Settings to take the # off, with the study's own names where they are known."""
    table, key = (draft.lab_table.name, draft.lab_table.key) if draft.lab_table else ("variables.xlsx", "sample")
    hints = [f"metadata: {{table: {_quoted(table)}, key: {_quoted(key)}}}  # further columns for the sheet"]
    found = sorted({row.get("group", "") for row in draft.rows} - {""})
    if not found and "group" not in draft.settings:
        hints.append("group: treatment  # the column to compare, if it is not `group`")
    if "groups" not in draft.settings:
        groups = control_first(found) or found or ["control", "treated"]
        hints.append(f"groups: {_quoted(groups)}  # to test each group against the first")
    if any("years" in row for row in draft.rows):
        hints.append("predictor: years  # for the change in a year, in place of `group` and `groups`")
    elif not found:
        hints.append("predictor: age  # for a slope, in place of `group` and `groups`")
    return [*hints, "covariates: [age, sex]  # columns to adjust for"]


def _quoted(value: object) -> str:
    """JSON is YAML, and keeps any text as text."""
    return json.dumps(value, ensure_ascii=False)


def _write_new(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        message = f"cannot be written to ({error.strerror}). Run init on a folder of links to the files."
        raise InputError(message, path.parent) from error


def _about_levels(tree: Tree, subject: str) -> list[str]:
    if len(tree.levels) < 2:
        return []
    lines = [f"The levels of subfolders became the columns {listing(tree.levels)}."]
    if subject in tree.levels:
        subjects = sorted({row[subject] for row in tree.rows})
        lines.append(
            f"Tests will count {counted(len(subjects), 'subject')} ({listing(subjects, 4)}). If those are not the "
            "animals or people, change `subject` in the config."
        )
    if SUBJECT_IN_GROUP in tree.levels:
        count = len({row[SUBJECT_IN_GROUP] for row in tree.rows})
        lines.append(
            f"The same ids stand in several groups, and are read as repeated measures. If they are {count} different "
            f"subjects, write `subject: {SUBJECT_IN_GROUP}`, which gives the tests more power."
        )
    return lines
