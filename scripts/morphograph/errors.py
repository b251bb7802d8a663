"""What users are meant to see: one error for bad input, and a log whose warnings reach the console."""

import errno
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import SupportsFloat

StrPath = str | Path
log = logging.getLogger("morphograph")
# Failures of the machine. They say nothing about the file in hand, and another attempt may succeed.
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_MACHINE_FAULTS = (*DISK_FULL, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.EIO, errno.ESTALE)


class InputError(ValueError):
    """Bad input. Its text names the file and the line where there is one, the cause and the remedy.

    Parameters
    ----------
    message
        The cause and the remedy.
    path
        The file at fault.
    line
        The line at fault, counted from 1.
    """

    def __init__(self, message: str, path: StrPath | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.path = path
        self.line = line

    def __str__(self) -> str:
        if self.path is None:
            return self.message
        return f"{self.path}{f', line {self.line}' if self.line else ''}: {self.message}"


class ProblemsError(InputError):
    """Several mistakes, listed together so that one round of corrections is enough."""

    SHOWN = 40

    def __init__(self, problems: list[str]) -> None:
        self.problems = problems
        lines = ["Please correct this:" if len(problems) == 1 else f"Please correct these {len(problems):,} problems:"]
        lines += [f"  - {problem}" for problem in problems[: self.SHOWN]]
        if len(problems) > self.SHOWN:
            lines.append(f"  and {len(problems) - self.SHOWN:,} more")
        super().__init__("\n".join(lines))


def is_machine_fault(error: BaseException | None) -> bool:
    """Whether the error, or one that led to it, is a lack of memory or disk, or a broken installation."""
    if error is None:
        return False
    if isinstance(error, MemoryError | ImportError):
        return True
    if isinstance(error, OSError) and error.errno in _MACHINE_FAULTS:
        return True
    return is_machine_fault(error.__cause__)


@contextmanager
def reading(path: StrPath, what: str, *failures: type[Exception]) -> Iterator[None]:
    """Turn a library's `failures` into an InputError, and make every InputError name `path`."""
    unreadable: tuple[type[Exception], ...] = (OSError, EOFError, *failures)
    try:
        yield
    except InputError as error:
        error.path = error.path or path
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"cannot be opened ({error.strerror or error}). Check the path.", path) from error
    except unreadable as error:
        if is_machine_fault(error):
            raise
        raise InputError(f"is not a readable {what} ({error}). Export or copy it again.", path) from error


def check_limit(count: SupportsFloat, limit: int, what: str, remedy: str) -> None:
    """Refuse input that is past a stated limit of size."""
    if float(count) > limit:
        raise InputError(f"has {count:,.0f} {what}, and the limit is {limit:,}. {remedy}")


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or all of them when none is near."""
    names = list(known)
    nearest = get_close_matches(word.lower(), names, n=1, cutoff=0.5)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."


def counted(count: int, noun: str) -> str:
    """`1 sample`, `2,696 samples`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listing(items: Iterable[str], most: int = 10) -> str:
    """The first few items, and how many more there are."""
    names = list(items)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
