"""Synthetic studies with every addition switched on, at a usual size and at ten times that: CPU seconds by step."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bench_workflow import seconds_by_step
from running import make_cohort, save_config
from timing import COMMAND, measured

SEED = 7  # no other benchmark's
CELLS_OF_ANIMAL = 8
Datasets = dict[str, dict[str, Any]]


def with_variables(rows: list[dict[str, Any]], of_subject: int) -> pd.DataFrame:
    """Subjects of several rows each, with an age and a sex."""
    sheet = pd.DataFrame(rows)
    subject = np.arange(len(sheet)) // of_subject
    age = np.random.default_rng(SEED).uniform(20, 80, len(sheet))[subject].round(1)
    return sheet.assign(animal=[f"a{number}" for number in subject], age=age, sex=np.where(subject % 2, "F", "M"))


def cells(folder: Path, scale: int) -> Datasets:
    """120 traces of 15 animals from a workbook, with an interaction; then the same cells classified as a new cohort."""
    sheet = with_variables(make_cohort(folder, "swc", 40 * scale, SEED), CELLS_OF_ANIMAL)
    sheet.to_excel(folder / "samples.xlsx", index=False)
    common = {"kind": "swc", "samples": "samples.xlsx", "feature_sets": ["extended", "aligned"]}
    return {
        "first": common | {"covariates": ["age"], "interaction": "sex", "features": {"primary": ["total_length"]}},
        "second": common | {"analyses": ["classify"], "classify": {"train_on": "results/first"}},
    }


def vessels(folder: Path, scale: int) -> Datasets:
    """Both eyes of 20 people, with box counts and Sholl curves."""
    with_variables(make_cohort(folder, "mask", 20 * scale, SEED), 2).to_csv(folder / "samples.csv", index=False)
    return {"d": {"kind": "mask", "samples": "samples.csv", "feature_sets": ["extended", "boxcount"], "sholl_step": 20}}


def _table(folder: Path, subjects: int, columns: int) -> Datasets:
    rng = np.random.default_rng(SEED)
    subject, visit = np.divmod(np.arange(3 * subjects), 3)
    values = rng.normal(size=(subjects, columns))[subject] + rng.normal(size=(len(subject), columns))
    table = pd.DataFrame(values).add_prefix("x").assign(sample=[f"s{k}" for k in range(len(subject))])
    sheet = table[["sample"]].assign(patient=subject, visit=visit, group=np.where(subject % 3, "treated", "control"))
    attended = rng.random(len(sheet)) > 0.1
    table[attended].to_csv(folder / "table.csv", index=False)
    sheet[attended].to_csv(folder / "samples.csv", index=False)
    design = {"subject": "patient", "interaction": "visit", "categorical": ["visit"]}
    return {"d": {"kind": "table", "table": "table.csv", "samples": "samples.csv", **design}}


def long_table(folder: Path, scale: int) -> Datasets:
    """100 features of 60 patients at three visits, a tenth of which were missed; then more patients."""
    return _table(folder, 60 * scale, 100)


def wide_table(folder: Path, scale: int) -> Datasets:
    """The same; then more features."""
    return _table(folder, 60, 100 * scale)


def brains(folder: Path, scale: int) -> Datasets:
    """30 warps at 4 mm, with every optional analysis of parcels."""
    with_variables(make_cohort(folder, "warp", 15 * scale, SEED), 1).to_csv(folder / "samples.csv", index=False)
    study = {"kind": "warp", "samples": "samples.csv", "groups": ["control", "atrophy"], "covariates": ["age", "sex"]}
    options = {
        "within_compartments": True,
        "similarity": {"kl": ["inverse", "exp"]},
        "sparse_graphs": {},
        "classify": {},
    }
    return {"d": study | options | {"labels": "labels.nii.gz", "label_table": "labels.tsv"}}


def time_study(study: Callable[[Path, int], Datasets], scale: int, folder: Path) -> pd.Series:
    clock = 0.0
    for name, dataset in study(folder, scale).items():
        save_config(folder, {name: dataset})
        clock += measured(COMMAND, "run", "my.yaml", cwd=folder)[0]
    again = measured(COMMAND, "run", "my.yaml", cwd=folder)[0]
    spent = seconds_by_step(folder / "results")
    return pd.concat([spent, pd.Series({"all jobs": spent.sum(), "clock": clock, "clock, nothing to do": again})])


def studies() -> None:
    for study in (cells, vessels, long_table, wide_table, brains):
        with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as large:
            times = {"usual": time_study(study, 1, Path(usual)), "tenfold": time_study(study, 10, Path(large))}
        print(study.__name__, pd.DataFrame(times).query("tenfold >= 1").round(1), sep="\n", flush=True)
