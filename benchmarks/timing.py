"""What the benchmarks share.

Ratios on one core are in CPU seconds, which other work on the machine disturbs less. Whole runs go by the clock.
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

DATA = Path(os.environ["MORPHOGRAPH_DATA"])
COMMAND = Path(sys.executable).with_name("morphograph")


def files(cohort: str, stride: int = 1) -> list[Path]:
    return sorted((DATA / cohort / "files").iterdir())[::stride]


def _cpu_clock() -> float:
    """Of this process, and of the commands that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def cpu_seconds(work: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    start = _cpu_clock()
    work(*arguments, **options)
    return _cpu_clock() - start


def cpu_least(work: Callable[[Any], Any], item: Any, repeats: int = 3) -> float:
    """The least of several runs, so that neither compilation nor a busy neighbour counts."""
    return min(cpu_seconds(work, item) for _ in range(repeats))


def cpu_each(work: Callable[[Any], Any], items: Iterable[Any]) -> float:
    """Mean seconds per item, after one call that compiles and imports."""
    first, *rest = items
    work(first)
    return sum(cpu_seconds(work, item) for item in rest) / len(rest)


def cpu_of_command(*command: Any, **environment: str) -> float:
    words = [*map(str, command)]
    return cpu_seconds(subprocess.run, words, env=os.environ | environment, check=True, stdout=subprocess.DEVNULL)


def clock_seconds(work: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def compare(title: str, ours: float, peer: float) -> None:
    print(f"{title}: {ours:.3g} s against {peer:.3g} s, ratio {peer / ours:.3g}", flush=True)


def measured(*command: Any, **options: Any) -> tuple[float, float]:
    """Wall seconds and the peak megabytes of its largest process. GNU time keeps our own memory out of that."""
    done = subprocess.run(
        ["time", "-f", "%e %M", *map(str, command)], capture_output=True, text=True, check=False, **options
    )
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    wall, kilobytes = done.stderr.split()[-2:]
    return float(wall), int(kilobytes) / 1024


def report(title: str, *command: Any, **options: Any) -> None:
    print("{}: {:.1f} s, peak {:.0f} MB".format(title, *measured(*command, **options)), flush=True)


def report_python(title: str, code: str) -> None:
    paths = os.pathsep.join(sys.path[:2])
    report(title, sys.executable, "-c", f"import morphograph as m\n{code}", env=os.environ | {"PYTHONPATH": paths})
