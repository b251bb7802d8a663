"""Results folders of format 1, which have no record: which of their files are morphograph's."""

import base64
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from morphograph.errors import InputError
from morphograph.io.files import file_name
from morphograph.io.sheets import Row, read_sheet
from morphograph.plan.jobs import Job
from morphograph.plan.receipts import Receipt, Stamp, stamp_of
from morphograph.plan.steps import is_internal
from morphograph.plan.steps.step import LOGS, QC, REPORT, SOURCE

# The name of the receipt for all that is simply made anew.
FIRST_RELEASE = "first_release"
# A result changed this long after the last job ended was edited by its user.
EDITED_AFTER_SECONDS = 120

_LEVEL = r"(full|trimmed|0\.\d+|\de-\d+)"
_SET = "(invariant|extended|summary37|summary17|osmnx|boeing|lmeasure|gromov_wasserstein|curves)"
_MEASURE = r"((wasserstein|kl|median_iqr)(_(top|min|k)[\d.e+-]+)?|reference|mean|spread)"
_RULES = (
    "check_quality|check_subjects|classify|cluster|compare_groups|export_graphs|feature_table|fetch_samples|"
    "find_communities|gather_table|gromov_wasserstein|list_branches|measure_graphs|measure_parcels|overlay_masks|"
    "parcellate|pool_controls|profile_warps|read_graphs|reduce_graphs|reference_degree|register_image|report_graphs|"
    "report_warps|sample_clouds|sample_spaces|score_classifiers|search_paper_grid|summarise_parcels|test_parcels|"
    "train_network"
)
_LOG = re.compile(rf"logs/({_RULES})(/.+)?\.log")
_OWN = re.compile(
    "|".join(
        [
            _LOG.pattern,
            r"report\.html|summary\.txt|work/design\.tsv|(.+/)?\.snakemake_timestamp",
            r"(qc|distances|differences|clustering|embedding|importances|predictions|svm_grid|reduction|branches)\.tsv",
            r"(classification|per_class|confusion|findings|top_parcels|regions|compartments|agreement)\.tsv",
            rf"(features|correlations)/{_LEVEL}/{_SET}\.tsv",
            r"work/(graphs|features|branches|reduction|clouds|spaces|gromov_wasserstein|parcels)/.+\.(npz|tsv)",
            r"work/(distances|differences|clustering|embedding|classify|svm_grid)/.+\.tsv",
            r"figures/(gallery|direction_roses|distances|wasserstein|correlations|embedding|ranking|confusion)\.svg",
            r"figures/(importances|reduction_strips|fidelity|accuracy_by_level|subjects|volcanoes)\.svg",
            rf"figures/(distributions_{_SET}|map_{_MEASURE}|agreement_effects|agreement_findings)\.svg",
            r"parcels/\d+/(labels\.nii\.gz|parcels\.tsv|communities/(leiden|kmeans)_.+\.nii\.gz)",
            rf"parcels/\d+/(tests/{_MEASURE}\.tsv|values/{_MEASURE}\.npz|maps/{_MEASURE}_[tgq]\.nii\.gz)",
        ]
    )
)
_FETCHED = re.compile(r"source/(labels\.(nii\.gz|tsv)|(pages|answers)/\w+\.json|files/.+\.absent)")
_REGISTERED = re.compile(r"registered/(.+)_(1Warp\.nii\.gz|0GenericAffine\.mat)")
_EXPORT = re.compile(rf"graphs/{_LEVEL}/[^/]+\.(graphml|swc)")
_EXPORT_MARKS = (b"# id type x y z radius parent\n", b'<key id="unit" for="graph" attr.name="unit"')


def is_first_release(folder: Path, names: list[str]) -> bool:
    """Whether morphograph made this folder, judged by its logs, its design or its page."""
    if "work/design.tsv" in names or any(map(_LOG.fullmatch, names)):
        return True
    return REPORT in names and " · morphograph</title>".encode() in _start(folder / REPORT)


def samples_of(folder: Path) -> set[str]:
    """The rows of the sheet that the folder's results are about."""
    return {row.get("source", "") if "#" in row["sample"] else row["sample"] for row in _rows(folder / QC)}


def receipts_of(folder: Path, names: list[str]) -> dict[str, Receipt]:
    """Unfinished receipts, by job name, for the files that the first release made."""
    logs = [folder / name for name in names if _LOG.fullmatch(name)]
    last_job = max((path.stat().st_mtime for path in logs), default=float("inf"))
    receipts: dict[str, Receipt] = {}
    for job_name, name in _owners(folder, names):
        is_edited = (folder / name).stat().st_mtime > last_job + EDITED_AFTER_SECONDS and not is_internal(name)
        stamp = Stamp(-1, 0, "edited") if is_edited else None
        if job_name != FIRST_RELEASE and not is_edited:
            stamp = stamp_of(folder, name)
        receipts.setdefault(job_name, Receipt()).files[name] = stamp
    return receipts


def _owners(folder: Path, names: list[str]) -> Iterator[tuple[str, str]]:
    overlays = {f"overlays/{file_name(row['sample'])}.png" for row in _rows(folder / QC)}
    fetched = {f"{SOURCE}/{row.get('path')}" for row in _rows(folder / SOURCE / "samples.tsv")}
    was_fetched, present = f"{LOGS}/fetch_samples.log" in names or not (folder / LOGS).exists(), set(names)
    for name in names:
        if _OWN.fullmatch(name) or name in overlays or _is_export(folder, name):
            yield FIRST_RELEASE, name
        elif was_fetched and (name in fetched or _FETCHED.fullmatch(name)):
            yield "fetch_samples", name
        elif (found := _REGISTERED.fullmatch(name)) and f"{LOGS}/register_image/{found[1]}.log" in present:
            yield f"register_image/{found[1]}", name


def _is_export(folder: Path, name: str) -> bool:
    return bool(_EXPORT.fullmatch(name)) and any(mark in _start(folder / name) for mark in _EXPORT_MARKS)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(2000)


def _rows(path: Path) -> list[Row]:
    try:
        return read_sheet(path, ["sample"]).rows
    except InputError:
        return []


def is_current_registration(job: Job) -> bool:
    """Whether Snakemake's own record, in the working folder, shows this warp as made from today's files and seed."""
    key = base64.urlsafe_b64encode(job["warp"].path.encode()).decode()
    files = [os.stat(job.params[role]) for role in ("image", "template")]
    expected = [repr(job.params["seed"]), repr([(file.st_size, file.st_mtime_ns) for file in files])]
    with suppress(OSError, ValueError, KeyError):
        record = json.loads(Path(".snakemake", "metadata", key).read_bytes())
        return not record["incomplete"] and sorted(record["params"]) == sorted(expected)
    return False
