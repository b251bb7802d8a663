"""What the console says when a run has ended, from the receipts. Jobs on a cluster have no other way to it."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from morphograph.plan.receipts import Receipt, read_receipts
from morphograph.plan.running import INTERRUPTED
from morphograph.plan.steps import log_of
from morphograph.plan.steps.step import REPORT, SUMMARY

MAX_NOTICES, MAX_FAILURES = 12, 3
# With less room than this, a job may have died without being able to say why.
FULL_DISK_BYTES = 200_000


def interruptions(receipts: Mapping[str, Receipt]) -> list[str]:
    """A sentence for each job that was killed while it worked on a sample."""
    return [
        f"{_subject(name, receipt)} was killed."
        for name, receipt in receipts.items()
        if receipt.started and not receipt.finished and not receipt.failure and receipt.sample
    ][:MAX_FAILURES]


def _subject(name: str, receipt: Receipt) -> str:
    return f"the job {name}, on sample '{receipt.sample}'," if receipt.sample else f"the job {name}"


def outcome(title: str, folder: Path, interrupted: bool = False) -> str:
    """The findings and the report's path; or, where there is no report, the notices and why jobs stopped."""
    receipts = read_receipts(folder)
    if any(name.startswith("report_") and receipt.finished for name, receipt in receipts.items()):
        return f"\n{(folder / SUMMARY).read_text('utf-8')}\nReport: {folder.absolute() / REPORT}"
    notices = [notice for receipt in receipts.values() for notice in receipt.notices]
    lines = notices[:MAX_NOTICES]
    if len(notices) > MAX_NOTICES:
        lines.append(f"and {len(notices) - MAX_NOTICES:,} more notices, in the logs under {folder}.")
    if not interrupted:
        lines += list(_failures(folder, receipts))[:MAX_FAILURES]
    return "\n".join([f"\n{title}", *(f"  - {line}" for line in lines)]) if lines else ""


def _failures(folder: Path, receipts: Mapping[str, Receipt]) -> Iterator[str]:
    is_full = folder.exists() and shutil.disk_usage(folder).free < FULL_DISK_BYTES
    if is_full:
        yield f"The disk that holds {folder} is full. Free some space and run the same command again."
    told = set()
    for name, receipt in receipts.items():
        if (
            receipt.finished
            or not receipt.started
            or receipt.failure == INTERRUPTED
            or (is_full and not receipt.failure)
        ):
            continue
        cause = receipt.failure or (
            "was killed, most likely for lack of memory or time. Give it more, or leave that sample out."
        )
        if cause not in told or not receipt.failure:
            told.add(cause)
            subject = _subject(name, receipt)
            yield f"{subject[0].upper()}{subject[1:]} {cause}\n    (log: {folder / log_of(name)})"
