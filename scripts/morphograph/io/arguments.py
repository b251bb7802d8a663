"""Checks on the plain arguments of Python calls."""

import os
from typing import Any

from morphograph.errors import InputError


def is_path(value: Any) -> bool:
    """Whether the value is text or a path object."""
    return isinstance(value, str | os.PathLike)


def wrong_type(argument: str, wanted: str, value: Any, remedy: str = "") -> InputError:
    """The error for an argument that is not what it must be."""
    found = "None" if value is None else type(value).__name__
    return InputError(f"`{argument}` must be {wanted}, not {found}. {remedy}".strip())


def checked_path(value: Any, argument: str = "path", remedy: str = "") -> str:
    """The path as text, with `~` for the home folder."""
    if not is_path(value):
        raise wrong_type(argument, "a path", value, remedy)
    return os.path.expanduser(value)


def checked_count(value: Any, argument: str) -> int:
    """A whole number of 1 or more."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < 1:
        raise InputError(f"`{argument}` must be a whole number of 1 or more, not {value!r}.")
    return int(value)
