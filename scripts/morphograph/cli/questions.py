"""What `init` asks at the terminal. Without a terminal, every answer is empty."""

from pathlib import Path

from morphograph.errors import listing


def ask(question: str) -> str:
    """The answer, without spaces about it."""
    try:
        return input(f"{question}: ").strip()
    except EOFError:
        print()
        return ""


def ask_atlas(labels: str | None, table: str | None, space: str = "") -> dict[str, str | None]:
    """The settings `labels`, which is None if there is no answer, and `label_table` if there is one."""
    labels = labels or ask(f"Label volume in the space of {space or 'the template'} (a NIfTI file)")
    if labels and not table:
        table = ask("Its table of index, name, compartment (Enter for FreeSurfer numbering)")
    return {"labels": _absolute(labels) if labels else None} | ({"label_table": _absolute(table)} if table else {})


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())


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
