"""Synthetic studies with planted effects, run once, whose pages the tests read and use."""

import nibabel
import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage

from morphograph.demo.brains import LESION_CENTRE
from running import make_cohort, run, save_config, save_sheet

HOSTILE = "<b>=1+1 $x_{a}$</script>"
COMPARE = {"kind": "table", "analyses": ["compare"]}
MOUSE_VOXEL = 0.1
# The share of its volume that the left hippocampus loses in a year, in each group.
YEARLY_LOSS = {"control": 0.01, "patient": 0.06}


def noise(rng, animals):
    """Eight features of each cell, which vary between animals too. `twice` restates n_edges."""
    values = rng.normal(size=(animals.max() + 1, 8))[animals] + rng.normal(size=(len(animals), 8))
    table = pd.DataFrame(values, columns=["n_edges", "circuity", *(f"other_{k}" for k in range(6))])
    return table.assign(sample=[f"c{row}" for row in range(len(animals))], animal=[f"m{own}" for own in animals])


def tables(folder):
    rng, animal = np.random.default_rng(1), np.repeat(np.arange(12), 10)
    is_treated = animal >= 6
    planted = noise(rng, animal).assign(group=np.where(is_treated, "treated", "control"))
    planted["n_edges"] = 126 - 61 * is_treated + 5 * planted["n_edges"]
    planted["n_tips"] = planted["n_edges"] / 2 + rng.normal(0, 4, len(animal))
    slope = noise(rng, animal).assign(dose=1.5 * animal)
    slope["n_edges"] += 2 * slope["dose"]
    pairs = noise(rng, animal).assign(group=np.tile(["before", "after"], 60))
    pairs["circuity"] += 3 * (pairs["group"] == "after")
    many = noise(rng, np.arange(120)).assign(group=[f"type {row % 24:02}" for row in range(120)])
    many["n_edges"] += 40 * (many["group"] == "type 07")
    doses = noise(rng, animal).assign(group=np.array(["control", "high", "low"])[animal % 3])
    doses["n_edges"] += 30 * (doses["group"] != "control")
    made = {
        "doses": (doses, {"groups": ["control", "low", "high"]}),
        "trend": (doses, {"metadata": {"table": "doses.tsv", "key": "group"}, "predictor": "dose"}),
        "planted": (planted, {"groups": ["control", "treated"]}),
        "nothing": (noise(rng, animal).assign(group=planted["group"]), {"features": {"primary": ["circuity"]}}),
        "slope": (slope, {"predictor": "dose"}),
        "pairs": (pairs, {"groups": ["before", "after"]}),
        "many": (many, {}),
    }
    (folder / "doses.tsv").write_text("group\tdose\ncontrol\t0\nlow\t1\nhigh\t2\n")
    for name, (table, _) in made.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return {name: COMPARE | {"table": f"{name}.csv"} | settings for name, (_, settings) in made.items()}


def graphs(folder):
    rows = make_cohort(folder / "cells", "swc", 8)
    rows[0]["sample"], rows[9]["group"] = HOSTILE, ""
    for row in rows:
        row["group"] = HOSTILE if row["group"] == "polar" else row["group"]
    (folder / "cells/empty.swc").touch()
    save_sheet(folder / "cells", [*rows, {"sample": "broken", "path": "empty.swc", "group": "stellate"}])
    (folder / "cells/one.csv").write_text(f"sample,path\nonly,{rows[1]['path']}\n")
    eyes = make_cohort(folder / "eyes", "mask", 3)
    save_sheet(folder / "eyes", [{"sample": row["sample"], "path": row["path"]} for row in eyes])
    cells = {"kind": "swc", "unit": "um", "feature_sets": ["extended"]}
    return {
        "cells": cells | {"samples": "cells/samples.tsv", "classify": {"splits": 3, "models": ["logistic"]}},
        "one": cells | {"samples": "cells/one.csv"},
        "unlabelled": {"kind": "mask", "samples": "eyes/samples.tsv", "feature_sets": ["summary17"]}
        | {"reduce": {"resolutions": [0.5], "method": "prune"}},
    }


def crops(folder):
    """Crosses of any size in tight frames, whose `padded` group differs only in its wider margin."""
    folder.mkdir()
    rng, rows = np.random.default_rng(0), []
    for number, group in enumerate(["padded", "tight"] * 8):
        side, is_padded = 41 + 2 * rng.integers(15), group == "padded"
        cross = np.zeros((side, side), np.uint8)
        middle = slice(side // 2 - 1, side // 2 + 2)
        cross[middle], cross[: rng.integers(30, side), middle] = 255, 255
        Image.fromarray(np.pad(cross, 3 + number // 2 + 60 * is_padded)).save(folder / f"{number}.png")
        rows.append({"sample": f"x{number}", "path": f"{number}.png", "group": group})
    save_sheet(folder, rows)
    settings = {"kind": "mask", "samples": "crops/samples.tsv", "feature_sets": ["extended"], "analyses": ["compare"]}
    return {"crops": settings}


def mouse_brains(folder):
    """Maps of log-Jacobians, 0.1 mm apart, at two visits a year apart. The first `case` has a large right cortex."""
    folder.mkdir()
    rng, labels = np.random.default_rng(0), np.zeros((24, 20, 16), np.int16)
    labels[2:12, 2:18, 8:14], labels[12:22, 2:18, 8:14], labels[4:12, 5:15, 2:8], labels[12:20, 5:15, 2:8] = 1, 2, 3, 4
    affine = nibabel.affines.from_matvec(MOUSE_VOXEL * np.eye(3), [-1.15, -1, -0.8])
    nibabel.save(nibabel.Nifti1Image(labels, affine), folder / "labels.nii.gz")
    names = ["Left cortex", "Right cortex", "Left hippocampus", "Right hippocampus"]
    pd.DataFrame({"index": [1, 2, 3, 4], "name": names}).to_csv(folder / "labels.csv", index=False)

    def smooth(size):
        field = ndimage.gaussian_filter(rng.normal(size=labels.shape), 1.5)
        return size * field / field.std()

    rows = []
    for mouse, group in enumerate(["control"] * 10 + ["patient"] * 10 + ["case"]):
        own = smooth(0.1) + 0.4 * (labels == 2) * (group == "case")
        for year in (0, 1) if group in YEARLY_LOSS else (0,):
            logs = own + smooth(0.02) + year * np.log(1 - YEARLY_LOSS.get(group, 0)) * (labels == 3)
            nibabel.save(nibabel.Nifti1Image(logs.astype(np.float32), affine), folder / f"{mouse}_{year}.nii.gz")
            rows.append({"sample": f"m{mouse}_{year}", "path": f"{mouse}_{year}.nii.gz", "mouse": mouse})
            rows[-1] |= {"arm": group, "year": year}
    pd.DataFrame(rows).to_csv(folder / "samples.csv", index=False)
    shared = {"kind": "warp", "input": "log_jacobian", "samples": "mice/samples.csv", "permutations": 499}
    shared |= {"labels": "mice/labels.nii.gz", "label_table": "mice/labels.csv"}
    return {
        "visits": shared
        | {"where": {"arm": list(YEARLY_LOSS)}, "predictor": "year", "interaction": "arm"}
        | {"regions": ["hippocampus", "cortex"]},
        "patient": shared
        | {"where": {"year": [0]}, "group": "arm", "groups": ["control", "case"], "regions": ["hippocampus"]},
    }


def human_brains(folder):
    """The groups differ in age too, and `weight` is noise."""
    make_cohort(folder, "warp", 8)
    sheet, rng = pd.read_csv(folder / "samples.tsv", sep="\t"), np.random.default_rng(0)
    sheet["age"] = rng.normal(np.where(sheet["group"] == "control", 25, 76), 3).round(1)
    sheet["weight"] = rng.normal(70, 10, len(sheet)).round(1)
    sheet.to_csv(folder / "samples.tsv", sep="\t", index=False)
    settings = {"kind": "warp", "samples": "brains/samples.tsv", "groups": ["control", "atrophy"], "permutations": 499}
    settings |= {"labels": "brains/labels.nii.gz", "label_table": "brains/labels.tsv", "parcel_voxels": [10]}
    settings |= {"similarity": {"kl": ["inverse", "exp"]}, "sparse_graphs": {"samples": ["control_01"]}}
    return {"brains": settings | {"classify": {"models": ["logistic"], "splits": 3}}}


def run_studies(folder):
    """The results folder."""
    datasets = tables(folder) | graphs(folder) | mouse_brains(folder / "mice") | human_brains(folder / "brains")
    save_config(folder, datasets | crops(folder / "crops"))
    run(folder)
    return folder / "results"


def is_near_lesion(position):
    return np.linalg.norm(np.array(position, float) - LESION_CENTRE) < 15
