"""Whole runs on all cores, start-up, figures and report included."""

import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

from morphograph.io.tables import read_table
from morphograph.plan.receipts import read_receipts
from running import ROOT, clone, make_cohort, save_config
from timing import COMMAND, DATA, measured, report

SNAKEMAKE = [
    COMMAND.with_name("snakemake"),
    "--snakefile",
    ROOT / "Snakefile",
    "--cores",
    "all",
    "--configfile",
    "my.yaml",
]


def by_rule(folder: str) -> None:
    receipts = read_receipts(Path(folder, "results/d"))
    spent = pd.Series({name: receipt.cpu_seconds for name, receipt in receipts.items()})
    spent = spent.groupby(lambda name: name.partition("/")[0]).sum()
    print("  CPU s:", spent.nlargest(6).round().to_dict(), flush=True)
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


def interfaces() -> None:
    """Each kind on synthetic input that no other benchmark uses; cold means with nothing compiled yet."""
    calls = {"warp": "m.log_jacobian({!r})"}
    for kind in ("swc", "network", "mask", "warp"):
        with tempfile.TemporaryDirectory() as folder:
            variables = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/compiled"}
            settings = {"kind": kind, "samples": "samples.tsv"}
            if kind == "warp":
                settings |= {"labels": "labels.nii.gz", "label_table": "labels.tsv", "groups": ["control", "atrophy"]}
            times = {}
            for label, per_group, command in (
                ("cold", 4, SNAKEMAKE),
                ("small", 4, SNAKEMAKE),
                ("usual", 10, [COMMAND, "run", "my.yaml"]),
                ("large", 100, SNAKEMAKE),
            ):
                rows = make_cohort(Path(folder), kind, per_group)
                save_config(Path(folder), {"d": settings}, results=label)
                times[f"{label} ({len(rows)})"] = measured(*command, cwd=folder, env=variables)[0]
            code = "import morphograph as m; " + calls.get(kind, "m.measure(m.read_graph({!r}))").format(
                rows[0]["path"]
            )
            for label in ("Python cold", "Python warm"):
                times[label] = measured(
                    sys.executable, "-c", code, cwd=folder, env=os.environ | {"NUMBA_CACHE_DIR": f"{folder}/python"}
                )[0]
            print(kind, times, flush=True)
