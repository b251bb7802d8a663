"""The end of reading: qc.tsv, and the design of the samples that are kept."""

from collections.abc import Iterable
from typing import NamedTuple

from morphograph.errors import ProblemsError, StrPath, counted, listing, log
from morphograph.io.archives import load_records
from morphograph.io.sheets import Row
from morphograph.io.tables import write_table
from morphograph.study.design import Design, save_design
from morphograph.study.estimability import model_problems, size_problems
from morphograph.study.exclusions import Facts, Record, design_of_kept
from morphograph.study.flag_summaries import flag_cells, flag_summary, subject_rows
from morphograph.study.flags import with_flags

OK, EXCLUDED = "ok", "excluded"
# The sheet's own columns follow this one in qc.tsv.
LAST_OWN_COLUMN = "duplicate_of"


class PlannedStudy(NamedTuple):
    """The study before any file is read. `rows` are the sheet's, by sample; `notices` are about the sheet."""

    design: Design
    rows: dict[str, Row]
    notices: list[str]


def load_all_records(batches: Iterable[StrPath]) -> list[Record]:
    """The records that the reading jobs stored."""
    return [Record(*stored) for path in batches for stored in load_records(path)]


def save_quality(
    records: list[Record],
    study: PlannedStudy,
    table: StrPath,
    design: StrPath,
    by_subject: StrPath | None = None,
    must_be_testable: bool = False,
) -> Design:
    """Flag samples and write the files. Where a dataset gives only tests, exclusions must leave them possible."""
    for notice in study.notices:
        log.warning(notice)
    kept = design_of_kept(study.design, records)
    _note_untested(kept)
    if must_be_testable and (problems := [*size_problems(kept, single_cases=True)] or [*model_problems(kept)]):
        raise ProblemsError([f"without the excluded samples and exact copies, {problem}" for problem in problems])
    records = with_flags(records, kept)
    for sentence in flag_summary(records, kept):
        log.warning(sentence)
    _write_rows(quality_rows(records, study, kept), table)
    if by_subject:
        _write_rows(subject_rows(records, kept), by_subject)
    save_design(kept, design)
    return kept


def _write_rows(rows: list[Facts], path: StrPath) -> None:
    from pandas import DataFrame

    # Counts stay whole numbers where an excluded sample leaves a gap.
    counts = {name for row in rows for name, value in row.items() if type(value) is int}
    fractions = {name for row in rows for name, value in row.items() if type(value) is float}
    write_table(DataFrame(rows).astype(dict.fromkeys(counts - fractions, "Int64")), path)


def _note_untested(design: Design) -> None:
    if design.copy_of:
        log.warning(
            "Exact copies of another sample (duplicate_of in qc.tsv): %s. Tests and classifiers count each only once.",
            listing((copy for copy, _ in design.copy_of), 3),
        )
    if design.contested:
        log.warning("Copies with different labels, and so not tested: %s.", listing(sorted(design.contested), 6))
    if design.predictor and (missing := design.predictor.values.count(None)):
        log.warning("Not tested, for want of '%s': %s.", design.predictor.name, counted(missing, "sample"))


def quality_rows(records: Iterable[Record], study: PlannedStudy, kept: Design) -> list[Facts]:
    """The rows of qc.tsv: what was found, then the sheet's own columns.

    A column of the sheet that has the name of one of ours, and says something else, gets `sheet_` in front.
    """
    records = sorted(records, key=lambda record: record.sample)
    group_of, copy_of = dict(zip(study.design.samples, study.design.groups, strict=True)), dict(kept.copy_of)
    has_objects = any(record.sample != record.source for record in records)
    # In the order of a good record, whichever sample came first.
    good_first = sorted(records, key=lambda record: bool(record.reason))
    facts = dict.fromkeys(name for record in good_first for name in record.facts)
    found = [
        {
            "sample": record.sample,
            "group": group_of[record.source],
            **({"source": record.source} if has_objects else {}),
            "status": EXCLUDED if record.reason else OK,
            "reason": record.reason,
            **flag_cells(record.flags),
            **{name: record.facts.get(name) for name in facts},
            LAST_OWN_COLUMN: copy_of.get(record.sample, ""),
        }
        for record in records
    ]
    own = [study.rows[record.source] for record in records]
    headings = _free_headings(own, found)
    return [ours | {headings[name]: row[name] for name in headings} for ours, row in zip(found, own, strict=True)]


def _free_headings(own: list[Row], found: list[Facts]) -> dict[str, str]:
    """For each column of the sheet that adds something, its name in qc.tsv."""
    headings: dict[str, str] = {}
    for name in own[0]:
        is_repeat = name == "group" and all(row[name] == ours[name] for row, ours in zip(own, found, strict=True))
        if name != "sample" and not is_repeat:
            heading = name
            while heading in found[0] or heading in headings.values() or (heading != name and heading in own[0]):
                heading = f"sheet_{heading}"
            headings[name] = heading
    return headings
