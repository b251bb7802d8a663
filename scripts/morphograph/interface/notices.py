"""What the workflow would print on the console, as Python warnings that point at the caller's line."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

from morphograph.errors import log

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
MOST_SHOWN = 10


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.notices: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.notices.append(record.getMessage())


@contextmanager
def collected_notices() -> Iterator[list[str]]:
    """The warnings that are logged meanwhile."""
    log.addHandler(collector := _Collector())
    try:
        yield collector.notices
    finally:
        log.removeHandler(collector)


def with_warnings(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """The function, with what it logs given as warnings. They come also before an error, which may refer to them."""

    @wraps(function)
    def warning(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        with collected_notices() as notices:
            try:
                return function(*arguments, **keywords)
            finally:
                for notice in _with_exclusions_together(list(dict.fromkeys(notices))):
                    warnings.warn(notice, stacklevel=2)

    return warning


def _with_exclusions_together(notices: list[str]) -> list[str]:
    """A long run of them must not hide what is said about the cohort."""
    excluded = [notice for notice in notices if notice.startswith("Excluded ")]
    if len(excluded) < 2:
        return notices
    lines = [f"{len(excluded):,} samples are left out:", *excluded[:MOST_SHOWN]]
    if len(excluded) > MOST_SHOWN:
        lines.append(f"and {len(excluded) - MOST_SHOWN:,} more, which `quality` lists.")
    return ["\n  ".join(lines), *(notice for notice in notices if not notice.startswith("Excluded "))]
