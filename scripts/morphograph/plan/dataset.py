"""What the planners of all kinds of dataset share: the sheet, the design, the source and the report."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from morphograph.config.settings import DatasetSettings
from morphograph.errors import InputError, ProblemsError
from morphograph.io.sheets import Row, Sheet, read_sheet
from morphograph.plan.jobs import Job, JobList
from morphograph.plan.steps.step import SOURCE
from morphograph.study.design import Design
from morphograph.study.estimability import model_problems
from morphograph.study.members import FileFinder, Member
from morphograph.study.quality import PlannedStudy
from morphograph.study.samples import choose_samples


class RunSettings(NamedTuple):
    """What holds for every dataset of a run. `with_conda` says that jobs bring their own tools.

    `folders` are where relative paths of inputs are looked for, in order.
    """

    seed: int = 0
    batch_size: int = 500
    with_conda: bool = False
    folders: Sequence[Path] = ()


class CheckedSheet(NamedTuple):
    """A dataset's samples, once nothing is wrong with them. `rows` and `members` are in order of name."""

    rows: dict[str, Row]
    members: list[Member]
    design: Design
    notices: list[str]


class Dataset(ABC):
    """One dataset of a config. A subclass for each track says which files its rows name and which jobs it needs."""

    # The steps of this track whose files another track writes too.
    check_step: str
    report_step: str
    other_steps: Sequence[str] = ()
    keeps_unlabelled = True
    # Every dataset of the config, once all are known.
    siblings: Sequence["Dataset"] = ()

    def __init__(self, name: str, settings: DatasetSettings, folder: Path, run: RunSettings) -> None:
        self.name, self.settings, self.folder, self.run = name, settings, folder, run
        self._jobs = JobList(folder)
        self.fetch = self._plan_fetch()

    @property
    def sheet_path(self) -> str:
        """The user's sheet, or the one that the source writes."""
        return self.settings.samples or str(self.folder / SOURCE / "samples.tsv")

    @property
    def own_steps(self) -> list[str]:
        """Among the steps that only some datasets have, those of this one."""
        return [self.check_step, self.report_step, *self.other_steps, *([self.fetch.step] if self.fetch else [])]

    def setting_problems(self) -> Iterator[str]:
        """What is wrong with the settings beyond what the schema can tell."""
        if bool(self.settings.samples) == bool(self.settings.source):
            yield "give either `samples` (the path of the sample sheet) or `source`."

    @cached_property
    def checked(self) -> CheckedSheet:
        """Raises ProblemsError. For a source, there is no sheet to check until `fetch` has run."""
        try:
            samples = choose_samples(self.read_sheet(), self.settings.study, self.keeps_unlabelled)
        except ProblemsError:
            raise
        except InputError as error:
            error.path = error.path or self.sheet_path
            raise ProblemsError([str(error)]) from None
        finder = FileFinder(self.sheet_path)
        lines = zip(samples.sheet.rows, samples.sheet.lines, strict=True)
        members = [member for row, line in lines if (member := self.member(finder, row, line))]
        problems = samples.problems + finder.problems
        if samples.design is not None:
            problems += [*self.design_problems(samples.design, members)] or [*model_problems(samples.design)]
        if problems or samples.design is None:
            raise ProblemsError([self._about_sheet(problem) for problem in problems])
        rows = {row["sample"]: row for row in sorted(samples.sheet.rows, key=lambda row: row["sample"])}
        return CheckedSheet(rows, sorted(members, key=lambda member: member.sample), samples.design, samples.notices)

    def _about_sheet(self, problem: str) -> str:
        return f"{self.sheet_path}, {problem}" if problem.startswith("line ") else f"{self.sheet_path}: {problem}"

    def read_sheet(self) -> Sheet:
        """The sheet as the user wrote it."""
        return read_sheet(self.sheet_path, ["sample", "path"])

    def tool_problems(self, sheet: CheckedSheet) -> Iterator[str]:
        """The programs that these samples need and this host lacks."""
        yield from ()

    @abstractmethod
    def member(self, finder: FileFinder, row: Row, line: int) -> Member | None:
        """The files of one row. What is wrong with them is noted in `finder`."""

    @abstractmethod
    def design_problems(self, design: Design, members: list[Member]) -> Iterator[str]:
        """What stands in the way of this track's analyses."""

    @abstractmethod
    def plan(self, jobs: JobList) -> None:
        """Add every job, the report's last."""

    @cached_property
    def jobs(self) -> dict[str, Job]:
        """By name."""
        self.plan(self._jobs)
        return self._jobs.by_name

    def _plan_fetch(self) -> Job | None:
        settings = self.settings
        if not settings.source:
            return None
        params = {"kind": settings.kind, "source": settings.source, "network_type": settings.reading.network_type}
        return self._jobs.add("fetch_samples", params=params | {"seed": self.run.seed})

    @property
    def planned_study(self) -> PlannedStudy:
        """What the job that writes qc.tsv and the final design is told."""
        return PlannedStudy(self.checked.design, self.checked.rows, self.checked.notices)

    def plan_report(self, jobs: JobList, files: Any) -> None:
        """The report reads every result, so asking for it asks for all. `files` tells it which is which."""
        told = {"title": self.name, "settings": self.settings, "seed": self.run.seed, "files": files}
        jobs.add(
            self.report_step,
            inputs={"results": jobs.results(), "files": list(outputs_in(files))},
            params=told | {"jobs": list(jobs.by_name)},
        )


def outputs_in(value: Any) -> Iterator[Any]:
    """The outputs of other jobs that are named anywhere within lists and dicts."""
    if isinstance(value, dict):
        yield from outputs_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from outputs_in(item)
    else:
        yield value
