"""Checks of `extended` and `aligned`: python benchmarks/descriptors.py [study ...]. Needs MORPHOGRAPH_DATA."""

import os
import sys
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import special_ortho_group

from morphograph import ShapeGraph, measure, read_graph
from morphograph.arrays import Array
from morphograph.config.settings import Classify
from morphograph.demo.growth import Habit, grow
from morphograph.features.branches import Branches
from morphograph.features.columns import cohort_columns
from morphograph.io.tables import read_table
from morphograph.learning.classify import classify
from morphograph.stats.cohort import Cohort

DATA = Path(os.environ["MORPHOGRAPH_DATA"])
# The columns of the soma, of surface and volume, and of each kind of dendrite.
SOMA_AND_PARTS = r"soma_radius|total_surface|total_volume|^basal_|^apical_(?!share)"
# Where each synthetic group's axon tends to set out. The groups are the same up to rotation.
AXON_HEADINGS = {"ascending": (0, 2, 0), "descending": (0, -2, 0), "sideways": (2, 0, 0)}
CELLS_PER_GROUP = 40


@cache
def cohort(name: str) -> pd.DataFrame:
    """A real cohort's sheet, with each row's graph."""
    sheet = read_table(DATA / name / "samples.tsv")
    return sheet.assign(graph=[read_graph(DATA / name / path) for path in sheet["path"]])


def measured(graphs: Iterable[ShapeGraph], feature_set: str) -> pd.DataFrame:
    return cohort_columns(pd.DataFrame([measure(graph, feature_set) for graph in graphs]))


def accuracy(features: pd.DataFrame, groups: Iterable[str]) -> float:
    """Of the default classifier, on the same splits for every table of one cohort."""
    names = features.index.to_numpy(str)
    cells = Cohort(names, np.array(groups, str), names, features.to_numpy(float), features.columns.to_numpy(str))
    held_out = classify(cells, "auto", Classify(), seed=0).held_out
    return float((held_out["group"] == held_out["predicted"]).mean())


def against_neurom() -> pd.DataFrame:
    """Our values over NeuroM's, on every fifth Markram cell."""
    import morphio
    import neurom

    morphio.set_maximum_warnings(0)
    ratios = []
    for path in sorted((DATA / "markram_rat_cortex/files").iterdir())[::5]:
        ours, cell = measure(read_graph(path), "extended"), neurom.load_morphology(path)
        theirs = {"soma_radius": cell.soma.radius}
        # By section, since NeuroM gives a whole neurite its stem's type, and with it an axon that leaves a dendrite.
        for prefix, kind in {"": None, "basal_": neurom.BASAL_DENDRITE, "apical_": neurom.APICAL_DENDRITE}.items():
            sections = [section for section in cell.sections if kind is None or section.type == kind]
            theirs[f"{prefix}total_length"] = sum(section.length for section in sections)
            theirs[f"{prefix}total_surface"] = sum(section.area for section in sections)
            theirs[f"{prefix}total_volume"] = sum(section.volume for section in sections)
            theirs[f"{prefix}n_tips"] = sum(not section.children for section in sections)
        ratios.append({name: ours[name] / value for name, value in theirs.items() if name in ours and value})
    return pd.DataFrame(ratios).agg(["count", "min", "median", "max"]).T


def trees() -> pd.DataFrame:
    """How many samples have no loop, and how many get tree descriptors."""
    names = ("astrocyte_cells", "retina_chase", "retina_drive", "retina_hrf", "streets_100")
    graphs = {name: list(cohort(name)["graph"]) for name in names}
    files = DATA / "mask_formats/files"
    graphs["arteries or veins"] = [
        *(read_graph(files / "hrf_09_h_classes.png", mask_values=[value]) for value in (1, 2, 3)),
        *(read_graph(files / "drive_01_artery_vein.png", channel=channel) for channel in (1, 3)),
    ]
    counts = {
        name: {
            "samples": len(own),
            "no loop": sum(graph.cycles == 0 for graph in own),
            "tree descriptors": sum(Branches(graph, bending_scale=3).as_tree() is not None for graph in own),
        }
        for name, own in graphs.items()
    }
    return pd.DataFrame(counts).T


def synthetic_cell(axon_heading: Array, rotation: Array, rng: np.random.Generator) -> ShapeGraph:
    """Four dendrites that set out anywhere, and an axon."""
    neurites = [(3, rng.normal(size=3), Habit(2, 10, 0.1, 0.6)) for _ in range(4)]
    neurites.append((2, axon_heading + rng.normal(size=3), Habit(4, 20, 0.15, 0.7)))
    rows = [[0, 1, 0, 0, 0, 5, -1]]
    for code, heading, habit in neurites:
        last_row = {-1: 0}
        for branch, (points, parent, _) in enumerate(grow(np.zeros(3), heading, habit, rng)):
            previous = last_row[parent]
            for point in 3 * points @ rotation:
                rows.append([len(rows), code, *point, 0, previous])
                previous = len(rows) - 1
            last_row[branch] = previous
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder) / "cell.swc", rows)
        return read_graph(Path(folder) / "cell.swc")


def pose() -> pd.DataFrame:
    """Accuracy on synthetic cells in a common frame, and on such cells each turned at random. Chance is 1/3."""
    rng, rows = np.random.default_rng(0), {}
    groups = np.repeat(list(AXON_HEADINGS), CELLS_PER_GROUP)
    rotations = {"common frame": [np.eye(3)] * len(groups), "turned": special_ortho_group.rvs(3, len(groups), rng)}
    for frame, own in rotations.items():
        cells = [synthetic_cell(np.array(AXON_HEADINGS[g]), turn, rng) for g, turn in zip(groups, own, strict=True)]
        rows[frame] = {name: accuracy(measured(cells, name), groups) for name in ("extended", "aligned")}
    return pd.DataFrame(rows).T


def real_accuracy() -> pd.DataFrame:
    """Accuracy of `extended` without and with the soma and the parts, and of `aligned`."""
    rows = {}
    for name in ("markram_rat_cortex", "fly_medulla"):
        sheet = cohort(name)
        extended = measured(sheet["graph"], "extended")
        tables = {
            "without soma and parts": extended.drop(columns=extended.filter(regex=SOMA_AND_PARTS).columns),
            "extended": extended,
            "aligned": measured(sheet["graph"], "aligned"),
        }
        rows[name] = {title: accuracy(table, sheet["group"]) for title, table in tables.items()}
    return pd.DataFrame(rows).T


STUDIES = {"neurom": against_neurom, "trees": trees, "pose": pose, "accuracy": real_accuracy}

if __name__ == "__main__":
    for study in sys.argv[1:] or STUDIES:
        print(f"\n{study}\n{STUDIES[study]().round(3).to_string()}", flush=True)
