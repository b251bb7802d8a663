"""Whole runs on all cores, start-up, figures and report included."""

import compileall
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

from morphograph.io.tables import read_table
from morphograph.plan.receipts import read_receipts
from running import ROOT, clone, first_release, make_cohort, save_config
from timing import COMMAND, DATA, compare, measured, report

KINDS = ("swc", "network", "mask", "warp")


def snakemake_in(root: Path) -> list[str | Path]:
    options = ["--snakefile", root / "Snakefile", "--cores", "all", "--configfile", "my.yaml"]
    return [COMMAND.with_name("snakemake"), *options]


SNAKEMAKE = snakemake_in(ROOT)


def seconds_by_step(folder: Path) -> pd.Series:
    """The CPU seconds of all jobs under a results folder."""
    receipts = [item for dataset in folder.iterdir() for item in read_receipts(dataset).items()]
    spent = pd.Series([own.cpu_seconds for _, own in receipts], [name.partition("/")[0] for name, _ in receipts])
    return spent.groupby(level=0).sum()


def by_rule(folder: str) -> None:
    print("  CPU s:", seconds_by_step(Path(folder, "results")).nlargest(6).round().to_dict(), flush=True)
    print(f"  report: {Path(folder, 'results/d/report.html').stat().st_size / 1e6:.1f} MB", flush=True)


def demo() -> None:
    with tempfile.TemporaryDirectory() as folder:
        report(
            "make demo in a fresh clone, with no caches",
            "make",
            "demo",
            cwd=clone(Path(folder)),
            env=os.environ | {"UV_NO_CACHE": "1"},
        )


def astrocytes() -> None:
    with tempfile.TemporaryDirectory() as folder:
        save_config(Path(folder), {"d": {"kind": "network", "samples": str(DATA / "astrocyte_graphs/samples.tsv")}})
        report("Default run on 2,696 astrocytes", *SNAKEMAKE, cwd=folder)
        by_rule(folder)


def scaling() -> None:
    for per_group in (1000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            make_cohort(Path(folder), "swc", per_group)
            save_config(Path(folder), {"d": {"kind": "swc", "samples": "samples.tsv"}})
            report(f"DAG of {3 * per_group:,} synthetic neurons", *SNAKEMAKE, "--dry-run", cwd=folder)
            report("  default run", *SNAKEMAKE, cwd=folder)
            by_rule(folder)


def brains() -> None:
    """Twelve 1 mm warps, upsampled from real ones."""
    from bench_brain import upsampled

    with tempfile.TemporaryDirectory() as folder:
        sheet = read_table(DATA / "oasis1_dementia/samples.tsv").query("group != 'control'").groupby("group").head(6)
        paths = [upsampled(DATA / "oasis1_dementia" / path, Path(folder, Path(path).name)) for path in sheet["path"]]
        sheet.assign(path=paths).to_csv(f"{folder}/samples.csv", index=False)
        settings = {"kind": "warp", "samples": "samples.csv", "groups": ["young", "dementia"]}
        settings |= {
            "labels": str(DATA / "template/labels_1mm.nii.gz"),
            "label_table": str(DATA / "template/labels.tsv"),
        }
        save_config(Path(folder), {"d": settings})
        report("Twelve warps at 1 mm", *SNAKEMAKE, cwd=folder)
        by_rule(folder)


def _synthetic_dataset(kind: str) -> dict[str, dict[str, object]]:
    atlas = {"labels": "labels.nii.gz", "label_table": "labels.tsv", "groups": ["control", "atrophy"]}
    return {"d": {"kind": kind, "samples": "samples.tsv", **(atlas if kind == "warp" else {})}}


def small() -> None:
    """A dozen synthetic samples, against version 0.1.0. Cold means with no kernel compiled yet."""
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as name:
            folder, times = Path(name), {}
            make_cohort(folder, kind, per_group=6 if kind in ("mask", "warp") else 4)
            for version, root in (("now", ROOT), ("first", first_release(folder / "0.1.0"))):
                compileall.compile_dir(root / "scripts/morphograph", quiet=1)
                own = {"NUMBA_CACHE_DIR": f"{name}/compiled_{version}", "PYTHONPATH": str(root / "scripts")}
                for state in ("cold", "warm"):
                    save_config(folder, _synthetic_dataset(kind), results=f"{version}_{state}")
                    times[version, state] = measured(*snakemake_in(root), cwd=folder, env=os.environ | own)[0]
            for state in ("cold", "warm"):
                compare(f"A dozen of kind {kind}, {state}", times["now", state], times["first", state])


def interfaces() -> None:
    """Each kind on synthetic input that no other benchmark uses, once its kernels are compiled."""
    of_graphs = "m.effects(m.measure_all('samples.tsv'), 'samples.tsv')"
    of_warps = (
        "[m.weighted_degree(m.parcel_profiles(path, 'labels.nii.gz', label_table='labels.tsv'))"
        " for path in m.sample_sheet('samples.tsv')['path']]"
    )
    for kind in KINDS:
        commands = {
            "snakemake": SNAKEMAKE,
            "command": [COMMAND, "run", "my.yaml"],
            "Python": [sys.executable, "-c", f"import morphograph as m; {of_warps if kind == 'warp' else of_graphs}"],
        }
        times = {}
        for per_group in (10, 100):
            with tempfile.TemporaryDirectory() as folder:
                rows = make_cohort(Path(folder), kind, per_group, seed=1)
                for label, command in commands.items():
                    save_config(Path(folder), _synthetic_dataset(kind), results=label)
                    times[f"{label} ({len(rows)})"] = measured(*command, cwd=folder)[0]
        print(kind, times, flush=True)
