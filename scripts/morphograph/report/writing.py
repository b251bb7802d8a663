"""A report job, whichever track fills its page."""

from collections.abc import Callable
from typing import Any

from morphograph.plan.running import RunningJob
from morphograph.report.page import Page
from morphograph.report.results import Results


def write_report(job: RunningJob, outputs: Any, fill: Callable[[Page, Results], None]) -> None:
    """The page, the summary and the figures. `outputs` are the rule's."""
    told = job.params
    page = Page(told.title, lambda name: job.claim(job.folder / "figures" / name))
    fill(page, Results(job.folder, told.files, told.settings, told.seed, job.receipts(told.jobs)))
    page.write(outputs.page, outputs.summary)
    job.copy_into(outputs.figures, page.saved)
