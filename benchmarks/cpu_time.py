"""CPU seconds, which other work on the machine disturbs less than it does the clock."""

import resource
import subprocess
import time
from collections.abc import Callable, Iterable
from typing import Any


def cpu_seconds(work: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start


def cpu_each(work: Callable[[Any], Any], items: Iterable[Any]) -> float:
    """Mean seconds per item, after one call that compiles and imports."""
    first, *rest = items
    work(first)
    return sum(cpu_seconds(work, item) for item in rest) / len(rest)


def command_seconds(*command: Any) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*map(str, command)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
