"""Config files, and the input files that they name."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import TypeVar

import yaml

from morphograph.errors import InputError, StrPath, check_limit, reading
from morphograph.io.files import InputFile

MAX_MEGABYTES = 5
_Settings = TypeVar("_Settings")


def check_config_file(path: StrPath) -> None:
    """Refuse, with the cause, a file that YAML cannot read or would read with a part dropped."""
    with reading(path, "config"):
        check_limit(Path(path).stat().st_size / 1e6, MAX_MEGABYTES, "MB", "Is this really the config?")
        try:
            text = Path(path).read_text(encoding="utf-8-sig")
            document = yaml.compose(text, yaml.SafeLoader)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError("is not UTF-8 text. Save it with the encoding UTF-8.", line=line) from None
        except yaml.YAMLError as error:
            raise _syntax_error(error, text) from None
        if not isinstance(document, yaml.MappingNode):
            raise InputError("holds no settings. It must begin with a line such as `datasets:`.")
        for repeated in _repeated_keys(document, set()):
            raise repeated


def _syntax_error(error: yaml.YAMLError, text: str) -> InputError:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        return InputError("holds characters that YAML cannot read. Save it as plain text with the encoding UTF-8.")
    number = error.problem_mark.line + 1
    line = "".join(text.splitlines()[number - 1 : number])
    if "\\" in line and "double-quoted" in (error.context or ""):
        cause = "has a backslash between double quotes, which YAML takes for an escape"
        return InputError(f"{cause}. Write the path with / or between single quotes.", line=number)
    remedy = "Indent with spaces, not tabs." if "\t" in line else "Check the indentation, colons and quotes there."
    return InputError(f"is not valid YAML ({error.problem}). {remedy}", line=number)


def _repeated_keys(node: yaml.Node, visited: set[int]) -> Iterator[InputError]:
    """YAML keeps the last of two equal keys without a word. Aliases make the nodes a graph, hence `visited`."""
    if not isinstance(node, yaml.MappingNode) or id(node) in visited:
        return
    visited.add(id(node))
    first_line: dict[str, int] = {}
    for key, value in node.value:
        name, line = str(key.value), key.start_mark.line + 1
        if name in first_line and name != "<<":
            yield InputError(
                f"the key '{name}' is given twice, first on line {first_line[name]}, and only the last would count. "
                "Rename or remove one.",
                line=line,
            )
        first_line[name] = line
        yield from _repeated_keys(value, visited)


def locate_files(settings: _Settings, folders: Sequence[Path], problems: list[str]) -> _Settings:
    """The settings with each input's path made absolute, by the first of `folders` that has the file."""
    changes: dict[str, object] = {}
    for member in fields(settings):  # type: ignore[arg-type]
        value = getattr(settings, member.name)
        if is_dataclass(value):
            changes[member.name] = locate_files(value, folders, problems)
        elif value and "file" in member.metadata:
            changes[member.name] = _located(member.name, value, folders, problems)
    return replace(settings, **changes)  # type: ignore[type-var]


def _located(key: str, written: str, folders: Sequence[Path], problems: list[str]) -> InputFile:
    tried = list(dict.fromkeys(folder / Path(written.replace("\\", "/")).expanduser() for folder in folders))
    found = next((path for path in tried if path.is_file()), None)
    if not written.isprintable():
        problems.append(f"{key}: YAML took a backslash in {written!r} for an escape. Write the path with /.")
    elif found is None:
        problems.append(f"{key}: there is no file {' or '.join(map(str, tried))}. Correct the path.")
    return InputFile(found or tried[0])


def input_files(value: object) -> Iterator[InputFile]:
    """Every input that settings, or a job's parameters, name."""
    if isinstance(value, InputFile):
        yield value
    elif isinstance(value, dict):
        yield from input_files(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            if not isinstance(item, float | int | None):
                yield from input_files(item)
    elif is_dataclass(value):
        yield from input_files([getattr(value, member.name) for member in fields(value)])
