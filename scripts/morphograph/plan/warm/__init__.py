"""Local jobs as forks of one process that has imported their libraries. Imports are most of a small run's time.

Snakemake still starts and watches a process for each job: `client`, which has `server` run the script.
"""

import os
import shlex
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from morphograph.io.files import PACKAGE

# Elsewhere, system libraries do not survive a fork.
IS_SUPPORTED = sys.platform == "linux"
_CLIENT = Path(__file__).with_name("client.py")


class WarmStart:
    """A running server. It ends after `stop`, or after this process, once its last job is done."""

    def __init__(self, modules: Sequence[str], variables: Mapping[str, str]) -> None:
        """`modules` are imported ahead, in that order, under the environment `variables` that the jobs get."""
        self._folder = TemporaryDirectory(prefix="morphograph-")  # which only this user can enter
        self._address = os.path.join(self._folder.name, "jobs")
        search_path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
        with socket.create_server(self._address, family=socket.AF_UNIX) as listener:
            self._server = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__name__}.server", str(listener.fileno()), *modules],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[listener.fileno()],
                env={**os.environ, **variables, "PYTHONPATH": search_path},
            )

    @property
    def wrapper(self) -> str:
        """Shell words to put before `python script.py`."""
        return shlex.join([sys.executable, "-I", "-S", str(_CLIENT), self._address])

    def stop(self) -> None:
        """Call when no job is left."""
        with self._server:
            self._server.kill()
        self._folder.cleanup()
