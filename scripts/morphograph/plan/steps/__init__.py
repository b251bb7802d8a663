"""The steps of the workflow: each is one rule and one script. Paths are relative to a dataset's results folder."""

from morphograph.plan.steps import cohort, graphs, sources, warps
from morphograph.plan.steps.step import LOGS, WORK

STEPS = sources.STEPS | graphs.STEPS | cohort.STEPS | warps.STEPS


def name_pattern(step: str) -> str:
    """A job's name, such as `classify/full/extended/auto`, with its wildcards still open."""
    return "/".join([step, *(f"{{{name}}}" for name in STEPS[step].wildcards)])


def log_of(job_name: str) -> str:
    """The path of a job's log."""
    return f"{LOGS}/{job_name}.log"


def is_internal(path: str) -> bool:
    """Whether the file is one that nobody is meant to open or keep."""
    return path.startswith((f"{WORK}/", f"{LOGS}/"))
