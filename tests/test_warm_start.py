"""Jobs that are forked from one warm process behave as processes of their own."""

import os
import shlex
import signal
import subprocess
import sys
import time

import pytest

from morphograph.plan import warm
from morphograph.plan.code import first_imports, libraries

pytestmark = pytest.mark.skipif(not warm.IS_SUPPORTED, reason="jobs are forked on Linux only")


@pytest.fixture
def server():
    started = warm.WarmStart(["no_such_module", "colorsys"], {"SET_AT_START": "1"})
    yield started
    started.stop()


def begin(server, folder, code, **options):
    script = folder / f"{len(list(folder.iterdir()))} job.py"
    script.write_text(f"import os, signal, sys, time\n{code}")
    command = [*shlex.split(server.wrapper), sys.executable, script]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def finish(job):
    return *job.communicate(timeout=60), job.returncode


def test_a_job_has_its_own_folder_variables_and_streams(server, tmp_path):
    code = "print(os.getcwd(), os.environ['OWN'], os.environ['SET_AT_START'], __name__); sys.exit('stopped')"
    job = begin(server, tmp_path, code, env=os.environ | {"OWN": "a b"})
    assert finish(job) == (f"{tmp_path} a b 1 __main__\n", "stopped\n", 1)


@pytest.mark.parametrize(
    ("code", "status"), [("pass", 0), ("sys.exit(3)", 3), ("1 / 0", 1), ("os.kill(os.getpid(), signal.SIGKILL)", 137)]
)
def test_the_status_is_the_scripts(server, tmp_path, code, status):
    assert finish(begin(server, tmp_path, code))[2] == status


def test_jobs_find_the_modules_imported_and_share_nothing_else(server, tmp_path):
    code = "print('colorsys' in sys.modules, hasattr(sys, 'left')); sys.left = True"
    while (said := finish(begin(server, tmp_path, code))[0]) == "False False\n":
        time.sleep(0.05)
    assert said == finish(begin(server, tmp_path, code))[0] == "True False\n"


def test_jobs_run_side_by_side_and_end_with_their_client(server, tmp_path):
    waiting = begin(server, tmp_path, "print('begun', flush=True); time.sleep(600)")
    assert waiting.stdout.readline() == "begun\n"
    assert finish(begin(server, tmp_path, "print('other')")) == ("other\n", "", 0)
    waiting.kill()
    assert finish(waiting) == ("", "", -signal.SIGKILL)  # the streams close only once the job is gone too


def test_without_a_server_the_script_runs_by_itself(server, tmp_path):
    server.stop()
    assert finish(begin(server, tmp_path, "print('SET_AT_START' in os.environ)")) == ("False\n", "", 0)


def test_a_job_names_the_libraries_of_its_own_code_only():
    assert "learning.auto" in " ".join(first_imports("classify", ["learning.auto"]))
    assert {"sklearn", "scipy"} <= libraries("classify", ("learning.auto",))
    assert "ot" in libraries("gromov_wasserstein") and "torch" not in libraries("gromov_wasserstein")
    assert "nibabel" not in libraries("read_graphs") and "skimage" in libraries("read_graphs", ("readers.mask",))
