"""Which samples go on to the analyses. One bad sample is excluded and named; a fault of the machine never is."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from morphograph.errors import InputError, is_machine_fault, listing, log
from morphograph.study.design import Design
from morphograph.study.members import Member

MAX_EXCLUDED_SHARE = 0.1
Facts = dict[str, Any]


class Flag(NamedTuple):
    """What sets a kept sample apart: a short name, and the figures in plain words."""

    name: str
    detail: str


class Record(NamedTuple):
    """What reading found out about one sample. `source` is its row of the sheet, which may hold many objects.

    A sample with a `reason` is excluded, and one with `flags` is kept. Samples with one `checksum` are exact copies.
    `signature` is a few numbers by which a near-copy of a graph is known.
    """

    sample: str
    source: str
    facts: Facts
    checksum: str = ""
    reason: str = ""
    flags: tuple[Flag, ...] = ()
    signature: tuple[float, ...] = ()

    def flagged(self, name: str, detail: str | None) -> "Record":
        """With one more flag, if there is a detail to give."""
        return self._replace(flags=(*self.flags, Flag(name, detail))) if detail else self


def read_or_exclude(member: Member, read: Callable[[Member], list[Record]]) -> list[Record]:
    """The records that `read` returns, or one that says why the file could not be read."""
    try:
        return read(member)
    except Exception as error:  # a decoder's own failure on one odd file must not sink the cohort either
        if is_machine_fault(error):
            raise
        log.info("Reading %s failed", member.path, exc_info=True)
        if isinstance(error, InputError):
            reason = str(error).replace(member.path, member.written)
        else:
            reason = f"{member.written}: could not be read ({error!r}). Export it again."
        return [Record(member.sample, member.sample, {}, reason=reason)]


def design_of_kept(planned: Design, records: Iterable[Record]) -> Design:
    """The design without the excluded samples, and with exact copies marked. Stops if too many would go."""
    records = sorted(records, key=lambda record: record.sample)
    kept = [record for record in records if not record.reason]
    _stop_if_too_many(planned, [record for record in records if record.reason], {record.source for record in kept})
    sources = {record.sample: record.source for record in kept}
    return planned.of_measured(sources, {record.sample: record.checksum for record in kept})


def _stop_if_too_many(planned: Design, excluded: list[Record], kept_rows: set[str]) -> None:
    for record in excluded:
        log.warning("Excluded %s: %s", record.sample, record.reason)
    remedy = "Correct or remove the ones named above."
    lost = len(planned) - len(kept_rows)
    if lost > max(MAX_EXCLUDED_SHARE * len(planned), 1) or not kept_rows:
        raise InputError(f"{lost:,} of {len(planned):,} samples would be excluded, more than a tenth. {remedy}")
    left = Counter(group for sample, group in zip(planned.samples, planned.groups, strict=True) if sample in kept_rows)
    if emptied := sorted(group for group in set(planned.groups) if group and not left[group]):
        raise InputError(f"every sample of the group {listing(emptied)} would be excluded. {remedy}")
