"""Which of morphograph's files a job runs. Snakemake does not watch imported code."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from morphograph.io.files import PACKAGE, RESOURCES, WORKFLOW, content_hash, digest
from morphograph.plan.steps import STEPS

_ROOT = PACKAGE / "__init__.py"
# An import statement, on one line or within parentheses. Parsing whole files would take ten times as long.
_IMPORT = re.compile(r"^[ \t]*((?:from|import) morphograph\b(?:[^\n(#]*\([^)]*\)|[^\n#]*))", re.MULTILINE)
_ANY_IMPORT = re.compile(r"^[ \t]*(?:from|import) (\w+)", re.MULTILINE)
_ANTS = WORKFLOW / "envs" / "ants.yaml"


@cache
def code_hash(step: str, modules: tuple[str, ...] = ()) -> str:
    """A hash of everything in `code_files`."""
    return digest(sorted(map(_hash, code_files(step, modules))))


def code_files(step: str, modules: Sequence[str] = ()) -> set[Path]:
    """The step's script, all that it and `modules` import, the resources that those name, and the pinned versions."""
    if step == "register_image":
        # Hours of work, which only the call to ANTs and its version can change.
        return {PACKAGE / "brain" / "registration.py", _ANTS}
    return _reached(step, modules, _needs) | set(_ANTS.parent.glob("*.yaml")) - {_ANTS}


@cache
def libraries(step: str, modules: tuple[str, ...] = ()) -> set[str]:
    """The top-level packages that the job's own code imports, without those that they import in turn."""
    return {name for file in _reached(step, modules, _imports) for name in _ANY_IMPORT.findall(_source(file))}


def first_imports(step: str, modules: Sequence[str] = ()) -> list[str]:
    """The modules of morphograph that the step's script imports, and `modules`, by their full names."""
    files = [*_imports(_script(step)), *_files_named(modules)]
    stems = (file.relative_to(PACKAGE.parent).with_suffix("") for file in files)
    return [".".join(stem.parts).removesuffix(".__init__") for stem in stems]


def _script(step: str) -> Path:
    return WORKFLOW / "scripts" / STEPS[step].track / f"{step}.py"


def _files_named(modules: Sequence[str]) -> list[Path]:
    return [file for module in modules for file in _files_of(f"morphograph.{module}")]


def _reached(step: str, modules: Sequence[str], follow: Callable[[Path], list[Path]]) -> set[Path]:
    pending, reached = [_script(step), *_files_named(modules)], set()
    while pending:
        if (file := pending.pop()) not in reached:
            reached.add(file)
            pending += follow(file)
    return reached


@cache
def _hash(file: Path) -> str:
    return content_hash(file)


@cache
def _source(file: Path) -> str:
    """Empty for a resource, and for the root, which imports the public names on first use only."""
    return file.read_text(encoding="utf-8") if file.suffix == ".py" and file != _ROOT else ""


@cache
def _imports(file: Path) -> list[Path]:
    return [path for module in imported_modules(_source(file)) for path in _files_of(module)]


@cache
def _needs(file: Path) -> list[Path]:
    text, needed = _source(file), list(_imports(file))
    if "import_module(" in text:  # it loads its siblings by name, so it may need any of them
        needed += file.parent.glob("*.py")
    for name in re.findall(r'RESOURCES / "([\w.]+)"', text):
        resource = RESOURCES / name
        needed += sorted(resource.iterdir()) if resource.is_dir() else [resource]
    return needed


def imported_modules(source: str) -> Iterator[str]:
    """Every dotted name in the package that the source imports. Some are modules, and some are names in one."""
    for statement in _IMPORT.findall(source):
        node = ast.parse(statement).body[0]
        assert isinstance(node, ast.Import | ast.ImportFrom)
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        yield from (f"{prefix}{alias.name}" for alias in node.names)


@cache
def _files_of(dotted: str) -> list[Path]:
    """The files that importing this name runs: each package on the way, and the module."""
    parts = dotted.split(".")[1:]
    stems = [PACKAGE.joinpath(*parts[:depth]) for depth in range(len(parts) + 1)]
    return [file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py")) if file.is_file()]
