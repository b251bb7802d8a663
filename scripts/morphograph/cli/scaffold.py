"""`morphograph init`: a sample sheet and a short config for a folder of files."""

import json
import os
import re
import shlex
from collections import Counter
from pathlib import Path

from morphograph.errors import InputError, listing
from morphograph.io.formats import FORMATS, ending
from morphograph.io.sheets import write_sheet

_HINTS = {
    "swc": ["voxel_size: [0.4, 0.4, 0.5]  # if coordinates are voxels", "neurites: [dendrite]  # to leave out axons"],
    "mask": ["voxel_size: [0.5, 0.5]  # x, y[, z] of a pixel", "objects: each  # if an image holds many cells"],
    "network": ["network_type: drive  # for OpenStreetMap extracts: all, drive, walk or bike"],
    "warp": ["covariates: [age, sex]  # columns of the sheet", "parcel_voxels: [15]"],
}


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
    kind, files = _find_samples(folder, kind)
    rows = _rows(folder, files, kind)
    found = sorted({str(row["group"]) for row in rows} - {""})
    lines, to_do = [f"kind: {kind}", "samples: samples.tsv"], []
    if not found:
        to_do.append(f"To compare groups, fill in the group column of {sheet}.")
    if kind == "warp":
        labels = labels or _ask("Label volume in the template's space (a NIfTI file)")
        label_table = label_table or (
            labels and _ask("Its table of index, name, compartment (Enter for FreeSurfer numbering)")
        )
        groups = groups or _ask_groups(found)
        answers = {"labels": labels and str(Path(labels).expanduser().absolute()), "groups": groups}
        answers |= {"label_table": str(Path(label_table).expanduser().absolute())} if label_table else {}
        wanted = {"labels": "a label volume in the template's space", "groups": "[reference, other]"}
        lines += [
            f"{key}: {json.dumps(value, ensure_ascii=False)}" if value else f"# {key}:  # required: {wanted[key]}"
            for key, value in answers.items()
        ]
        to_do += [f"Set `{key}` in {config}: {wanted[key]}." for key, value in answers.items() if not value]
    lines += [f"# {hint}" for hint in ["subject: animal  # a column whose rows are not independent", *_HINTS[kind]]]
    name = re.sub(r"\W+", "_", folder.resolve().name).strip("_") or "cohort"
    header = [
        "# Input paths are relative to this file; results go to results/ in the folder where you run.",
        "datasets:",
        f"  {json.dumps(name, ensure_ascii=False)}:",
    ]
    try:
        for path, text in (
            (sheet, write_sheet(rows)),
            (config, "\n".join([*header, *(f"    {line}" for line in lines), ""])),
        ):
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        raise InputError(
            f"cannot be written to ({error.strerror}). Run init on a folder of links to the files.", folder
        ) from error
    summary = f"Found {len(rows):,} samples of kind {kind}" + (f" in the groups {listing(found)}." if found else ".")
    return "\n".join(
        [summary, f"Wrote {sheet} and {config}.", *to_do, f"Then run: morphograph run {shlex.quote(str(config))}"]
    )


def _ask(question: str) -> str:
    try:
        return input(f"{question}: ").strip()
    except EOFError:
        print()
        return ""


def _ask_groups(found: list[str]) -> list[str] | None:
    reference = _ask(f"Reference (control) group, of {listing(found)}") if len(found) > 1 else ""
    others = [group for group in found if group != reference]
    if reference not in found:
        return None
    other = others[0] if len(others) == 1 else _ask(f"Group to compare with it, of {listing(others)}")
    return [reference, other] if other in others else None


def _kind_of(path: Path) -> str | None:
    known = ending(path)
    if "inverse" in path.name.lower() and known in (".nii", ".nii.gz", None):
        return None
    if path.suffix.lower() == ".h5":
        return "warp"
    if known in (".nii", ".nii.gz"):
        from morphograph.brain.warps import open_image

        try:
            return "warp" if len(open_image(path).shape) == 5 else "mask"
        except InputError:
            return "warp" if "warp" in path.name.lower() else "mask"
    return FORMATS[known][0] if known else None


def _find_samples(folder: Path, kind: str | None) -> tuple[str, list[Path]]:
    by_kind: dict[str, list[Path]] = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        # Hidden folders, and this workflow's own results.
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith((".", "__")) and not Path(parent, name, "work/design.tsv").exists()
        )
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if its_kind := _kind_of(path):
                by_kind.setdefault(its_kind, []).append(path)
    counts = ", ".join(f"{len(files)} {name}" for name, files in by_kind.items())
    # Images beside warps are their sources, and a few beside many traces or networks are pictures of them.
    if (
        "mask" in by_kind
        and kind is None
        and ("warp" in by_kind or 5 * len(by_kind["mask"]) <= max(map(len, by_kind.values())))
    ):
        del by_kind["mask"]
    if not by_kind:
        raise InputError(f"holds no file with a known ending ({', '.join(FORMATS)}, .h5).", folder)
    kind = kind or (
        next(iter(by_kind)) if len(by_kind) == 1 else _ask(f"Which kind of files to use ({counts})").lower()
    )
    if kind not in by_kind:
        raise InputError(f"holds files of these kinds: {counts}. Name one of them with --kind.", folder)
    return kind, by_kind[kind]


def _rows(folder: Path, files: list[Path], kind: str) -> list[dict[str, object]]:
    relative = [path.relative_to(folder) for path in files]
    stems = [path.name[: -len(ending(path) or path.suffix)] for path in relative]
    stems = [re.sub(r"_?\d?Warp$|\.CNG$", "", stem) or stem for stem in stems]
    # Groups are the first level of subfolders at which the files part ways.
    levels = range(max(len(path.parts) for path in relative) - 1)
    level = next((k for k in levels if len({path.parts[:-1][k : k + 1] for path in relative}) > 1), None)
    groups = ["" if level is None else "".join(path.parts[:-1][level : level + 1]) for path in relative]
    if len(set(groups)) == len(groups) > 2:
        groups = [""] * len(groups)  # a folder for each sample
    repeats = Counter(stems)
    rows = []
    for path, stem, group in zip(relative, stems, groups, strict=True):
        row: dict[str, object] = {
            "sample": stem if repeats[stem] == 1 else path.as_posix(),
            "path": path.as_posix(),
            "group": group,
        }
        affine = path.with_name(re.sub(r"1Warp\.nii(\.gz)?$", "0GenericAffine.mat", path.name))
        rows.append(
            row
            | (
                {"affine": affine.as_posix()}
                if kind == "warp" and affine != path and (folder / affine).exists()
                else {}
            )
        )
    return rows
