"""The plan as Snakemake's rules see it. This is the only module that knows how Snakemake decides what to run."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.io import ancient
from snakemake.settings.types import DeploymentMethod
from snakemake.shell import shell

from morphograph.errors import InputError
from morphograph.plan import warm
from morphograph.plan.dataset import Dataset
from morphograph.plan.jobs import Job, Output
from morphograph.plan.outcome import outcome
from morphograph.plan.project import load_project
from morphograph.plan.receipts import read_receipts
from morphograph.plan.run import Run
from morphograph.plan.steps import STEPS, log_of, name_pattern

Function = Callable[..., Any]
UNREACHED_JOBS_PER_SECOND = 100  # Snakemake's default limit, which is meant for clusters
JOB_VARIABLES = {
    # Jobs spread their own work over their threads. Threaded BLAS would make the last digits depend on the core count.
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
    "POT_BACKEND_DISABLE_PYTORCH": "1",  # or POT spends seconds on importing it, where it is installed
}


class RefusedError(WorkflowError):  # type: ignore[misc, unused-ignore]
    """An InputError in the form that Snakemake prints without a traceback. `last` is the latest one's text."""

    last = ""
    __traceback__ = None  # hides the frames, which Snakemake would list under the message


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        RefusedError.last = str(error)
        raise RefusedError(str(error)) from None


class Binding:
    """Each method gives one directive of a rule, for the step that has the rule's name."""

    current: "Binding | None" = None

    def __init__(self, workflow: Any, config: dict[str, Any], checkpoints: Any) -> None:
        self.workflow, self.checkpoints = workflow, checkpoints
        self._verdicts: dict[Job, bool] = {}
        self._warm: warm.WarmStart | None = None
        _start_jobs_with()
        with_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
        with _refusals():
            self.project = load_project(config, workflow.configfiles, with_conda)
            self.run = Run(self.project)
            if workflow.is_main_process:
                self.run.check(dry=workflow.output_settings.dryrun)
        Binding.current = self

    def _in_folder(self, path: str) -> str:
        return str(self.project.results / "{dataset}" / path)

    def outputs(self, step: str) -> dict[str, str]:
        """The step's files by name, with their wildcards open."""
        return {name: self._in_folder(path) for name, path in STEPS[step].outputs.items()}

    def log(self, step: str) -> str:
        """The step's log."""
        return self._in_folder(log_of(name_pattern(step)))

    def datasets_with(self, step: str) -> str:
        """A wildcard constraint, for the steps of different tracks that write the same files."""
        names = [name for name, dataset in self.project.datasets.items() if step in dataset.own_steps]
        return "|".join(map(re.escape, names)) or "(?!)"

    def inputs(self, step: str) -> Function:
        """The job's inputs by name.

        The record decides what runs, and dates do not. So a job that must run is forced, and the inputs of any other
        are `ancient`. Snakemake finds a forced job that follows another only along inputs that are not.
        """

        def of_job(wildcards: Any) -> dict[str, Any]:
            job = self._job(step, wildcards)
            named = {**job.inputs, **({"design": job.gate} if job.gate else {})}
            paths = {name: _paths(files) for name, files in named.items()}
            if self.workflow.is_main_process and self._will_run(job):
                self.workflow.dag.forcefiles.update(job[name].path for name in job.outputs)
                return paths
            return {name: ancient(files) for name, files in paths.items()}

        return of_job

    def _will_run(self, job: Job) -> bool:
        """By the record, or because the user has forced it or a job before it."""
        if job not in self._verdicts:
            dag = self.workflow.dag
            is_forced = job.step in {rule.name for rule in dag.forcerules}
            is_forced |= not dag.forcefiles.isdisjoint(job[name].path for name in job.outputs)
            follows = any(self._will_run(read.job) for read in job.reads)
            self._verdicts[job] = is_forced or follows or self.run.currency.must_run(job)
        return self._verdicts[job]

    def task(self, step: str) -> Function:
        """All else that the script is told. In a list, since Snakemake would unpack the tuple."""
        return lambda wildcards: [self.run.task(self._job(step, wildcards))]

    def threads(self, step: str) -> Function:
        """As many as the planner thinks useful."""
        return lambda wildcards: self._job(step, wildcards).threads

    def growing(self, step: str, base: float, per_megabyte: float = 0) -> Function:
        """A resource that follows the size of the job's input and doubles with each retry."""

        def amount(wildcards: Any, input: Any, attempt: int) -> int:
            megabytes = self._job(step, wildcards).megabytes + input.size_mb
            return round((base + per_megabyte * megabytes) * 2 ** (attempt - 1))

        return amount

    def reports(self) -> list[Function]:
        """The default targets. One function each, so that a dataset does not wait for another's download."""

        def report_of(dataset: Dataset) -> Function:
            return lambda wildcards: self._planned(dataset)[dataset.report_step]["page"].path

        return [report_of(dataset) for dataset in self.project.datasets.values()]

    def _job(self, step: str, wildcards: Any) -> Job:
        dataset = self.project.datasets.get(wildcards.dataset)
        if dataset and dataset.fetch and step == dataset.fetch.step:
            return dataset.fetch
        name = name_pattern(step).format(**dict(wildcards.items()))
        job = self._planned(dataset).get(name) if dataset else None
        if job is None:
            with _refusals():
                raise InputError(
                    f"This config has no job {name} for the dataset {wildcards.dataset}. Check the target."
                )
        return job

    def _planned(self, dataset: Dataset) -> dict[str, Job]:
        if dataset.fetch and self.workflow.is_main_process:
            self.checkpoints.fetch_samples.get(dataset=dataset.name)
        with _refusals():
            if self.workflow.is_main_process:
                self.run.settle(dataset)
            return dataset.jobs

    def start(self) -> None:
        """For `onstart`."""
        dag = self.workflow.dag
        if skipped := [job for job in dag.jobs if not dag.needrun(job) and not dag.forcefiles.isdisjoint(job.output)]:
            raise WorkflowError(f"This Snakemake would skip the outdated job {skipped[0]}. Nothing was changed.")
        with _refusals():
            self.run.start()
        if self.workflow.local_exec:
            self._hasten_local_jobs()

    def _hasten_local_jobs(self) -> None:
        limit = self.workflow.scheduling_settings.max_jobs_per_timespan
        if limit and limit.max_jobs >= UNREACHED_JOBS_PER_SECOND * limit.timespan:
            self.workflow.scheduler.job_rate_limiter = None  # its timer would keep the finished run alive for a second
        if warm.IS_SUPPORTED and not self.workflow.deployment_settings.deployment_method:
            with suppress(OSError):  # with no room for a socket, each job imports for itself
                self._warm = warm.WarmStart(self.run.modules_needed(), JOB_VARIABLES)
                _start_jobs_with(self._warm.wrapper)

    def end(self, succeeded: bool) -> None:
        """For `onsuccess` and `onerror`. The command prints the outcome itself, after its progress bar."""
        if self._warm:
            self._warm.stop()
        if succeeded:
            self.run.finish()
        if "morphograph" not in self.workflow.output_settings.log_handler_settings:
            print(self.outcomes(), file=sys.stderr)

    def has_failed_job(self) -> bool:
        """Whether some job started and did not finish, which `outcomes` then explains."""
        receipts = (own for folder in self.run.folders for own in read_receipts(folder).values())
        return self.run.started and any(receipt.started and not receipt.finished for receipt in receipts)

    def outcomes(self, interrupted: bool = False) -> str:
        """The findings, or what went wrong, for every dataset."""
        texts = (outcome(name, dataset.folder, interrupted) for name, dataset in self.project.datasets.items())
        return "\n".join(filter(None, texts))


def _start_jobs_with(wrapper: str = "") -> None:
    variables = " ".join(f"{name}={value}" for name, value in JOB_VARIABLES.items())
    prefix = f"set -euo pipefail; export {variables}; {wrapper}"
    shell.prefix(prefix.replace("{", "{{").replace("}", "}}"))


def _paths(files: Any) -> str | list[str]:
    return files.path if isinstance(files, Output) else [file.path for file in files]
