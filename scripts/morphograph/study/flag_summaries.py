"""The flags in words: for a sample, for a subject and for the cohort."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from statistics import median

from morphograph.errors import counted, listing
from morphograph.study.design import Design
from morphograph.study.exclusions import Facts, Flag, Record
from morphograph.study.flags import FLAG_TITLES, NEURITE_TYPES, QUANTITIES

NAMED = 3


def flag_cells(flags: Iterable[Flag]) -> dict[str, str]:
    """The columns `flags` and `flag_details`."""
    ordered = sorted(flags, key=lambda flag: list(FLAG_TITLES).index(flag.name))
    return {
        "flags": " ".join(flag.name for flag in ordered),
        "flag_details": "; ".join(flag.detail for flag in ordered),
    }


def subject_rows(records: list[Record], design: Design) -> list[Facts]:
    """The rows of qc_subjects.tsv: one for each subject in each group, with the flags that most of its samples have."""
    members = defaultdict(list)
    for record, subject, group in zip(_kept(records, design), design.subjects, design.groups, strict=True):
        members[subject, group].append(record)
    return [
        {
            "subject": subject,
            "group": group,
            "n": len(own),
            "n_flagged": sum(bool(record.flags) for record in own),
            **flag_cells(_prevailing_flags(own)),
            **_typical_facts(own),
        }
        for (subject, group), own in sorted(members.items())
    ]


def _kept(records: list[Record], design: Design) -> list[Record]:
    by_sample = {record.sample: record for record in records}
    return [by_sample[sample] for sample in design.samples]


def _bearers(name: str, records: list[Record]) -> list[tuple[Record, str]]:
    return [(record, flag.detail) for record in records for flag in record.flags if flag.name == name]


def _typical_detail(name: str, bearers: list[tuple[Record, str]]) -> str:
    """That of the middle sample for a quantity, and else the commonest."""
    if name in QUANTITIES:
        return sorted(bearers, key=lambda bearer: bearer[0].facts[name])[len(bearers) // 2][1]
    return Counter(detail for _, detail in bearers).most_common(1)[0][0]


def _prevailing_flags(own: list[Record]) -> Iterator[Flag]:
    for name in FLAG_TITLES:
        if 2 * len(bearers := _bearers(name, own)) > len(own):
            yield Flag(name, _typical_detail(name, bearers))


def _typical_facts(own: list[Record]) -> Facts:
    known = {name: [record.facts[name] for record in own if name in record.facts] for name in FLAG_TITLES}
    facts = {name: median(known[name]) for name in QUANTITIES if known[name]}
    if known[NEURITE_TYPES]:
        facts[NEURITE_TYPES] = Counter(known[NEURITE_TYPES]).most_common(1)[0][0]
    return facts


def flag_summary(records: list[Record], design: Design) -> list[str]:
    """A sentence for each set of flagged samples. Flags that fall on the same samples share one."""
    kept = _kept(records, design)
    findings = defaultdict(list)
    for name in FLAG_TITLES:
        if bearers := _bearers(name, kept):
            findings[frozenset(record.sample for record, _ in bearers)].append(_finding(name, bearers))
    return [
        f"Flagged in qc.tsv and kept, {_whom(samples, design)}: {'; '.join(found)}."
        for samples, found in findings.items()
    ]


def _finding(name: str, bearers: list[tuple[Record, str]]) -> str:
    """With the figures where one sample's can stand for all."""
    is_alike = len({detail for _, detail in bearers}) == 1
    if name in QUANTITIES:
        values = [record.facts[name] for record, _ in bearers]
        is_alike = max(values) / min(values) <= QUANTITIES[name].tolerance
    return _typical_detail(name, bearers) if is_alike else FLAG_TITLES[name]


def _whom(samples: frozenset[str], design: Design) -> str:
    """Whole groups or subjects by their names, and else the samples by theirs."""
    rows = [row for row, sample in enumerate(design.samples) if sample in samples]
    count = counted(len(rows), "sample")
    for labels in (design.groups, design.subjects):
        names, sizes = sorted({labels[row] for row in rows}), Counter(labels)
        if len(names) < len(rows) == sum(sizes[name] for name in names) and all(names):
            return f"{count} (all of {listing(names, NAMED)})"
    groups = {design.groups[row] for row in rows}
    if len(rows) > NAMED and len(groups) == 1 and all(groups) and design.pairs:
        return f"{count} (all in the group {groups.pop()})"
    return f"{count} ({listing(sorted(samples), NAMED)})"
