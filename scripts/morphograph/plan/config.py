"""A whole config, with every mistake in it and in its sheets listed at once."""

import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from morphograph.config.catalogue import FEATURE_SETS, GROMOV_WASSERSTEIN, NEURAL_MODELS
from morphograph.config.schema import Settings, complete, dataset_schema, misplaced_keys, mistakes, schema
from morphograph.errors import InputError, StrPath, suggest
from morphograph.io.sheets import column_name, read_sheet
from morphograph.plan.dataset import Dataset
from morphograph.study.label_table import chosen_labels, read_labels
from morphograph.study.samples import SheetError, report_problems


@dataclass(frozen=True)
class Project:
    results: str
    seed: int
    datasets: dict[str, Dataset]


def load_project(config: Settings, config_files: Sequence[StrPath] = (), with_conda: bool = False) -> Project:
    """Relative input paths are looked for beside the config files, then in the working folder."""
    settings = complete(dict(config), schema())
    found = list(mistakes(settings, schema()))
    problems = [f"{'.'.join(where) or 'config'}: {what}" for where, what in found]
    if not isinstance(settings["results"], str) or re.search(r'[{}$`"\\]', settings["results"]):
        problems.append('results: must be a folder name without { } $ ` " or a backslash.')
    folders = [*(Path(file).absolute().parent for file in reversed(config_files)), Path.cwd()]
    datasets = {}
    for name, own in settings["datasets"].items() if isinstance(settings.get("datasets"), dict) else ():
        if not isinstance(own, dict) or own.get("kind") not in dataset_schema()["properties"]["kind"]["enum"]:
            continue
        # Bad values fall back to their defaults, so that the sheet can still be checked in the same pass.
        bad = {where[2] for where, _ in found if where[:2] == ("datasets", name) and len(where) > 2}
        own = complete({key: value for key, value in own.items() if key not in bad}, dataset_schema())
        wrong = [*_dataset_problems(name, own, bad), *_missing_tools(own, with_conda), *_locate_files(own, folders)]
        dataset = datasets[name] = Dataset(name, own, Path(str(settings["results"]), name), settings["batch_size"])
        problems += [f"datasets.{name}: {problem}" for problem in wrong]
        if own["samples"] and Path(own["samples"]).is_file():
            try:
                problems += [f"datasets.{name}: {problem}" for problem in _registration_problems(dataset, with_conda)]
            except SheetError as error:
                problems += error.problems
    if problems:
        raise InputError(report_problems(problems))
    return Project(str(Path(settings["results"])), settings["seed"], datasets)


def _dataset_problems(name: str, settings: Settings, bad: set[str]) -> Iterator[str]:
    if not re.fullmatch(r"\w([\w .+-]*[\w+-])?", name):
        yield "the name becomes a folder, so use only letters, digits, spaces and . + - _ in it."
    yield from misplaced_keys(settings, dataset_schema(), settings["kind"])
    if bool(settings["samples"]) == ("source" in settings) and not bad & {"samples", "source"}:
        yield "give either `samples` (the path of the sample sheet) or `source`."
    for key in ("group", "subject"):
        settings[key] = settings[key] and column_name(settings[key])
    known = [*FEATURE_SETS, GROMOV_WASSERSTEIN]
    for feature_set in settings.get("feature_sets", []):
        if feature_set not in known:
            yield f"feature_sets: '{feature_set}' is not known. {suggest(feature_set, known)}"
    if settings["kind"] == "warp":
        settings["covariates"] = [column_name(column) for column in settings["covariates"]]
        if not settings["labels"] and "source" not in settings and "labels" not in bad:
            yield "`labels` is required: the path of a label volume in the template's space."
        if "groups" not in settings and "groups" not in bad:
            yield "`groups` is required: the two groups to compare, the reference first."


def _missing_tools(settings: Settings, with_conda: bool) -> Iterator[str]:
    asked = [model for model in settings.get("classify", {}).get("models") or [] if model in NEURAL_MODELS]
    if asked and not with_conda and not find_spec("torch"):
        yield (
            f"the model '{asked[0]}' needs PyTorch, which is not installed. Run `pip install \".[deep]\"` in the "
            "morphograph folder (or `pip install torch`), or add `--sdm conda` to the command."
        )


def _registration_problems(dataset: Dataset, with_conda: bool) -> Iterator[str]:
    if dataset.samples.registrations and not with_conda and not shutil.which("antsRegistration"):
        yield "registering the `image` column needs ANTs, which is not on the PATH. Add `--sdm conda` to the command."


def _locate_files(settings: Settings, folders: list[Path]) -> Iterator[str]:
    """Makes the settings' paths absolute."""
    osm = settings.get("source", {}).get("osm", {})
    for owner, key in [(osm, "places"), *((settings, key) for key in ("samples", "labels", "label_table", "template"))]:
        if owner.get(key):
            tried = list(dict.fromkeys(folder / Path(owner[key].replace("\\", "/")).expanduser() for folder in folders))
            owner[key] = str(next((path for path in tried if path.is_file()), tried[0]))
            if not Path(owner[key]).is_file():
                yield f"{key}: there is no file {' or '.join(map(str, tried))}. Correct the path."
    try:
        if osm.get("places") and Path(osm["places"]).is_file():
            read_sheet(osm["places"], ["sample"])
        if settings.get("labels") and (not settings["label_table"] or Path(settings["label_table"]).is_file()):
            chosen_labels(read_labels(settings["label_table"]), settings["compartments"])
    except InputError as error:
        yield str(error)
