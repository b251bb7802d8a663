"""The console of `morphograph run`: a Snakemake logger plugin that shows progress by stage and keeps the rest back."""

import sys
from collections import Counter
from logging import ERROR, WARNING, LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from morphograph.plan.steps import STEPS
from morphograph.plan.steps.step import STAGES

# Snakemake's messages that people should see as they come.
PASSED_ON = ("Nothing to be done", "Creating conda environment", "Will exit after", "Unlocked working directory")


class LogHandler(LogHandlerBase):
    """A bar on a terminal, and otherwise a line as each stage begins. `held_back` has Snakemake's complaints."""

    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False
    held_back: list[str] = []  # noqa: RUF012 (Snakemake makes the instance, and the command reads this afterwards)

    def __post_init__(self) -> None:
        self._bar: tqdm[None] | None = None
        self._stage_of: dict[int, str] = {}
        self._running: Counter[str] = Counter()
        self._begun: set[str] = set()
        self._done = self._total = 0

    def emit(self, record: LogRecord) -> None:
        """Take in one of Snakemake's events."""
        event, fields = getattr(record, "event", None), vars(record)
        if event == LogEvent.RUN_INFO:
            self._total = fields.get("stats", {}).get("total", self._total)
        elif event == LogEvent.PROGRESS:
            self._done, self._total = fields["done"], fields["total"]
            self._show()
        elif event == LogEvent.JOB_INFO and fields["rule_name"] in STEPS:
            stage = self._stage_of[fields["jobid"]] = STEPS[fields["rule_name"]].stage
            self._running[stage] += 1
            self._show()
        elif event in (LogEvent.JOB_FINISHED, LogEvent.JOB_ERROR):
            job = fields["job_id" if event == LogEvent.JOB_FINISHED else "jobid"]
            self._running[self._stage_of.pop(job, "")] -= 1
        elif record.levelno >= ERROR or (record.levelno >= WARNING and "slurm" in record.getMessage().lower()):
            self.held_back.append(record.getMessage())
        elif record.getMessage().startswith(PASSED_ON):
            tqdm.write(record.getMessage(), sys.stderr)

    def _show(self) -> None:
        stages = [stage for stage in STAGES if self._running[stage] > 0]
        if not sys.stderr.isatty():
            for stage in stages:
                if stage not in self._begun:
                    print(f"{stage} ({self._done} of {self._total} jobs done)", file=sys.stderr, flush=True)
            self._begun.update(stages)
            return
        if self._bar is None:
            self._bar = tqdm(bar_format="{desc:<24.24} {bar:30} {n} of {total} jobs, {elapsed}", leave=False, total=1)
        self._bar.n, self._bar.total = self._done, max(self._total, 1)
        self._bar.set_description_str(", ".join(stages) or self._bar.desc)

    def close(self) -> None:
        """Take the bar off the screen."""
        if self._bar is not None:
            self._bar.close()
        super().close()
