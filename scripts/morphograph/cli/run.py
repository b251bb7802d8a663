"""`morphograph run` and `demo`: Snakemake on the packaged workflow, with a console for people."""

import io
import logging
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from itertools import pairwise
from pathlib import Path
from types import FrameType

from morphograph.config.files import check_config_file
from morphograph.errors import InputError
from morphograph.io.files import WORKFLOW
from morphograph.plan.warm.client import INTERRUPTED_STATUS

_CHOOSES_CORES = ("--cores", "-c", "--jobs", "-j", "--profile", "--executor")
# These ask for Snakemake's own output. `--verbose` does too, and is not passed on.
_SNAKEMAKE_SPEAKS = (
    *("--dry", "--logger", "--quiet", "--printshellcmds", "--report", "--lint", "--list", "--summary", "--help"),
    *("--detailed-summary", "--dag", "--rulegraph", "--filegraph", "--d3dag", "--debug", "--conda-create-envs-only"),
)
_SHORT_FLAGS_THAT_SPEAK = set("nqpSDlh")
_DISK_FULL = ("No space left on device", "Disk quota exceeded")
SHOWN_LINES = 20


def run_workflow(config: Path, flags: list[str]) -> int:
    """The exit status. `flags` go to Snakemake."""
    check_config_file(config)
    arguments = _arguments(config, [flag for flag in flags if flag != "--verbose"])
    if "--verbose" in flags or any(map(_lets_snakemake_speak, flags)):
        os.execv(sys.executable, [sys.executable, "-m", "snakemake", *arguments])
    return _with_console(arguments)


def _lets_snakemake_speak(flag: str) -> bool:
    is_short = flag.startswith("-") and flag[1:].isalpha()
    return flag.startswith(_SNAKEMAKE_SPEAKS) or (
        is_short and flag[1] != "c" and bool(_SHORT_FLAGS_THAT_SPEAK & set(flag))
    )


def _arguments(config: Path, flags: list[str]) -> list[str]:
    flags = list(flags)
    for index, (flag, value) in enumerate(pairwise(flags)):
        if flag == "--profile" and value in ("slurm", "profiles/slurm") and not Path(value).exists():
            flags[index + 1] = str(WORKFLOW / "profiles" / "slurm")
    cores = [] if any(flag.startswith(_CHOOSES_CORES) for flag in flags) else ["--cores", "all"]
    # --configfile takes any number of values, so an option must follow it.
    return [*cores, "--configfile", str(config.absolute()), "--snakefile", str(WORKFLOW / "Snakefile"), *flags]


def _with_console(arguments: list[str]) -> int:
    from snakemake.cli import args_to_api, parse_args
    from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

    from morphograph.cli import console
    from morphograph.plan.binding import Binding

    LoggerPluginRegistry().register_plugin("morphograph", console)
    logging.raiseExceptions = False  # or a full disk prints a traceback for each line of Snakemake's log
    try:
        with redirect_stderr(io.StringIO()) as said:  # Snakemake names its profile, which is no news
            parser, options = parse_args(["--logger", "morphograph", *arguments])
    except SystemExit:
        raise InputError(said.getvalue().strip().rpartition("\n")[2]) from None
    succeeded, complaints = False, console.LogHandler.held_back
    with _noting_interrupts() as interrupts, _children_captured() as child_output:
        try:
            succeeded = args_to_api(options, parser)
        except KeyboardInterrupt:
            pass
        except Exception as error:
            complaints.append(str(error))
    binding = Binding.current
    if binding and (succeeded or binding.run.started):
        print(binding.outcomes(interrupted=bool(interrupts)), file=sys.stderr)
    if interrupts:
        print("\nInterrupted. The same command resumes where this run stopped.", file=sys.stderr)
        return INTERRUPTED_STATUS
    if not succeeded:
        _explain_failure([*child_output, *complaints], is_explained=bool(binding and binding.has_failed_job()))
    return 0 if succeeded else 1


def _explain_failure(lines: list[str], is_explained: bool) -> None:
    """Say why the run stopped, unless a job's receipt has."""
    from morphograph.plan.binding import RefusedError

    if RefusedError.last:
        print(RefusedError.last, file=sys.stderr)
        return
    if any(words in line for words in _DISK_FULL for line in lines):
        print("\nThe disk is full. Free some space and run the same command again.", file=sys.stderr)
    elif not is_explained:
        print("\n".join("\n".join(lines).splitlines()[-SHOWN_LINES:]), file=sys.stderr)
    print("\nThe run failed. `--verbose`, or the newest file in .snakemake/log/, shows all steps.", file=sys.stderr)


@contextmanager
def _noting_interrupts() -> Iterator[list[int]]:
    """Snakemake handles Ctrl-C, but then reports it like any failure."""
    interrupts: list[int] = []

    def note(number: int, frame: FrameType | None) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, note)
    try:
        yield interrupts
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def _children_captured() -> Iterator[deque[str]]:
    """The last lines that jobs print. A job that is stopped while it imports would otherwise show its traceback."""
    lines: deque[str] = deque(maxlen=SHOWN_LINES)
    reading_end, writing_end = os.pipe()
    console, own = os.dup(2), sys.stderr

    def collect() -> None:
        with open(reading_end, errors="replace") as pipe:
            lines.extend(line.rstrip() for line in pipe)

    collector = threading.Thread(target=collect, daemon=True)
    collector.start()
    with open(console, "w", buffering=1, encoding=own.encoding, errors="replace") as sys.stderr:
        os.dup2(writing_end, 2)
        os.close(writing_end)
        try:
            yield lines
        finally:
            os.dup2(console, 2)
            sys.stderr = own
            collector.join(timeout=1)
