"""The earlier dataset that `classify.train_on` names: where its files are, and whether it fits the new one."""

import os
from collections.abc import Container, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from morphograph import __version__
from morphograph.config.catalogue import FEATURE_SETS, GROMOV_WASSERSTEIN, MODELS
from morphograph.config.settings import DatasetSettings
from morphograph.errors import InputError, listing
from morphograph.io.files import InputFile
from morphograph.plan.dataset import Dataset
from morphograph.plan.jobs import Job, Output
from morphograph.plan.steps.step import QC
from morphograph.plan.stored import FIRST_RELEASE, release_of, stored_settings
from morphograph.study.conditions import Conditions, conditions_of, mismatches
from morphograph.study.earlier import CohortFiles, Earlier, about_earlier, design_problems, read_qc, stored_design
from morphograph.study.feature_table import TABLE_SET, stored_features

WHOLE_CELLS = "whole_cells.json"
_TABLES = {name: f"features/full/{name}.tsv" for name in (*FEATURE_SETS, TABLE_SET)}


class Training(NamedTuple):
    """The `earlier` dataset, its `files`, and the `conditions` of the new one."""

    earlier: Earlier
    files: CohortFiles
    conditions: Conditions
    notices: list[str]


def training_problems(dataset: Dataset) -> Iterator[str]:
    """All that shows before any job. What only the new files can tell is checked once they are measured."""
    analysing = dataset.settings.analysing
    if not (name := analysing.classify.train_on):
        return
    try:
        problems = list(_problems(dataset))
    except InputError as error:
        problems = [str(error)]
    if "classify" not in analysing.analyses:
        problems.append("it needs `classify` among the `analyses`. Add that.")
    if networks := [model for model in analysing.classify.models or () if MODELS[model].neural]:
        problems.append(f"the model '{networks[0]}' learns from curves, which stored tables do not hold. Remove it.")
    yield from (about_earlier(name, problem) for problem in problems)


def _problems(dataset: Dataset) -> Iterator[str]:
    source = _source(dataset)
    earlier, own = _earlier(dataset, source), conditions_of(dataset.settings)
    yield from mismatches(earlier.conditions, own.expecting(earlier.conditions.facts))
    if earlier.conditions.kind != own.kind:
        return
    for change in earlier.changes:
        if change.family is None:
            yield f"an earlier release measured it, and {change.cause}. Run that dataset again."
    if isinstance(source, Dataset):
        sets = _sets_of(source.settings)
        yield from design_problems(source.checked.design)
    else:
        sets = [name for name, path in _stored_files(source).tables.items() if stored_features(path)]
        yield from design_problems(stored_design(read_qc(source / QC), earlier.study))
    if not sets:
        yield "it has no tables under features/full/. Restore them, or run that dataset again."
    elif set(sets).isdisjoint(_sets_of(dataset.settings)):
        yield f"it has only the feature sets {listing(sets)}. Name one of them under `feature_sets`."


def training_of(dataset: Dataset) -> Training | None:
    """None without `train_on`. For a dataset that has no `training_problems`."""
    if not dataset.settings.analysing.classify.train_on:
        return None
    source = _source(dataset)
    earlier = _earlier(dataset, source)
    files = planned_files(source.jobs.values()) if isinstance(source, Dataset) else _stored_files(source)
    notices = list(_notices(earlier, files.tables, dataset.settings))
    return Training(earlier, files, conditions_of(dataset.settings), notices)


def planned_files(jobs: Iterable[Job]) -> CohortFiles:
    """As outputs of these jobs."""
    return _files({path: job[name] for job in jobs for name, path in job.outputs.items()})


def _stored_files(folder: Path) -> CohortFiles:
    """As inputs, so that a change in any of them makes the jobs run again."""
    present = [name for name in (WHOLE_CELLS, *_TABLES.values()) if (folder / name).is_file()]
    return _files({name: InputFile(folder / name) for name in (QC, *present)})


def _files(by_path: Mapping[str, InputFile | Output]) -> CohortFiles:
    tables = {name: by_path[path] for name, path in _TABLES.items() if path in by_path}
    return CohortFiles(by_path[QC], tables, by_path.get(WHOLE_CELLS))


def _notices(earlier: Earlier, tables: Container[str], settings: DatasetSettings) -> Iterator[str]:
    if earlier.release == FIRST_RELEASE:
        yield (
            f"{earlier.name} is of release 0.1, which read some files differently (see the changelog) and did not "
            "record every setting. Run that dataset again if you still have its files."
        )
    if lacking := [name for name in _sets_of(settings) if name not in tables]:
        yield f"Feature sets that {earlier.name} lacks, and that no classifier uses: {listing(lacking)}."


def _source(dataset: Dataset) -> Path | Dataset:
    """The folder, or the dataset of this config that writes it."""
    written = dataset.settings.analysing.classify.train_on or ""
    if not written.isprintable():
        raise InputError("YAML took a backslash in it for an escape. Write the path with /.")
    relative = Path(written.replace("\\", "/")).expanduser()
    tried = list(dict.fromkeys(folder / relative for folder in dataset.run.folders))
    writers = {os.path.realpath(one.folder): one for one in dataset.siblings}
    for path in tried:
        writer = writers.get(os.path.realpath(path))
        if writer is dataset:
            raise InputError("that is this dataset's own folder. Name an earlier dataset's, or rename this one.")
        if writer and (writer.fetch or writer.settings.analysing.classify.train_on):
            raise InputError("that dataset has a `source` or a `train_on` itself. Run it from a config of its own.")
        if writer or path.is_dir():
            return writer or path
    raise InputError(f"there is no folder {' or '.join(map(str, tried))}. Correct the path.")


def _earlier(dataset: Dataset, source: Path | Dataset) -> Earlier:
    if isinstance(source, Dataset):
        settings, release = source.settings, release_of(__version__)
        conditions = conditions_of(settings)
    else:
        settings, release = stored_settings(source, dataset.settings.reading)
        conditions = conditions_of(settings).having_read(read_qc(source / QC))
    name = Path(dataset.settings.analysing.classify.train_on or "").name
    return Earlier(name, release, conditions, settings.study, settings.analysing.features.exclude)


def _sets_of(settings: DatasetSettings) -> list[str]:
    if settings.kind == "table":
        return [TABLE_SET]
    return [name for name in settings.measuring.feature_sets if name != GROMOV_WASSERSTEIN]
