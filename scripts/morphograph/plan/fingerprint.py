"""Snakemake does not watch imported code, so each rule carries a hash of the sources that it runs."""

import re
from functools import cache
from pathlib import Path

from morphograph.io.files import PACKAGE, RESOURCES, WORKFLOW, digest

_IMPORT = re.compile(r"^\s*from morphograph\.([\w.]+) import (\w+)", re.MULTILINE)


def code_of(script: str) -> str:
    """A hash of the script and of every package module that it can reach."""
    reached, pending = set(), list(WORKFLOW.glob(f"scripts/*/{script}.py"))
    while pending:
        if (file := pending.pop()) not in reached:
            reached.add(file)
            pending += _needs(file)
    return digest(sorted(map(_hash, reached)))


@cache
def _hash(file: Path) -> str:
    return digest(file.read_bytes())


@cache
def _needs(file: Path) -> list[Path]:
    if file.suffix != ".py":
        return []
    text = file.read_text(encoding="utf-8")
    stems = [
        PACKAGE.joinpath(*module.split("."), *tail) for module, name in _IMPORT.findall(text) for tail in ([], [name])
    ]
    found = [path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()]
    # A module that loads its siblings by name may need any of them.
    found += file.parent.glob("*.py") if "import_module(" in text else []
    return found + [path for name in re.findall(r'RESOURCES / "([\w.]+)"', text) for path in _resource(name)]


def _resource(name: str) -> list[Path]:
    # Settings reach a rule through its params, so the schema itself is no reason to rerun.
    path = RESOURCES / name
    return [] if name == "config.schema.yaml" else sorted(path.iterdir()) if path.is_dir() else [path]
