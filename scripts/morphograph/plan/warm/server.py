"""`server.py LISTENER MODULE...` forks for each job that a client brings, and imports the modules in between."""

import gc
import json
import multiprocessing
import os
import runpy
import signal
import socket
import sys
from collections import deque
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from morphograph.plan.warm.client import OUTPUT_STREAMS

# What Snakemake's preamble needs in every script.
PREAMBLE_MODULES = ("snakemake.iocontainers", "snakemake.logging")
SIGNAL_STATUS = 128  # to which a shell adds the number of the signal that ended a process


class Server:
    """One thread, since only then is a fork safe. It serves until its standard input closes."""

    def __init__(self, listener: socket.socket, modules: list[str]) -> None:
        self.listener, self.to_import = listener, deque(modules)
        self.jobs: dict[socket.socket, BaseProcess] = {}
        self.has_warm_compiler = False

    def serve(self) -> None:
        """Jobs come first, and imports fill the time between them."""
        owner: list[int] = [sys.stdin.fileno()]
        while owner or self.jobs:
            ends = [job.sentinel for job in self.jobs.values()]
            ready = wait([*owner, self.listener, *self.jobs, *ends], timeout=0 if self.to_import else None)
            for client, job in list(self.jobs.items()):
                if job.sentinel in ready or client in ready:
                    self._end(client, is_abandoned=job.sentinel not in ready)
            if self.listener in ready:
                self._begin(self.listener.accept()[0])
            owner = [stream for stream in owner if stream not in ready]
            if not ready:
                self._import_next()

    def _import_next(self) -> None:
        with suppress(Exception):  # the job that needs the module will meet the same error, and report it
            import_module(self.to_import.popleft())
            if (numba := sys.modules.get("numba")) and not self.has_warm_compiler:
                self.has_warm_compiler = True
                numba.njit(lambda: 0)()  # the first call of any kernel sets up the whole compiler
        gc.freeze()  # or each job's collector would visit, and so copy, all that was imported

    def _begin(self, client: socket.socket) -> None:
        _, streams, *_ = socket.recv_fds(client, 1, len(OUTPUT_STREAMS))
        request = client.makefile().readline()
        job = multiprocessing.get_context("fork").Process(target=self._run_script, args=(request, streams))
        job.start()
        self.jobs[client] = job
        for stream in streams:
            os.close(stream)

    def _run_script(self, request: str, streams: list[int]) -> None:
        """In the fork: become the process that the client would have been."""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        self.listener.close()
        for stream, number in zip(streams, OUTPUT_STREAMS, strict=True):
            os.dup2(stream, number)
        asked = json.loads(request)
        os.chdir(asked["folder"])
        os.environ.update(asked["variables"])
        runpy.run_path(asked["script"], run_name="__main__")

    def _end(self, client: socket.socket, is_abandoned: bool) -> None:
        job = self.jobs.pop(client)
        if is_abandoned:
            job.kill()
        job.join()
        status = job.exitcode or 0
        with client, suppress(ConnectionError):
            client.sendall(b"%d\n" % (status if status >= 0 else SIGNAL_STATUS - status))
        job.close()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the jobs
    Server(socket.socket(fileno=int(sys.argv[1])), [*PREAMBLE_MODULES, *sys.argv[2:]]).serve()
