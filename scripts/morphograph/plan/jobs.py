"""What every job does around its work: a log, a plain message for bad input, and a record of its cost."""

import json
import logging
import platform
import re
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from morphograph.errors import InputError, StrPath

log = logging.getLogger("morphograph")
# Those that a methods section should name. Each job logs its own, since each may run in its own environment.
LIBRARIES = {"NumPy": "numpy", "SciPy": "scipy", "numba": "numba", "scikit-learn": "sklearn", "scikit-image": "skimage"}
LIBRARIES |= {"skan": "skan", "imbalanced-learn": "imblearn", "POT": "ot", "nibabel": "nibabel", "PyTorch": "torch"}


@contextmanager
def logged(path: StrPath) -> Iterator[None]:
    """Warnings and errors also reach the console. Bad input ends the job without a traceback."""
    console = logging.StreamHandler()
    console.setLevel(logging.WARNING)
    console.addFilter(lambda record: record.name == log.name)
    handlers: list[logging.Handler] = [logging.FileHandler(path, "w", encoding="utf-8"), console]
    logging.basicConfig(format="%(message)s", handlers=handlers)
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    try:
        yield
    except InputError as error:
        log.error("Stopped: %s", error)
        sys.exit(1)
    except Exception:
        log.exception("The job failed unexpectedly.")
        sys.exit(1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    loaded = {name: sys.modules[module].__version__ for name, module in LIBRARIES.items() if module in sys.modules}
    log.info("Versions: %s", json.dumps({"Python": platform.python_version(), **loaded}))
    log.info("Finished: %.1f CPU s, peak %.0f MB", time.process_time(), peak)


def _search(path: Path, pattern: str) -> re.Match[str] | None:
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    return re.search(pattern, text, re.MULTILINE)


def cost(path: StrPath) -> tuple[float, float] | None:
    """CPU seconds and peak megabytes, from a finished job's log."""
    found = _search(Path(path), r"^Finished: ([\d.]+) CPU s, peak (\d+) MB$")
    return (float(found[1]), float(found[2])) if found else None


def problems(logs: Path, since: float) -> list[str]:
    """Why jobs have stopped since that time."""
    recent = [path for path in sorted(logs.rglob("*.log")) if path.stat().st_mtime >= since]
    return [f"{found[1].strip()}\n(log: {path})" for path in recent if (found := _search(path, r"(?s)^Stopped: (.*)"))]


def library_versions(logs: Path) -> dict[str, str]:
    """From all logs under a folder; the latest job's word counts."""
    versions: dict[str, str] = {}
    for path in sorted(logs.rglob("*.log"), key=lambda path: path.stat().st_mtime):
        if found := _search(path, r"^Versions: (.*)$"):
            versions |= json.loads(found[1])
    return {name: versions[name] for name in ("Python", *LIBRARIES) if name in versions}
