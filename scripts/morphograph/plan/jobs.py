"""A planned job: a step, what it reads, and everything else that it is told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from morphograph.plan.steps import STEPS, is_internal, log_of, name_pattern


class Output(NamedTuple):
    """One file of a job, as another job reads it."""

    job: "Job"
    name: str

    @property
    def path(self) -> str:
        """As Snakemake and the scripts see it."""
        return str(self.job.folder / self.job.outputs[self.name])


Inputs = Mapping[str, Output | Sequence[Output]]


@dataclass(frozen=True, eq=False)
class Job:
    """`params` reach the script with each `Output` among them turned into its path.

    `gate` is the design, for a job that needs it only to pass over excluded samples: a change of labels must not
    make it run again. Every job that follows such a one reads the design or has it as its gate too.

    `modules` are those that the job loads by name. `megabytes` is the size of the user's files
    that it reads.
    """

    folder: Path
    step: str
    wildcards: Mapping[str, object] = field(default_factory=dict)
    inputs: Inputs = field(default_factory=dict)
    params: Mapping[str, Any] = field(default_factory=dict)
    gate: Output | None = None
    modules: Sequence[str] = ()
    megabytes: float = 0
    threads: int = 1

    def __repr__(self) -> str:
        return f"Job({self.name})"

    def __getitem__(self, output: str) -> Output:
        return Output(self, output)

    @cached_property
    def name(self) -> str:
        """Unique within a dataset, such as `classify/full/extended/auto`."""
        return name_pattern(self.step).format(**self.wildcards)

    @cached_property
    def outputs(self) -> dict[str, str]:
        """Relative to the dataset's folder."""
        return {name: pattern.format(**self.wildcards) for name, pattern in STEPS[self.step].outputs.items()}

    @property
    def declared(self) -> list[str]:
        """The files that Snakemake removes before it starts the job."""
        return [*self.outputs.values(), log_of(self.name)]

    @property
    def shows_results(self) -> bool:
        """Whether it writes anything that users open."""
        return STEPS[self.step].folder is not None or not all(map(is_internal, self.outputs.values()))

    @cached_property
    def reads(self) -> list[Output]:
        """Its inputs, without the gate."""
        groups = ([group] if isinstance(group, Output) else group for group in self.inputs.values())
        return [output for group in groups for output in group]


class JobList:
    """The jobs of one dataset, in an order in which they could run."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.by_name: dict[str, Job] = {}

    def add(self, step: str, wildcards: Mapping[str, object] | None = None, **details: Any) -> Job:
        """Plan one more job. `details` are the fields of `Job`."""
        job = Job(self.folder, step, wildcards or {}, **details)
        self.by_name[job.name] = job
        return job

    def results(self) -> list[Output]:
        """One output of each job so far that writes something for users."""
        return [job[next(iter(job.outputs))] for job in self.by_name.values() if job.shows_results]


def module_of(target: str) -> str:
    """The module of a catalogue entry's `module:name`."""
    return target.partition(":")[0]
