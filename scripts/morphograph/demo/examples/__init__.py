"""The tutorials' synthetic studies, laid out as a lab would have them. Each module has PLANTED and `write_study`."""

import shlex
from importlib import import_module
from pathlib import Path

import numpy as np

from morphograph.errors import InputError

SEED = 0


def write_example(study: str, folder: Path) -> str:
    """Fill a new or empty folder, and say what is in it."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"is there already. Name a new folder, as in `morphograph example {study} new`.", folder)
    module = import_module(f"{__name__}.{study}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        module.write_study(folder, np.random.default_rng(SEED))
    except OSError as error:
        raise InputError(f"cannot be written to ({error.strerror}). Name another folder.", folder) from error
    next_step = f"morphograph init {shlex.quote(str(folder))}"
    return f"Wrote a synthetic study to {folder}. Planted: {module.PLANTED}\nThen run: {next_step}"
