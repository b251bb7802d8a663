"""What `init` asks at the terminal. Without a terminal, every answer is empty."""

import re
from pathlib import Path

from morphograph.errors import listing

# The usual names of a reference group.
_CONTROL = re.compile(
    r"(healthy[-_ ]?)?controls?|healthy|hc|cn|nc|td|ctl|ctrl|con|wt|wild[-_ ]?type|sham|placebo|saline|vehicle",
    re.IGNORECASE,
)
# Those that mean the same as one word of a longer name, as in 3xSaline or sham_operated.
_CONTROL_WORDS = {"control", "controls", "ctl", "ctrl", "healthy", "wt", "sham", "placebo", "saline", "vehicle", "veh"}
_UNDOING_WORDS = {"no", "non", "not", "without", "pos", "positive"}
# A word ends at a change of case, a digit or a mark. The x of 3x belongs to none.
_WORD = re.compile(r"\d+[xX]|([A-Z]?[a-z]+|[A-Z]+(?![a-z]))")


def ask(question: str) -> str:
    """The answer, without spaces about it."""
    try:
        return input(f"{question}: ").strip()
    except EOFError:
        print()
        return ""


def ask_atlas(folder: Path, labels: str | None, table: str | None, space: str = "") -> dict[str, str | None]:
    """The settings `labels`, which is None if there is no answer, and `label_table` if there is one."""
    labels = labels or ask(f"Label volume in the space of {space or 'the template'} (a NIfTI file)")
    if labels and not table:
        table = ask("Its table of index, name, compartment (Enter for FreeSurfer numbering)")
    settings = {"labels": _for_config(labels, folder) if labels else None}
    return settings | ({"label_table": _for_config(table, folder)} if table else {})


def _for_config(typed: str, folder: Path) -> str:
    """Relative to the folder if it lies within it, so that the folder can be moved; otherwise absolute."""
    path, folder = Path(typed).expanduser().absolute(), folder.absolute()
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def control_first(found: list[str]) -> list[str] | None:
    """The groups with the reference first, if just one is named like a control: as a whole, or else in one word."""
    controls = list(filter(_CONTROL.fullmatch, found)) or list(filter(_has_control_word, found))
    return controls + [group for group in found if group not in controls] if len(controls) == 1 else None


def _has_control_word(name: str) -> bool:
    words = {word.lower() for word in _WORD.findall(name)}
    return bool(words & _CONTROL_WORDS) and not words & _UNDOING_WORDS


def ask_groups(found: list[str]) -> list[str] | None:
    """The groups to compare, the reference first; None without a valid answer."""
    reference = ask(f"Reference (control) group, of {listing(found)}") if len(found) > 1 else ""
    if reference not in found:
        return None
    others = [group for group in found if group != reference]
    other = ask(f"Group to compare with it, of {listing(others)} (Enter for all)") if len(others) > 1 else ""
    if not other:
        return [reference, *others]
    return [reference, other] if other in others else None
