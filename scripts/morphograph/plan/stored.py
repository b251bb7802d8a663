"""What a finished results folder tells of how it was made. It may have been moved, and needs no `work/`."""

import ast
import html
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from morphograph import __version__
from morphograph.config.schema import build
from morphograph.config.settings import DatasetSettings, Reading
from morphograph.errors import InputError, reading
from morphograph.plan.folder import FORMAT_VERSION, RECORD
from morphograph.plan.steps.step import REPORT
from morphograph.study.earlier import Release

FIRST_RELEASE = (0, 1)
# The first release kept its settings only in the methods paragraph of its report.
_METHODS = re.compile(
    r"(?P<source>SWC traces|Skeletons of masks|Networks) \(n = [\d,]+\) were converted to \dD shape graphs with nodes "
    r"of degree 2 merged, (?P<pieces>joining|keeping) [a-z ]+(?: \((?P<given>[^<]*?)\))?\. They were described"
    r"(?P<rest>[^<]*)The analysis used morphograph 0\.1\."
)
_GIVEN = re.compile(r"(\w+) = (\[[^\]]*\]|[^,]+)")
_SUBJECT = re.compile(r"(?:that respect|keeping each) '(.+?)' (?:with|on one side)")
_KINDS = {"SWC traces": "swc", "Skeletons of masks": "mask", "Networks": "network"}
# It left these out of the paragraph, and also any setting whose value was 0.
_NEVER_STATED = ("min_pixels", "straight_edges", "network_type")
_UNSTATED_IF_ZERO = ("smoothing", "max_gap")


class Stored(NamedTuple):
    """The settings that made a folder's results, and the release that ran."""

    settings: DatasetSettings
    release: Release


def release_of(version: str) -> Release:
    """The major and the minor number. A release that only mends changes no feature's meaning."""
    return tuple(int(part) for part in version.split(".")[:2])


def stored_settings(folder: Path, assumed: Reading) -> Stored:
    """Where the folder does not record a reading setting, it is taken from `assumed`."""
    if (folder / RECORD).is_file():
        return _of_record(folder / RECORD)
    if (folder / REPORT).is_file():
        with reading(folder / REPORT, "report", ValueError, SyntaxError):
            if methods := _METHODS.search((folder / REPORT).read_text("utf-8")):
                return Stored(_of_methods(methods, assumed), FIRST_RELEASE)
    raise InputError(
        f"it does not say how its samples were read: it has no {RECORD}, and no {REPORT} of release 0.1. Name one "
        "dataset's whole folder, such as results/first_batch."
    )


def _of_record(path: Path) -> Stored:
    with reading(path, "record", ValueError, KeyError, TypeError, AttributeError):
        record = json.loads(path.read_bytes())
        release = release_of(record["morphograph"])
        if record["format"] > FORMAT_VERSION or release > release_of(__version__):
            raise InputError("is of a later release. Upgrade morphograph.")
        return Stored(build(DatasetSettings, record["settings"]), release)


def _of_methods(methods: re.Match[str], assumed: Reading) -> DatasetSettings:
    stated = _GIVEN.findall(html.unescape(methods["given"] or ""))
    subject = _SUBJECT.search(html.unescape(methods["rest"]))
    values: dict[str, Any] = {
        "kind": _KINDS[methods["source"]],
        "components": "join" if methods["pieces"] == "joining" else "largest",
        "subject": subject and subject[1],
        **{key: getattr(assumed, key) for key in _NEVER_STATED},
        **{key: 0 for key in _UNSTATED_IF_ZERO if getattr(assumed, key) == 0},
        **{key: ast.literal_eval(text) for key, text in stated},
    }
    return build(DatasetSettings, values)
