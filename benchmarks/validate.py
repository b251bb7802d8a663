"""Reproduces docs/validation.md: python benchmarks/validate.py [part ...]. Needs MORPHOGRAPH_DATA."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

import error_rates
from morphograph import read_graph, reduce_graph, weighted_degree
from morphograph.brain.parcellation import Parcellation
from morphograph.brain.subjects import profile_batch
from morphograph.config.catalogue import REDUCTION_METHODS
from morphograph.config.settings import Classify, Compare, Jacobians
from morphograph.io.tables import labelled, read_table
from morphograph.learning.classify import classify
from morphograph.learning.scores import score
from morphograph.plan.receipts import read_receipts
from morphograph.reduction.fidelity import level_records
from morphograph.reduction.leaves import prune_to
from morphograph.stats.cohort import load_features, make_cohort
from morphograph.stats.distances import group_distances
from morphograph.study.design import load_design
from morphograph.study.members import Member

DATA = Path(os.environ["MORPHOGRAPH_DATA"])
RESULTS = Path("results/validation")
PARTS = yaml.safe_load(Path(__file__).with_name("cohorts.yaml").read_text())
SHOWN = {
    "classification": [
        "level",
        "feature_set",
        "model",
        "accuracy",
        "accuracy_sd",
        "accuracy_low",
        "accuracy_high",
        "balanced_accuracy",
        "majority",
        "auc",
        "gap_to_best",
        "gap_low",
        "gap_high",
    ],
    "clustering": ["feature_set", "method", "ari", "ari_min", "ari_max"],
    "findings": ["contrast", "parcel_voxels", "measure", "parcels", "found", "found_fwe", "supported"],
}


def show(title: str, table: Any) -> None:
    print(f"\n{title}\n{pd.DataFrame(table).round(3).to_string(index=False)}", flush=True)


def run_workflow(part: str) -> None:
    paths = ("samples", "labels", "label_table", "template")
    datasets = {
        name: {key: str(DATA / value) if key in paths else value for key, value in own.items()}
        for name, own in PARTS[part].items()
    }
    RESULTS.mkdir(parents=True, exist_ok=True)
    (config := RESULTS / f"{part}.yaml").write_text(yaml.safe_dump({"results": str(RESULTS), "datasets": datasets}))
    subprocess.run([Path(sys.executable).with_name("morphograph"), "run", config, "--keep-going"], check=True)
    for name in datasets:
        folder = RESULTS / name
        for table, columns in SHOWN.items():
            if (folder / f"{table}.tsv").exists():
                show(f"{name}: {table}", read_table(folder / f"{table}.tsv")[columns])
        if name.startswith("astrocytes") and (folder / "distances.tsv").exists():
            show(
                f"{name}: distances",
                read_table(folder / "distances.tsv").query("feature_set == 'invariant'").sort_values("md"),
            )
        if part == "levels":
            grid = read_table(folder / "svm_grid.tsv").groupby(["feature_set", "level"], sort=False)["accuracy"]
            show(f"{name}: grid", grid.agg(["mean", "max", "std"]).reset_index())
            show(
                f"{name}: reduction",
                read_table(folder / "reduction.tsv").groupby("level", sort=False).mean(numeric_only=True).reset_index(),
            )
        if name.endswith("networks"):
            fits = [(job.split("/"), own) for job, own in read_receipts(folder).items()]
            spent = [(parts[3], own.cpu_seconds) for parts, own in fits if parts[0] in ("classify", "train_network")]
            show(f"{name}: CPU s", pd.DataFrame(spent).groupby(0).sum().reset_index())


def shuffled() -> None:
    """Streets with permuted labels, under every model and way of balancing. Needs the part `cohorts`."""
    rows, true = [], load_design(RESULTS / "streets/work/design.json")
    for feature_set, model in (("invariant", "forest"), ("extended", "auto"), ("invariant", "svm")):
        features = load_features(RESULTS / f"streets/features/full/{feature_set}.tsv", true)
        for balance in ("weights", "smote", "adapted_smote"):
            accuracies, significant = [], 0
            for seed in range(8):
                design = replace(true, groups=tuple(np.random.default_rng(seed).permutation(true.groups).tolist()))
                cohort = make_cohort(design, features)
                held_out = classify(cohort, model, Classify(splits=3, balance=balance), seed).held_out
                accuracies.append(
                    score(labelled(held_out, level="", feature_set="", model=model)).classification[
                        "balanced_accuracy"
                    ][0]
                )
                significant += (group_distances(features, design, Compare(), seed).distances["p"] < 0.05).any()
            rows.append(
                {
                    "set": feature_set,
                    "model": model,
                    "balance": balance,
                    "balanced": np.mean(accuracies),
                    "MD found, of 8": significant,
                }
            )
    show("Shuffled labels (chance is 0.333)", rows)


def rescans() -> None:
    """Needs the part `brains`."""
    parcels = Parcellation(RESULTS / "ageing/parcels/15/labels.nii.gz")
    sheet = read_table(DATA / "oasis1_ageing/samples.tsv")
    members = [Member(row.sample, row.path, str(DATA / "oasis1_ageing" / row.path), 0) for row in sheet.itertuples()]
    profiles = profile_batch(members, parcels, parcels, Jacobians()).profiles
    agreement = np.corrcoef([weighted_degree(own[:, :15]) for own in profiles.values()])
    same = sheet["subject"].to_numpy(str)[:, None] == sheet["subject"].to_numpy(str)
    print(
        "Degree maps: rescans",
        agreement[np.triu(same, 1)].round(2),
        "strangers, median",
        np.median(agreement[~same]).round(2),
    )
    show(
        "Compartments",
        read_table(RESULTS / "dementia_vs_young/compartments.tsv").query("measure == 'mean' and parcel_voxels == 15"),
    )


def reductions() -> None:
    """Every method at resolution 0.4, each then pruned to the fewest nodes that any of them left."""
    rows = []
    for cohort, stride in (("retina_hrf", 3), ("markram_rat_cortex", 10)):
        for path in sorted((DATA / cohort / "files").iterdir())[::stride]:
            graph, reduced = read_graph(path), {}
            for method in [name for name in REDUCTION_METHODS if graph.dim == 2 or name != "medial_axis"] * (
                1 if rows else 2
            ):
                start = time.process_time()
                reduced[method] = reduce_graph(graph, method=method)["0.4"], time.process_time() - start
            fewest = min(own.n_nodes for own, _ in reduced.values())
            for method, (own, seconds) in reduced.items():
                _, free, equal = level_records({"full": graph, "own": own, "equal": prune_to(own, fewest)})
                rows.append(
                    {
                        "cohort": cohort,
                        "method": method,
                        **equal,
                        "own_nodes": free["n_nodes"],
                        "own_fidelity": free["fidelity"],
                        "seconds": seconds,
                    }
                )
    show(
        "Reduction methods",
        pd.DataFrame(rows).groupby(["cohort", "method"], sort=False).mean(numeric_only=True).reset_index(),
    )


STUDIES = {"shuffled": shuffled, "rescans": rescans, "reductions": reductions}
# Each of these scripts prints its own studies, and takes their names.
SCRIPTS = (
    *("label_faults", "artefacts", "descriptors", "sholl_curves", "partial_axons", "box_dimensions"),
    *("subtype_rates", "embedding_quality", "classifiers", "networks"),
)


def main(parts: list[str]) -> bool:
    """False if an error rate is over its limit."""
    is_met = True
    for part in parts or [*PARTS, *STUDIES, *error_rates.STUDIES, *SCRIPTS]:
        if part in error_rates.STUDIES:
            print(f"\n{part}")
            is_met &= error_rates.run(part)
        elif part in STUDIES:
            STUDIES[part]()
        elif part in SCRIPTS:
            subprocess.run([sys.executable, Path(__file__).with_name(f"{part}.py")], check=True)
        else:
            run_workflow(part)
    return is_met


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
