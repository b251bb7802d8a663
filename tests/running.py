"""Running the workflow from tests."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml

from morphograph.demo import synthesise
from morphograph.io.sheets import write_sheet
from morphograph.io.tables import read_table

ROOT = Path(__file__).parents[1]
COMMAND = Path(sys.executable).with_name("morphograph")
FIRST_RELEASE = "476546b"


def make_cohort(folder, kind, per_group=4, seed=0):
    rows = synthesise(kind, folder, per_group, seed)
    save_sheet(folder, rows)
    return rows


def save_sheet(folder, rows):
    (folder / "samples.tsv").write_text(write_sheet(rows))


def save_config(folder, datasets, **settings):
    (folder / "my.yaml").write_text(yaml.safe_dump({"datasets": datasets, **settings}))
    return folder / "my.yaml"


def call(*command, cwd, succeeds=True, **options):
    """The command's output, both streams together."""
    done = subprocess.run(
        command,
        cwd=cwd,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
        timeout=3000,
        **options,
    )
    assert (done.returncode == 0) == succeeds, done.stdout[-6000:]
    return done.stdout


def run(folder, *flags, **options):
    return call(COMMAND, "run", "my.yaml", *flags, cwd=folder, **options)


def stamps(folder, pattern):
    return {path: path.stat().st_mtime_ns for path in folder.glob(pattern)}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_same_tables(first, second, rtol=0.0, skip=()):
    tables = [
        path.relative_to(first)
        for path in first.rglob("*.tsv")
        if "work" not in path.relative_to(first).parts and path.name not in skip
    ]
    assert tables
    for name in tables:
        pd.testing.assert_frame_equal(
            read_table(first / name),
            read_table(second / name),
            check_exact=not rtol,
            rtol=rtol,
            atol=rtol,
            obj=str(name),
        )


def clone(target):
    """The files that a commit would hold."""
    for name in call("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, target / name)
    return target


def first_release(target):
    """The files of version 0.1.0, from the history."""
    target.mkdir()
    call("git", "archive", "-o", target / "all.tar", FIRST_RELEASE, cwd=ROOT)
    call("tar", "xf", "all.tar", cwd=target)
    return target


def environment_with(folder, *requirements):
    """A new virtual environment; returns its bin folder, and variables that hide the tests' own."""
    uv = Path(sys.executable).with_name("uv")
    call(uv, "venv", "--python", sys.executable, folder, cwd=ROOT)
    call(uv, "pip", "install", "--compile-bytecode", "--python", folder / "bin/python", *requirements, cwd=ROOT)
    others = [part for part in os.environ["PATH"].split(os.pathsep) if part != str(uv.parent)]
    return folder / "bin", os.environ | {"PATH": os.pathsep.join([str(folder / "bin"), *others]), "PYTHONPATH": ""}
