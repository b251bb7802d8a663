"""What every job does around its work: a log, a receipt, and a plain account of why it stopped."""

import json
import logging
import os
import platform
import resource
import shutil
import sys
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar

from morphograph.errors import DISK_FULL, InputError, StrPath, log
from morphograph.io.files import FileOwner
from morphograph.plan import locks
from morphograph.plan.receipts import Receipt, discard, read_receipt, receipt_path, stamp_of, write_receipt
from morphograph.plan.steps import log_of

# Those that a methods section should name. Each job notes its own, since each may run in its own environment.
LIBRARIES = {
    "NumPy": "numpy",
    "SciPy": "scipy",
    "numba": "numba",
    "scikit-learn": "sklearn",
    "scikit-image": "skimage",
    "imbalanced-learn": "imblearn",
    "PoreSpy": "porespy",
    "POT": "ot",
    "nibabel": "nibabel",
    "PyTorch": "torch",
}
INTERRUPTED = "was interrupted."
_Value = TypeVar("_Value")


class Task(NamedTuple):
    """What Snakemake hands to a script. `gate` is the design's fingerprint, for a job that has one.

    `keys` are the job's wildcards, `declared` the files that its rule names, and `libraries` what its code imports.
    """

    folder: str
    name: str
    fingerprint: str
    gate: str
    declared: list[str]
    keys: dict[str, Any]
    params: dict[str, Any]
    libraries: Collection[str] = ()

    def __repr__(self) -> str:
        return f"{self.name} ({self.fingerprint})"


class RunningJob(FileOwner):
    """A script's view of its job. Any file beyond the rule's outputs must be claimed before it is written."""

    def __init__(self, task: Task) -> None:
        self.task, self.folder, self.params = task, Path(task.folder), SimpleNamespace(**task.params)
        self.keys = task.keys
        self._path = receipt_path(self.folder, task.name)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._journal = self._path.open("ab", buffering=0)
        locks.take(self._journal, wait=True)
        self.receipt = read_receipt(self._path)
        self._used = set(task.declared)
        fresh = {"started": True, "finished": False, "gate": "", "sample": "", "failure": "", "notices": []}
        self.record(**fresh, fingerprint=task.fingerprint, files=dict.fromkeys(task.declared))

    def record(self, **event: Any) -> None:
        """Append to the receipt."""
        self.receipt.apply(event)
        self._journal.write(b"\n" + json.dumps(event).encode())

    def claim(self, path: StrPath) -> Path:
        """The path, free to be written. A file there that is not this job's own stops it."""
        name = self._name(path)
        if name in self.receipt.files:
            if notice := discard(self.folder, name, self.receipt.files[name]):
                log.warning(notice)
        elif os.path.lexists(path):
            raise InputError("was not made by morphograph, which now needs that name. Move or rename it.", path)
        self.record(claim=name)
        self._used.add(name)
        return super().claim(path)

    def reuse(self, path: StrPath) -> bool:
        """Whether the file is there already. If so it is left as it is, edited or not."""
        self._used.add(self._name(path))
        return Path(path).exists()

    def release(self, path: StrPath) -> None:
        """Make a file the user's, so that morphograph never removes it."""
        self.record(release=self._name(path))

    def copy_into(self, folder: StrPath, files: Iterable[Path]) -> None:
        """Fill a folder that is an output of the rule."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copyfile(file, self.claim(Path(folder, file.name)))

    def receipts(self, job_names: Iterable[str]) -> dict[str, Receipt]:
        """Those of other jobs of the dataset."""
        return {name: read_receipt(receipt_path(self.folder, name)) for name in job_names}

    def _name(self, path: StrPath) -> str:
        return Path(path).relative_to(self.folder).as_posix()

    def working_on(self, sample: str) -> None:
        """Note the sample in hand, so that it can be named if the job is killed."""
        log.info("Sample %s", sample)
        self.record(sample=sample)

    def each(self, samples: Mapping[str, _Value], kept: Iterable[str] | None = None) -> Iterator[tuple[str, _Value]]:
        """The samples one by one, each noted as the one in hand. With `kept`, the excluded ones are passed over."""
        wanted = samples.keys() if kept is None else set(kept)
        if not wanted >= samples.keys():
            self.record(gate=self.task.gate)
        for name in [name for name in samples if name in wanted]:
            self.working_on(name)
            yield name, samples[name]
        self.record(sample="")

    def finish(self) -> None:
        """Remove what an earlier run of this job made and this one did not, and stamp the rest."""
        receipt = self.receipt
        for name, stamp in list(receipt.files.items()):
            if name not in self._used and (notice := discard(self.folder, name, stamp)):
                log.warning(notice)
            if not (self.folder / name).exists():
                del receipt.files[name]
            elif stamp is None:
                receipt.files[name] = stamp_of(self.folder, name)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        receipt.peak_megabytes = round(peak / (2**20 if sys.platform == "darwin" else 2**10))
        receipt.cpu_seconds = round(time.process_time(), 1)
        used = sys.modules.keys() & self.task.libraries
        loaded = {name: sys.modules[module].__version__ for name, module in LIBRARIES.items() if module in used}
        receipt.versions = {"Python": platform.python_version(), **loaded}
        receipt.finished, receipt.sample = True, ""
        log.info("Versions: %s", json.dumps(receipt.versions))
        log.info("Finished: %.1f CPU s, peak %d MB", receipt.cpu_seconds, receipt.peak_megabytes)
        write_receipt(self._path, receipt)


class _Notices(logging.Handler):
    """Warnings go into the receipt, from where the console and the report show them."""

    def __init__(self, job: RunningJob) -> None:
        super().__init__(logging.WARNING)
        self.job = job

    def emit(self, record: logging.LogRecord) -> None:
        self.job.record(notice=record.getMessage())


@contextmanager
def running(snakemake: Any) -> Iterator[RunningJob]:
    """The frame of every script. A failure is recorded and ends the process, without a traceback on the console."""
    job = None
    try:
        task: Task = snakemake.params.task[0]
        job = RunningJob(task)
        logging.raiseExceptions = False  # or a full disk prints a traceback for each line
        logging.basicConfig(format="%(message)s", filename=job.folder / log_of(task.name), encoding="utf-8")
        logging.captureWarnings(True)
        log.setLevel(logging.INFO)
        log.addHandler(_Notices(job))
        yield job
        job.finish()
    except (Exception, KeyboardInterrupt) as error:
        cause = cause_of(error)
        log.info("Stopped: %s", cause, exc_info=not isinstance(error, InputError))
        with suppress(OSError):
            if job:
                job.record(failure=cause)
                sys.exit(1)
        sys.exit(f"A job {cause}")


def cause_of(error: BaseException) -> str:
    """Why a job stopped, as the end of a sentence about it."""
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED
    if isinstance(error, InputError):
        return f"stopped: {error}"
    if isinstance(error, MemoryError) or isinstance(error.__cause__, MemoryError):
        return "ran out of memory. Give it more, use fewer --cores, or lower `batch_size`."
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        return f"could not write, because the disk is full ({error.strerror}). Free some space and run again."
    return f"failed unexpectedly ({type(error).__name__}: {error})."
