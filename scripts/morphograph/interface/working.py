"""Long work: a progress bar once it has taken a while, and more processes once they would pay for their start."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)
from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from morphograph.errors import log
from morphograph.interface.notices import collected_notices
from morphograph.io.arguments import checked_count

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
# In seconds: the wait before a bar shows, the time over which the pace is judged, and about what a new process takes
# to import the libraries and load the compiled kernels.
QUIET, TRIAL, PROCESS_START = 3.0, 0.5, 3.0
_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
# The steps that must be done before the time left is estimated.
STEPS_TO_ESTIMATE = 4
_THREAD_POOLS = ThreadpoolController()


def cores_to_use(cores: int | None) -> int:
    """By default, all that this process may use."""
    return cpu_count() if cores is None else checked_count(cores, "cores")


class Progress:
    """Moves a bar, and estimates the time left without the longest step, which has most likely paid for compiling."""

    def __init__(self, bar: Any, total: int) -> None:
        self._bar, self._total, self._done = bar, total, 0
        self._started = self._last = time.monotonic()
        self._longest = 0.0

    def update(self) -> None:
        """Count one step as done."""
        now = time.monotonic()
        self._done, self._longest, self._last = self._done + 1, max(self._longest, now - self._last), now
        if self._done >= STEPS_TO_ESTIMATE:
            pace = (now - self._started - self._longest) / (self._done - 1)
            left = tqdm.format_interval(pace * (self._total - self._done))
            self._bar.set_postfix_str(f"about {left} left", refresh=False)
        self._bar.update()


@contextmanager
def long_work(total: int, title: str) -> Iterator[Progress]:
    """A bar that shows only on long work, keeps time within a long step, and leaves nothing behind.

    Meanwhile BLAS has one thread, as in the workflow's jobs: on these small matrices, more take several times as long.
    """
    done = Event()
    bar = tqdm(total=total, desc=title, delay=QUIET, leave=False, miniters=0, bar_format=_BAR)
    with bar, _THREAD_POOLS.limit(limits=1):

        def keep_time() -> None:
            while not done.wait(1):
                bar.update(0)

        (clock := Thread(target=keep_time, daemon=True)).start()
        try:
            yield Progress(bar, total)
        finally:
            done.set()
            clock.join()


def mapped(work: Callable[[_Item], _Result], items: Sequence[_Item], cores: int, title: str) -> list[_Result]:
    """The result for each item, in order. The first are done here, and their pace decides where the rest are."""
    results: list[_Result] = []
    with long_work(len(items), title) as bar:
        total = longest = 0.0
        for item in items:
            started = time.thread_time()
            results.append(work(item))
            seconds = time.thread_time() - started
            total, longest = total + seconds, max(longest, seconds)
            bar.update()
            # The longest has most likely paid for imports, and says nothing about the rest.
            if _processes_pay(total - longest, len(results) - 1, len(items) - len(results), cores):
                break
        if rest := items[len(results) :]:
            with parallel_config("loky", inner_max_num_threads=1):
                pool = Parallel(min(cores, len(rest)), return_as="generator")
            for result, notices in pool(delayed(_with_notices)(work, item) for item in rest):
                results.append(result)
                for notice in notices:
                    log.warning(notice)
                bar.update()
    return results


def _processes_pay(seconds: float, n_timed: int, n_left: int, cores: int) -> bool:
    if seconds < TRIAL or not n_timed or not n_left:
        return False
    alone = seconds / n_timed * n_left
    return PROCESS_START + alone / min(cores, n_left) < alone


def _with_notices(work: Callable[[_Item], _Result], item: _Item) -> tuple[_Result, list[str]]:
    with collected_notices() as notices:
        return work(item), notices
