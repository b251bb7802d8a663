"""Locks that the system lets go when their process ends, however it ends."""

import errno
import fcntl
from pathlib import Path
from typing import IO, Any

# Some cluster file systems are mounted without locks.
_UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def take(file: IO[Any], wait: bool) -> bool:
    """Lock an open file until it is closed. False if another process has it and we do not `wait`."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
    return True


def is_free(path: Path, wait: bool = False) -> bool:
    """Whether no process holds the lock on this file."""
    try:
        with path.open("rb+") as file:
            return take(file, wait)
    except (FileNotFoundError, PermissionError):
        return True
