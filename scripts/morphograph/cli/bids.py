"""The scans of a BIDS derivatives folder, such as fMRIPrep's, and the variables that its tables give them."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from morphograph.cli.finding import affine_beside
from morphograph.errors import InputError, counted, listing, suggest
from morphograph.io.sheets import PATH_COLUMNS, Row, read_sheet
from morphograph.io.warp_names import SUBJECT_SPACES, entities
from morphograph.study.metadata import match_ids

# fMRIPrep registers every subject to this template, whichever others are asked for.
USUAL_SPACE = "MNI152NLin2009cAsym"
OWN_COLUMNS = ("sample", "subject", "session", "visit", "years", *PATH_COLUMNS)
_TRANSFORM = re.compile(r"sub-.*(_xfm\.(h5|nii|nii\.gz)|_target-.*_warp\.h5)")
_SCAN_ENTITIES = ("sub", "ses", "acq", "rec", "run")
_PARTICIPANT, _SESSION = "participant_id", "session_id"


class Scan(NamedTuple):
    """A transform to the template `space`, which is "" if its name gives none.

    `root` is the folder above the subject's, and `names` are the entities of the file and of its folders.
    """

    path: Path
    root: Path
    space: str
    names: dict[str, str]

    @property
    def sample(self) -> str:
        """Such as sub-01_ses-2."""
        return "_".join(f"{key}-{self.names[key]}" for key in _SCAN_ENTITIES if key in self.names)

    @property
    def subject(self) -> str:
        """Such as sub-01."""
        return f"sub-{self.names['sub']}"

    @property
    def session(self) -> str:
        """Such as ses-2, or ""."""
        return f"ses-{self.names['ses']}" if "ses" in self.names else ""


def is_transform(path: Path) -> bool:
    """Whether the file has the BIDS name of a nonlinear transform, in either direction."""
    return bool(_TRANSFORM.fullmatch(path.name))


def scans_to_templates(folder: Path, transforms: list[Path]) -> list[Scan]:
    """Of forward transforms with BIDS names, those from a subject's anatomy to a template."""
    scans = [_scan(folder, path) for path in transforms]
    return [
        scan
        for scan in scans
        if scan.names.get("from", "T1w").lower() in SUBJECT_SPACES and scan.space.lower() not in {"", *SUBJECT_SPACES}
    ]


def scans_in_subject_folders(folder: Path, warps: list[Path]) -> list[Scan]:
    """Warps under ANTs' own names, if they lie one to a scan in the `sub-` folders of one dataset."""
    if not all(any(part.startswith("sub-") for part in path.relative_to(folder).parent.parts) for path in warps):
        return []
    scans = [_scan(folder, path)._replace(space="") for path in warps]
    is_one_dataset = len({scan.root for scan in scans}) == 1 and all("sub" in scan.names for scan in scans)
    return scans if is_one_dataset and len({scan.sample for scan in scans}) == len(scans) else []


def _scan(folder: Path, path: Path) -> Scan:
    folders = path.relative_to(folder).parent.parts
    above = list(takewhile(lambda part: not part.startswith("sub-"), folders))
    names = entities(path.name) | entities("_".join(folders[len(above) :]))
    space = names.get("to", names.get("target", ""))
    cohort = f"+{names['cohort']}" if "cohort" in names else ""
    return Scan(path, folder.joinpath(*above), space + cohort, names)


def space_of_labels(labels: str | None) -> str:
    """The template that a TemplateFlow or BIDS name gives; "" if it gives none."""
    names = entities(Path(labels or "").name)
    space = names.get("tpl", names.get("space", ""))
    return f"{space}+{names['cohort']}" if space and "cohort" in names else space


def choose_space(scans: list[Scan], wanted: str | None, labels: str | None) -> str:
    """The template that is asked for, or else that of the labels, or else the one with most scans."""
    counts = Counter(scan.space for scan in scans)
    if wanted and wanted not in counts:
        raise InputError(f"There is no transform to the template '{wanted}'. {suggest(wanted, sorted(counts))}")
    of_labels = space_of_labels(labels)
    return wanted or min(counts, key=lambda space: (space != of_labels, -counts[space], space != USUAL_SPACE, space))


def one_for_each_scan(scans: list[Scan]) -> list[Scan]:
    """The T1w's composite before any other, and a subject's sessions before their average."""
    roots_of_subject = Counter(subject for subject, _ in {(scan.subject, scan.root) for scan in scans})
    if max(roots_of_subject.values()) > 1:
        roots = listing(sorted({str(scan.root) for scan in scans}))
        raise InputError(f"The same subjects have transforms in several folders ({roots}). Run init on one of them.")
    with_sessions = {scan.subject for scan in scans if scan.session}
    chosen: dict[str, Scan] = {}
    for scan in sorted(scans, key=lambda scan: (scan.names.get("from") != "T1w", scan.path.suffix != ".h5")):
        if scan.session or scan.subject not in with_sessions:
            chosen.setdefault(scan.sample, scan)
    return [chosen[sample] for sample in sorted(chosen)]


def about_scans(scans: list[Scan], to_any_template: list[Scan]) -> list[str]:
    """Lines on the chosen scans, and on the transforms to templates that were not chosen."""
    space, subjects = scans[0].space, {scan.subject for scan in scans}
    target = f", registered to {space}" if space else ""
    lines = [f"Found {counted(len(scans), 'scan')} of {counted(len(subjects), 'subject')} in BIDS layout{target}."]
    if others := sorted({scan.space for scan in to_any_template} - {space}):
        lines.append(f"There are also transforms to {listing(others)}; for those, give `--space {others[0]}`.")
    if lacking := sorted({scan.subject for scan in to_any_template} - subjects):
        lines.append(f"There is no transform to {space} for {listing(lacking, 5)}.")
    chosen = {scan.path for scan in scans}
    if spare := [scan.path.name for scan in to_any_template if scan.space == space and scan.path not in chosen]:
        lines.append(f"Passed over {listing(spare, 3)}: further transforms of scans that are listed.")
    if pooled := [scan.subject for scan in scans if not scan.session and _has_several_sessions(scan)]:
        lines.append(
            f"One transform serves all sessions of {listing(pooled, 3)}, so it shows no change between them. For that, "
            "register each session, as fMRIPrep does with `--subject-anatomical-reference sessionwise`."
        )
    return lines


def _has_several_sessions(scan: Scan) -> bool:
    return len(list((scan.root / scan.subject).glob("ses-*"))) > 1


def read_rows(folder: Path, scans: list[Scan]) -> tuple[list[Row], list[str]]:
    """A row for each scan, and lines on where its variables came from. Several folders of subjects are groups."""
    rows = [_own_cells(folder, scan) for scan in scans]
    roots, used = sorted({scan.root for scan in scans}), []
    for root in roots:
        own = [row for row, scan in zip(rows, scans, strict=True) if scan.root == root]
        if len(roots) > 1:
            for row in own:
                row["group"] = root.relative_to(folder).as_posix()
        for table, subject in _tables(root, sorted({row["subject"] for row in own})):
            _join(table, [row for row in own if subject in (None, row["subject"])], is_of_one_subject=bool(subject))
            used.append(_as_shown(table.parents[1] / "sub-*/sub-*_sessions.tsv" if subject else table))
    lines = [f"Variables come from {listing(dict.fromkeys(used))}." if used else "No participants.tsv was found."]
    unknown = sorted({row["subject"] for row in rows if set(row) <= set(OWN_COLUMNS)})
    if used and unknown:
        lines.append(f"They give nothing for {counted(len(unknown), 'subject')}: {listing(unknown, 5)}.")
    return rows, lines


def _as_shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _own_cells(folder: Path, scan: Scan) -> Row:
    row = {"sample": scan.sample, "path": scan.path.relative_to(folder).as_posix(), "subject": scan.subject}
    if scan.session:
        row["session"] = scan.session
    if affine := affine_beside(scan.path):
        row["affine"] = affine.relative_to(folder).as_posix()
    return row


def _tables(root: Path, subjects: list[str]) -> Iterator[tuple[Path, str | None]]:
    """Each table, with its subject if it has just one. Later ones overrule: sessions, and then derivatives."""
    root = root.resolve()
    above = [folder.parent for folder in (root, *root.parents) if folder.name == "derivatives"][:1]
    datasets = [*above, root / "sourcedata", root / "sourcedata" / "raw", root]
    names: list[tuple[str, str | None]] = [("participants.tsv", None), ("sessions.tsv", None)]
    names += [(f"{subject}/{subject}_sessions.tsv", subject) for subject in subjects]
    return ((dataset / name, subject) for name, subject in names for dataset in datasets if (dataset / name).is_file())


def _join(path: Path, rows: list[Row], is_of_one_subject: bool) -> None:
    """Add a table's cells to the rows, in place. A table with sessions gives each row those of its own session."""
    table = read_sheet(path, [_SESSION if is_of_one_subject else _PARTICIPANT])
    keys = {_SESSION: "session"} if _SESSION in table.columns else {}
    if not is_of_one_subject:
        keys[_PARTICIPANT] = "subject"
    by_id: dict[tuple[str, ...], Row] = {}
    for entry, line in zip(table.rows, table.lines, strict=True):
        if by_id.setdefault(tuple(_bare(entry[key]) for key in keys), entry) != entry:
            ids = " ".join(entry[key] for key in keys)
            raise InputError(f"{ids} has two rows that differ. Keep one, or give each its {_SESSION}.", path, line)
    partners = {
        column: match_ids({_bare(row.get(column, "")) for row in rows}, {_bare(entry[key]) for entry in table.rows})
        for key, column in keys.items()
    }
    for row in rows:
        own_id = tuple(partners[column].get(_bare(row.get(column, "")), "") for column in keys.values())
        entries = [by_id[own_id]] if own_id in by_id else []
        if "session" not in row and _SESSION in keys:  # the average of a subject's sessions
            entries = [entry for ids, entry in by_id.items() if ids[1:] == own_id[1:]]
        row.update(_shared_cells(entries))


def _bare(name: str) -> str:
    return re.sub(r"^(sub|ses)-", "", name)


def _shared_cells(entries: list[Row]) -> Row:
    """The known values on which all entries agree. A column with a name that the sheet needs is renamed."""
    return {
        f"bids_{column}" if column in OWN_COLUMNS else column: cell
        for column, cell in (entries[0] if entries else {}).items()
        if column not in (_PARTICIPANT, _SESSION)
        and cell.lower() not in ("", "n/a")
        and all(entry[column] == cell for entry in entries)
    }
