"""One run of a project: which jobs Snakemake must start, and what happens to the folders before and after them."""

import os
import sys
from collections.abc import Iterable
from typing import Any

from morphograph.config.files import input_files
from morphograph.config.schema import as_written
from morphograph.errors import DISK_FULL, InputError
from morphograph.io.files import InputFile, digest
from morphograph.plan import first_release, locks
from morphograph.plan.code import first_imports, libraries
from morphograph.plan.currency import Currency
from morphograph.plan.dataset import Dataset
from morphograph.plan.fingerprints import Fingerprints, InputHashes, plain
from morphograph.plan.folder import ResultsFolder
from morphograph.plan.identity import Identity, identity_of
from morphograph.plan.jobs import Job, Output
from morphograph.plan.outcome import interruptions
from morphograph.plan.project import Project
from morphograph.plan.receipts import Receipt
from morphograph.plan.running import Task
from morphograph.plan.steps import STEPS, is_internal
from morphograph.study.members import Member


class Run:
    """Planning only reads. Nothing is written before `start`, which a dry run never reaches."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.folders = {dataset.folder: ResultsFolder(dataset.folder) for dataset in project.datasets.values()}
        self.hashes = InputHashes()
        for folder in self.folders.values():
            self.hashes.remembered |= folder.known_inputs()
        self.fingerprints = Fingerprints(self.hashes)
        self.currency = Currency(self.folders, self.fingerprints)
        self.started = False
        self._settled: set[str] = set()

    def check(self, dry: bool = False) -> None:
        """Refuse, before any job, a folder that this run must not write to."""
        for dataset in self.project.datasets.values():
            folder = self.folders[dataset.folder]
            if not dry:
                folder.check_unlocked()
            folder.take_over()
            if folder.receipts:
                folder.check_cohort(self._identity(dataset))
            if dataset.fetch:
                folder.check_free([dataset.fetch])
                if dataset.fetch.name in folder.receipts and not os.path.exists(dataset.sheet_path):
                    folder.receipts[dataset.fetch.name].finished = False
        for dataset in self.project.datasets.values():
            if not dataset.fetch or not self.currency.must_run(dataset.fetch):
                self.settle(dataset)

    def settle(self, dataset: Dataset) -> None:
        """Judge all of a dataset's jobs. For a source that waits until its sheet exists, perhaps in mid-run."""
        if dataset.name in self._settled:
            return
        folder, jobs = self.folders[dataset.folder], dataset.jobs.values()
        if folder.receipts:
            folder.check_free(job for job in jobs if job is not dataset.fetch)
            self.hashes.read_ahead(_inputs_of(dataset))
        if folder.is_first_release:
            self._keep_registrations(folder, jobs)
        self._settled.add(dataset.name)
        if self.started:
            self._prepare(dataset, [job for job in jobs if job is not dataset.fetch])

    def _keep_registrations(self, folder: ResultsFolder, jobs: Iterable[Job]) -> None:
        for job in jobs:
            is_registration = job.step == "register_image" and job.name in folder.receipts
            if is_registration and first_release.is_current_registration(job):
                files = folder.receipts[job.name].files
                folder.receipts[job.name] = Receipt(self.fingerprints.of(job), files=files, finished=True)

    def start(self) -> None:
        """Lock the folders, and remove from them all that is not current."""
        try:
            for folder in self.folders.values():
                folder.lock()
            for dataset in self.project.datasets.values():
                self._wait_for_killed_run(dataset)
            # All verdicts first, since a dataset's may rest on another's receipts.
            known = {dataset: self._known_jobs(dataset) for dataset in self.project.datasets.values()}
            for job in (job for jobs in known.values() for job in jobs):
                self.currency.must_run(job)
            for dataset, jobs in known.items():
                self._prepare(dataset, jobs)
        except OSError as error:
            cause = "the disk is full" if error.errno in DISK_FULL else "it cannot be written to"
            message = f"no results can go here, because {cause} ({error.strerror}). Free it, or set `results`."
            raise InputError(message, self.project.results) from None
        self.started = True

    def _known_jobs(self, dataset: Dataset) -> list[Job]:
        if dataset.fetch and dataset.name not in self._settled:
            return [dataset.fetch]
        return list(dataset.jobs.values())

    def _wait_for_killed_run(self, dataset: Dataset) -> None:
        folder = self.folders[dataset.folder]
        if busy := folder.busy_jobs():
            _say(dataset, f"Waiting for {len(busy)} of a killed run's jobs, which are still at work.")
            for job in self._known_jobs(dataset):
                self.currency.must_run(job)  # as Snakemake was told
            for path in busy:
                locks.is_free(path, wait=True)
            folder.reload()
        for line in interruptions(folder.receipts):
            _say(dataset, f"In the last run, {line} Resuming.")

    def _prepare(self, dataset: Dataset, jobs: list[Job]) -> None:
        folder, is_settled = self.folders[dataset.folder], dataset.name in self._settled
        if self.started:
            folder.reload()
        to_run = [job for job in jobs if self.currency.must_run(job) and job.name in folder.receipts]
        self._save(dataset)
        for job in to_run:
            if STEPS[job.step].reuses:
                folder.suspend(job.name)
        going = {job.name for job in to_run if not STEPS[job.step].reuses}
        planned = dataset.jobs if is_settled else {}
        for name, receipt in folder.receipts.items():
            # Until a source has been fetched its intermediates may prove current, but no result is known to be.
            may_stay = not is_settled and receipt.finished and all(map(is_internal, receipt.files))
            if name not in planned and not _is_costly(name) and not may_stay:
                going.add(name)
        for notice in folder.remove(going):
            _say(dataset, notice)

    def _save(self, dataset: Dataset) -> None:
        inputs = _inputs_of(dataset) if dataset.name in self._settled else []
        self.hashes.read_ahead(inputs)
        for path in inputs:
            self.hashes.of(path)
        settings = {"seed": dataset.run.seed, **as_written(dataset.settings, dataset.settings.kind)}
        known = {str(path): self.hashes.checked[path] for path in inputs}
        self.folders[dataset.folder].save(self._identity(dataset), settings, known)

    def finish(self) -> None:
        """After a successful run, remove the downloads and registrations that the config no longer uses."""
        for dataset in self.project.datasets.values():
            folder = self.folders[dataset.folder]
            folder.reload()
            if dataset.name in self._settled:
                for notice in folder.remove(folder.receipts.keys() - dataset.jobs.keys()):
                    _say(dataset, notice)

    def _identity(self, dataset: Dataset) -> Identity:
        if dataset.fetch:
            source = digest(plain([dataset.settings.kind, dataset.settings.source], self.hashes.of))
            return identity_of(self.project.origin, dataset.folder, {"": source}, is_source=True)
        self.hashes.read_ahead(member.path for member in dataset.checked.members)
        samples = {member.sample: self.hashes.of(member.path) for member in dataset.checked.members}
        samples = samples or {name: digest(row) for name, row in dataset.checked.rows.items()}
        return identity_of(dataset.sheet_path, dataset.folder, samples)

    def task(self, job: Job) -> Task:
        """What the job's script is handed."""
        gate = self.fingerprints.of(job.gate.job) if job.gate else ""
        params = _with_paths(dict(job.params))
        fingerprint, used = self.fingerprints.of(job), libraries(job.step, tuple(job.modules))
        return Task(str(job.folder), job.name, fingerprint, gate, job.declared, dict(job.wildcards), params, used)

    def modules_needed(self) -> list[str]:
        """What the jobs that must run will import, in the order of their need."""
        jobs = (job for dataset in self.project.datasets.values() for job in self._known_jobs(dataset))
        kinds = dict.fromkeys((job.step, tuple(job.modules)) for job in jobs if self.currency.must_run(job))
        return list(dict.fromkeys(name for step, modules in kinds for name in first_imports(step, modules)))


def _inputs_of(dataset: Dataset) -> list[InputFile]:
    return list(input_files([dataset.settings, dataset.checked.members]))


def _is_costly(job_name: str) -> bool:
    step = STEPS.get(job_name.partition("/")[0])
    return bool(step and step.costly)


def _with_paths(value: Any) -> Any:
    """The value with each other job's output turned into its path."""
    if isinstance(value, Output):
        return value.path
    if isinstance(value, dict):
        return {key: _with_paths(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_paths(item) for item in value]
    if isinstance(value, Member):
        return value._replace(path=_with_paths(value.path), affine=_with_paths(value.affine))
    return value


def _say(dataset: Dataset, text: str) -> None:
    print(f"{dataset.name}: {text}", file=sys.stderr)
