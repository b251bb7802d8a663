"""`morphograph init`: a sample sheet and a short config for a folder of files."""

import json
import re
import shlex
from pathlib import Path

from morphograph.cli.finding import SUBJECT_IN_GROUP, Tree, files_by_kind, masks_are_incidental, read_tree
from morphograph.errors import InputError, counted, listing
from morphograph.io.formats import FORMATS
from morphograph.io.sheets import write_sheet
from morphograph.plan.folder import ResultsFolder

_HINTS = {
    "swc": ["voxel_size: [0.4, 0.4, 0.5]  # if coordinates are voxels", "neurites: [dendrite]  # to leave out axons"],
    "mask": ["voxel_size: [0.5, 0.5]  # x, y[, z] of a pixel", "objects: each  # if an image holds many cells"],
    "network": ["network_type: drive  # for OpenStreetMap extracts: all, drive, walk or bike"],
    "warp": ["parcel_voxels: [15]"],
}
_STUDY_HINTS = ["covariates: [age, sex]  # columns of the sheet", "metadata: {table: animals.xlsx, key: subject}"]
_REQUIRED_FOR_WARPS = {"labels": "a label volume in the template's space", "groups": "[reference, other]"}
Answers = dict[str, str | list[str] | None]


def scaffold(
    folder: Path, kind: str | None, labels: str | None, label_table: str | None, groups: list[str] | None
) -> str:
    """Write both files, never over existing ones, and say what to do next."""
    sheet, config = folder / "samples.tsv", folder / "config.yaml"
    if not folder.is_dir():
        raise InputError("is not a folder. Give the folder that holds the samples.", folder)
    if present := [str(path) for path in (sheet, config) if path.exists() or path.is_symlink()]:
        raise InputError(
            f"Nothing was written, so as not to overwrite {' and '.join(present)}. Move away what you want made anew."
        )
    kind, files = _choose_files(folder, kind)
    tree = read_tree(folder, files, kind)
    found = sorted({row["group"] for row in tree.rows} - {""})
    answers: Answers = {"groups": groups} if groups else {}
    if kind == "warp":
        answers = _ask_about_warps(labels, label_table, groups, found)
    _write_new(sheet, write_sheet(tree.rows))
    _write_new(config, _config_text(_dataset_name(folder), kind, answers, "subject" in tree.levels))
    lines = [f"Found {len(tree.rows):,} samples of kind {kind}{f' in the groups {listing(found)}' if found else ''}."]
    lines += [*_about_levels(tree), f"Wrote {sheet} and {config}."]
    if not found:
        lines.append(f"To compare groups, fill in the group column of {sheet}.")
    lines += [f"Set `{key}` in {config}: {_REQUIRED_FOR_WARPS[key]}." for key, value in answers.items() if not value]
    return "\n".join([*lines, f"Then run: morphograph run {shlex.quote(str(config))}"])


def _choose_files(folder: Path, kind: str | None) -> tuple[str, list[Path]]:
    by_kind = files_by_kind(folder)
    if not by_kind:
        raise InputError(f"holds no file with a known ending ({', '.join(FORMATS)}).", folder)
    counts = ", ".join(f"{len(files)} {name}" for name, files in by_kind.items())
    if kind is None:
        likely = [name for name in by_kind if name != "mask" or not masks_are_incidental(by_kind)]
        kind = likely[0] if len(likely) == 1 else _ask(f"Which kind of files to use ({counts})").lower()
    if kind not in by_kind:
        raise InputError(f"holds files of these kinds: {counts}. Name one of them with --kind.", folder)
    return kind, by_kind[kind]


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


def _config_text(name: str, kind: str, answers: Answers, has_subject: bool) -> str:
    lines = [f"kind: {kind}", "samples: samples.tsv"]
    lines.append(f"{'' if has_subject else '# '}subject: subject  # the column whose rows are not independent")
    for key, value in answers.items():
        lines.append(f"{key}: {_quoted(value)}" if value else f"# {key}:  # required: {_REQUIRED_FOR_WARPS[key]}")
    if "groups" not in answers:
        lines.append("# groups: [control, treated]  # to test each group against the first")
    lines += [f"# {hint}" for hint in _STUDY_HINTS + _HINTS[kind]]
    header = "# Input paths are relative to this file; results go to results/ in the folder where you run."
    return "\n".join([header, "datasets:", f"  {_quoted(name)}:", *(f"    {line}" for line in lines), ""])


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


def _about_levels(tree: Tree) -> list[str]:
    if len(tree.levels) < 2:
        return []
    lines = [f"The levels of subfolders became the columns {listing(tree.levels)}."]
    if "subject" in tree.levels:
        subjects = sorted({row["subject"] for row in tree.rows})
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


def _ask(question: str) -> str:
    try:
        return input(f"{question}: ").strip()
    except EOFError:
        print()
        return ""


def _ask_about_warps(labels: str | None, table: str | None, groups: list[str] | None, found: list[str]) -> Answers:
    labels = labels or _ask("Label volume in the template's space (a NIfTI file)")
    if labels and not table:
        table = _ask("Its table of index, name, compartment (Enter for FreeSurfer numbering)")
    answers: Answers = {"labels": labels and _absolute(labels), "groups": groups or _ask_groups(found)}
    return answers | ({"label_table": _absolute(table)} if table else {})


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())


def _ask_groups(found: list[str]) -> list[str] | None:
    reference = _ask(f"Reference (control) group, of {listing(found)}") if len(found) > 1 else ""
    if reference not in found:
        return None
    others = [group for group in found if group != reference]
    other = _ask(f"Group to compare with it, of {listing(others)} (Enter for all)") if len(others) > 1 else ""
    if not other:
        return [reference, *others]
    return [reference, other] if other in others else None
