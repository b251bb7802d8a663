"""A dataset's results folder: what morphograph made in it, and the only code that removes anything from it."""

import json
import os
import socket
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from morphograph import __version__
from morphograph.errors import InputError, listing
from morphograph.io.files import PARTIAL, write_text
from morphograph.plan import first_release, locks
from morphograph.plan.fingerprints import KnownFile
from morphograph.plan.identity import Identity, is_same_cohort
from morphograph.plan.jobs import Job
from morphograph.plan.receipts import Receipt, discard, read_receipts, receipt_path, was_edited, write_receipt
from morphograph.plan.steps.step import PROVENANCE

FORMAT_VERSION = 2
RECORD, INPUTS, LOCK = f"{PROVENANCE}/dataset.json", f"{PROVENANCE}/inputs.json", f"{PROVENANCE}/lock"
# What file managers and Snakemake leave in a folder unasked.
CLUTTER = (".DS_Store", "Thumbs.db", "desktop.ini", ".snakemake_timestamp")
_OTHER_PLACE = "Give the dataset another name, or set `results` to another folder"


class ResultsFolder:
    """Reading a folder changes nothing in it. The methods that write need `lock` first."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock: IO[Any] | None = None
        self.record = self._stored(RECORD)
        self.is_first_release = False
        if self.record.get("format", 0) > FORMAT_VERSION:
            raise InputError("holds results of a later release. Upgrade morphograph.", path)
        self.receipts = read_receipts(path) if self.record else {}

    def _stored(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / name).read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"cannot be read ({error}). Restore it, or move the folder away.", self.path / name
            ) from None

    def known_inputs(self) -> dict[str, KnownFile]:
        """The hashes that the last run took of the user's files."""
        return {path: KnownFile(*known) for path, known in self._stored(INPUTS).items()}

    def files_under(self, folder: str = "") -> Iterator[str]:
        """Relative paths, without the clutter and the half-written files."""
        for parent, folders, names in os.walk(self.path / folder):
            links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
            for name in names + links:
                if name not in CLUTTER and not name.startswith(PARTIAL):
                    yield Path(parent, name).relative_to(self.path).as_posix()

    def take_over(self) -> None:
        """For a folder without a record: find what the first release made in it, and refuse it if it is neither."""
        if self.record:
            return
        if os.path.lexists(self.path) and not self.path.is_dir():
            raise InputError(f"is a file, where the results folder would be. {_OTHER_PLACE}.", self.path)
        names = sorted(name for name in self.files_under() if name != LOCK)
        if names and not first_release.is_first_release(self.path, names):
            raise InputError(
                f"is not empty, and was not made by morphograph (it holds {listing(names, 3)}). Nothing was changed. "
                f"{_OTHER_PLACE}.",
                self.path,
            )
        self.is_first_release = bool(names)
        self.receipts = first_release.receipts_of(self.path, names)

    def check_cohort(self, identity: Identity) -> None:
        """Refuse a folder that holds the results of another cohort."""
        if self.is_first_release:
            before = first_release.samples_of(self.path)
            overlap = len(before & identity.samples.keys())
            if identity.is_source or not before or 2 * overlap > min(len(before), len(identity.samples)):
                return
            whose = f"with the samples {listing(sorted(before), 3)}"
        else:
            if not any(receipt.finished for receipt in self.receipts.values()):
                return
            recorded = Identity(**self.record["cohort"])
            if is_same_cohort(recorded, identity, self.path):
                return
            whose = f"from {recorded.origin}"
        raise InputError(
            f"holds the results of another cohort, {whose}. Nothing was changed. {_OTHER_PLACE}; or delete this one if "
            "you no longer need it.",
            self.path,
        )

    def check_free(self, jobs: Iterable[Job]) -> None:
        """Refuse to let Snakemake remove a file that morphograph did not make."""
        own = {name for receipt in self.receipts.values() for name in receipt.files}
        in_the_way = []
        for name in (name for job in jobs for name in job.declared):
            if (self.path / name).is_dir():
                in_the_way += [inner for inner in self.files_under(name) if inner not in own]
            elif name not in own and os.path.lexists(self.path / name):
                in_the_way.append(name)
        if in_the_way:
            raise InputError(
                f"holds files that morphograph did not make, under names that it now needs: {listing(in_the_way)}. "
                "Nothing was changed. Move or rename them.",
                self.path,
            )

    def check_unlocked(self) -> None:
        """Refuse a folder in which another run is at work."""
        if self._lock is None and not locks.is_free(self.path / LOCK):
            raise self._in_use()

    def _in_use(self) -> InputError:
        holder = (self.path / LOCK).read_text(encoding="utf-8").strip()
        return InputError(f"is in use by another run ({holder}). Wait until that has ended.", self.path)

    def lock(self) -> None:
        """Hold the folder until this process ends."""
        (self.path / PROVENANCE).mkdir(parents=True, exist_ok=True)
        file = (self.path / LOCK).open("a", encoding="utf-8")
        if not locks.take(file, wait=False):
            raise self._in_use()
        self._lock = file
        if self._stored(RECORD).get("run") != self.record.get("run"):
            raise InputError("was changed by another run while this one was being planned. Run again.", self.path)
        file.truncate(0)
        print(f"process {os.getpid()} on {socket.gethostname()}", file=file, flush=True)

    def busy_jobs(self) -> list[Path]:
        """The receipts of jobs that have outlived a killed run and are still at work."""
        unfinished = (name for name, receipt in self.receipts.items() if not receipt.finished)
        return [path for name in unfinished if not locks.is_free(path := receipt_path(self.path, name))]

    def reload(self) -> None:
        """Take in the receipts that jobs have written since."""
        self.receipts = read_receipts(self.path)

    def save(self, identity: Identity, config: dict[str, Any], inputs: dict[str, KnownFile]) -> None:
        """Record whose results these are, and from which settings (as a `config` would hold them) and inputs."""
        if self.is_first_release:
            # Before the record, so that no file is ever without an owner.
            for name, receipt in self.receipts.items():
                write_receipt(receipt_path(self.path, name), receipt)
            self.is_first_release = False
        self.record = {
            "format": FORMAT_VERSION,
            "morphograph": __version__,
            "run": f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} process {os.getpid()}",
            "settings": config,
            "cohort": identity._asdict(),
        }
        write_text(self.path / RECORD, json.dumps(self.record, indent=1))
        write_text(self.path / INPUTS, json.dumps(inputs))

    def remove(self, job_names: Iterable[str]) -> list[str]:
        """Remove what these jobs made, and their receipts. Returns notices of edited files, which are kept."""
        notices: list[str] = []
        emptied = set()
        # Last made, first removed: if this is cut short, no report outlives the tables that it is about.
        for job_name in sorted(job_names, key=lambda name: not name.startswith(("report_", "first_"))):
            receipt = self.receipts.pop(job_name)
            notices += filter(None, [discard(self.path, name, stamp) for name, stamp in receipt.files.items()])
            receipt_path(self.path, job_name).unlink(missing_ok=True)
            emptied |= {(self.path / name).parent for name in receipt.files}
            emptied.add(receipt_path(self.path, job_name).parent)
        for folder in sorted(emptied, reverse=True):
            self._prune(folder)
        return notices

    def _prune(self, folder: Path) -> None:
        """Remove half-written files, and then the folder and its parents as far as they are empty."""
        with suppress(OSError):
            for name in os.listdir(folder):
                if name.startswith(PARTIAL) or name == ".snakemake_timestamp":
                    (folder / name).unlink()
            while folder != self.path:
                folder.rmdir()
                folder = folder.parent

    def suspend(self, job_name: str) -> None:
        """Mark a job as not done, and leave its files."""
        receipt = self.receipts[job_name] = Receipt(files=self.receipts[job_name].files)
        write_receipt(receipt_path(self.path, job_name), receipt)

    def edited_files(self, job_name: str) -> list[str]:
        """Those of a job's files that somebody has changed."""
        return [name for name, stamp in self.receipts[job_name].files.items() if was_edited(self.path, name, stamp)]
