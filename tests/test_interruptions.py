"""Runs that are killed, interrupted, or out of memory or disk, and what the console then says."""

import os
import pty
import resource
import signal
import subprocess
import termios
import time

import pytest

from morphograph.io.tables import read_table
from running import COMMAND, call, make_cohort, run, save_config

pytestmark = pytest.mark.folders
# Loaded by every Python process of a run. The fault strikes on one sample, and only once.
FAULT = """
import os, pathlib, signal, time
original = pathlib.Path.read_bytes

def read_bytes(path):
    if path.name == "polar_02.swc" and not os.path.exists("struck"):
        pathlib.Path("struck").touch()
        {fault}
    return original(path)

pathlib.Path.read_bytes = read_bytes
"""


@pytest.fixture
def cells(tmp_path):
    make_cohort(tmp_path, "swc")
    save_config(tmp_path, {"d": {"kind": "swc", "samples": "samples.tsv", "feature_sets": ["boeing"], "analyses": []}})
    return tmp_path


def with_fault(folder, fault):
    (folder / "fault").mkdir()
    (folder / "fault/sitecustomize.py").write_text(FAULT.format(fault=fault))
    return os.environ | {"PYTHONPATH": str(folder / "fault")}


def start(folder, fault):
    """A run in a process group of its own, once the fault has struck."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    process = subprocess.Popen([COMMAND, "run", "my.yaml"], cwd=folder, env=with_fault(folder, fault), **options)
    while not (folder / "struck").exists():
        assert process.poll() is None
        time.sleep(0.02)
    return process


def assert_complete(folder):
    assert set(read_table(folder / "results/d/qc.tsv")["status"]) == {"ok"}
    assert (folder / "results/d/report.html").exists() and not list(folder.glob("results/**/.*partial*"))


def test_a_second_run_is_refused_and_after_a_kill_the_same_command_resumes(cells):
    process = start(cells, "time.sleep(60)")
    (cells / "elsewhere").mkdir()
    flags = [cells / "my.yaml", "--config", f"results={cells / 'results'}"]
    assert f"in use by another run (process {process.pid}" in call(
        COMMAND, "run", *flags, cwd=cells / "elsewhere", succeeds=False
    )
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert "on sample 'polar_02', was killed. Resuming." in run(cells)
    assert_complete(cells)


def test_a_job_that_outlives_its_run_is_waited_for(cells):
    process = start(cells, "time.sleep(6)")
    process.kill()
    process.wait()
    assert "Waiting for 1 of a killed run's jobs" in run(cells)
    assert_complete(cells)


@pytest.mark.parametrize(
    ("fault", "words"),
    [("os.kill(os.getpid(), signal.SIGKILL)", "was killed"), ("raise MemoryError", "ran out of memory")],
)
def test_a_job_that_dies_names_its_sample_and_excludes_nobody(cells, fault, words):
    console = run(cells, succeeds=False, env=with_fault(cells, fault))
    assert f"on sample 'polar_02', {words}" in console and "Traceback" not in console and len(console.splitlines()) < 15
    run(cells)
    assert_complete(cells)


def test_a_lack_of_memory_is_retried(cells):
    run(cells, "--retries", "1", env=with_fault(cells, "raise MemoryError"))
    assert_complete(cells)


def test_ctrl_c(cells):
    process = start(cells, "time.sleep(60)")
    os.killpg(process.pid, signal.SIGINT)
    console = process.communicate(timeout=30)[0]
    assert process.returncode == 130 and "Interrupted" in console and "Traceback" not in console
    run(cells)
    assert_complete(cells)


def test_a_full_disk(cells):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    console = run(cells, succeeds=False, preexec_fn=limit_files)
    assert "the disk is full" in console and "Traceback" not in console
    run(cells)
    assert_complete(cells)


@pytest.mark.parametrize(
    ("config", "words"), [("# é".encode("cp1252"), "not UTF-8"), (b'results: "C:\\Users\\me"', "has a backslash")]
)
def test_configs_that_cannot_be_read(tmp_path, config, words):
    (tmp_path / "my.yaml").write_bytes(config)
    console = run(tmp_path, succeeds=False)
    assert words in console and len(console.splitlines()) == 1


def test_a_terminal_gets_a_bar_and_verbose_gets_snakemake_s_output(cells):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    process = subprocess.Popen([COMMAND, "run", "my.yaml"], cwd=cells, stderr=terminal)
    os.close(terminal)
    shown = b""
    with pytest.raises(OSError, match="Input/output"):  # which is how a terminal ends
        while True:
            shown += os.read(screen, 4096)
    assert process.wait() == 0 and b"\rReading" in shown and b" of 7 jobs" in shown and b"report.html" in shown
    assert "localrule read_graphs" in next(cells.glob(".snakemake/log/*")).read_text()
    assert "localrule read_graphs" in run(cells, "--verbose", "--forceall")
