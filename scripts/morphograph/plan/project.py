"""A whole config as datasets, with every mistake in it and in its sheets listed at once."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from morphograph.config.fields import schema_of
from morphograph.config.files import check_config_file, input_files, locate_files
from morphograph.config.schema import Mistake, build, misplaced_keys, mistakes, tidy
from morphograph.config.settings import Config, DatasetSettings
from morphograph.errors import ProblemsError, StrPath, listing
from morphograph.plan.dataset import Dataset, RunSettings
from morphograph.plan.graphs import GraphDataset
from morphograph.plan.steps import STEPS
from morphograph.plan.steps.cohort import GATHERED_TABLES
from morphograph.plan.steps.step import LOGS, PROVENANCE, SOURCE
from morphograph.plan.tables import TableDataset
from morphograph.plan.training import training_problems
from morphograph.plan.warps import WarpDataset

PLANNERS: dict[str, type[Dataset]] = {
    "swc": GraphDataset,
    "mask": GraphDataset,
    "network": GraphDataset,
    "table": TableDataset,
    "warp": WarpDataset,
}
_PLACES = [path for step in STEPS.values() for path in (*step.outputs.values(), step.folder) if path]
# The names directly in a results folder that morphograph may write to, or under.
OUTPUT_NAMES = {path.partition("/")[0] for path in _PLACES} | {LOGS, PROVENANCE}
OUTPUT_NAMES |= {f"{name}.tsv" for name in GATHERED_TABLES}


class Project(NamedTuple):
    """`origin` is the config's file, or the working folder if it has none."""

    results: Path
    datasets: dict[str, Dataset]
    origin: str


def load_project(config: Mapping[str, Any], config_files: Sequence[StrPath] = (), with_conda: bool = False) -> Project:
    """Relative input paths are looked for beside the config files, then in the working folder."""
    for file in config_files:
        check_config_file(file)
    values = tidy(config, schema_of(Config))
    found = list(mistakes(values, schema_of(Config)))
    problems = [f"{'.'.join(where) or 'config'}: {what}" for where, what in found]
    top = build(Config, _without_mistaken(values, found, ()) | {"datasets": {}})
    if re.search(r'[{}$`"\\]', top.results):
        problems.append('results: must be a folder name without { } $ ` " or a backslash.')
    folders = [*(Path(file).absolute().parent for file in reversed(config_files)), Path.cwd()]
    run, datasets = RunSettings(top.seed, top.batch_size, with_conda, folders), {}
    for name, own in values["datasets"].items() if isinstance(values.get("datasets"), dict) else ():
        usable = _without_mistaken(own, found, ("datasets", name)) if isinstance(own, dict) else {}
        if "kind" not in usable:
            continue
        wrong = list(_key_problems(name, own))
        settings = locate_files(build(DatasetSettings, usable), folders, wrong)
        dataset = datasets[name] = PLANNERS[settings.kind](name, settings, Path(top.results, name), run)
        # A mistaken key is missing from `usable`, and is not to be called missing too.
        mistaken = [f"`{key}`" for key in own if key not in usable]
        wrong += [text for text in dataset.setting_problems() if not any(key in text for key in mistaken)]
        problems += [f"datasets.{name}: {problem}" for problem in wrong] + list(_sheet_problems(dataset))
    for dataset in datasets.values():
        dataset.siblings = list(datasets.values())
        problems += [f"datasets.{dataset.name}: {problem}" for problem in training_problems(dataset)]
    if problems := problems or list(_inputs_among_outputs(datasets)):
        raise ProblemsError(problems)
    return Project(Path(top.results), datasets, str(config_files[-1] if config_files else Path.cwd()))


def _without_mistaken(values: dict[str, Any], found: list[Mistake], where: tuple[str, ...]) -> dict[str, Any]:
    """Bad values fall back to their defaults, so that the sheet can still be checked in the same pass."""
    depth = len(where)
    bad = {mistake.where[depth] for mistake in found if mistake.where[:depth] == where and len(mistake.where) > depth}
    return {key: value for key, value in values.items() if key not in bad}


def _key_problems(name: str, values: dict[str, Any]) -> Iterator[str]:
    if not re.fullmatch(r"\w([\w .+-]*[\w+-])?", name):
        yield "the name becomes a folder, so use only letters, digits, spaces and . + - _ in it."
    yield from misplaced_keys(values, schema_of(DatasetSettings), values["kind"])


def _sheet_problems(dataset: Dataset) -> Iterator[str]:
    settings = dataset.settings
    tables = [dataset.sheet_path, settings.table, settings.study.metadata and settings.study.metadata.table]
    if dataset.fetch or (settings.kind == "table" and not settings.table):
        return
    if all(os.path.isfile(path) for path in tables if path):
        try:
            yield from (f"datasets.{dataset.name}: {problem}" for problem in dataset.tool_problems(dataset.checked))
        except ProblemsError as error:
            yield from error.problems


def _real_paths(paths: Iterable[str]) -> list[str]:
    """Without links. Each folder is resolved once, since many thousands of files may share it."""
    real_folder = cache(os.path.realpath)
    real = []
    for path in paths:
        folder, name = os.path.split(path)
        real.append(os.path.realpath(path) if os.path.islink(path) else os.path.join(real_folder(folder), name))
    return real


def _inputs_among_outputs(datasets: dict[str, Dataset]) -> Iterator[str]:
    """A run removes what is outdated before it reads anything. Only another dataset's download is safe from that."""
    for reader in datasets.values():
        real = _real_paths(input_files([reader.settings, [] if reader.fetch else reader.checked.members]))
        for writer in datasets.values():
            names = OUTPUT_NAMES - {SOURCE} if writer.fetch and writer is not reader else OUTPUT_NAMES
            root = os.path.realpath(writer.folder) + os.sep
            inside = [path.removeprefix(root) for path in real if path.startswith(root)]
            if among := [path for path in inside if path.partition(os.sep)[0] in names]:
                yield (
                    f"datasets.{reader.name}: inputs lie among the outputs in {writer.folder} ({listing(among, 3)}), "
                    "where a run would replace them. Move them, or set `results` to another folder."
                )
