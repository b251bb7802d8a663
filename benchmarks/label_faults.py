"""How often the checks of labels refuse right and wrong ones: python benchmarks/label_faults.py.

Needs MORPHOGRAPH_DATA. The labels and warps are real, and the faults are planted.
"""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd

from morphograph.brain.label_checks import check_labels
from morphograph.brain.log_jacobians import whole_maps
from morphograph.brain.volumes import Grid, Volume, grid_of, image_data, open_image, read_template
from morphograph.config.settings import Jacobians
from morphograph.errors import InputError
from morphograph.study.label_table import Label, read_labels

COHORTS = ("oasis1_dementia", "oasis1_ageing")
WARPS_IN_DRAW = 5
Names = dict[int, Label]


def read_volume(path: Path) -> Volume:
    """Labels on their own grid."""
    image = open_image(path)
    return Volume(image_data(image, path).astype(np.int32), grid_of(image))


def moved(labels: Volume, shift: list[float]) -> Volume:
    """With another origin."""
    affine = nibabel.affines.from_matvec(np.eye(3), shift) @ labels.grid.affine
    return Volume(labels.values, Grid(labels.grid.shape, affine))


def part(labels: Volume, indices: list[int]) -> Volume:
    """With these labels only."""
    return labels._replace(values=np.where(np.isin(labels.values, indices), labels.values, 0))


def placements(labels: Volume, names: Names) -> Iterator[tuple[str, Volume]]:
    """Right labels, whole and in part, and then misplaced ones."""
    yield "right: whole atlas", labels
    yield "right: one hemisphere", part(labels, [index for index in names if names[index].side == "left"])
    for word in ("cortex", "subcortical", "ventricles"):
        yield f"right: {word} only", part(labels, [index for index in names if word in names[index].compartment])
    for axis, name in enumerate("xyz"):
        yield f"17 mm along {name}", moved(labels, list(17 * np.eye(3)[axis]))
    yield "6 mm along y", moved(labels, [0, 6, 0])
    yield "mirrored left to right", labels._replace(values=labels.values[::-1])
    yield "mirrored front to back", labels._replace(values=labels.values[:, ::-1])


def verdict(labels: Volume, names: Names, cohort: Grid, template: Volume | None, maps: list[Volume]) -> str:
    """`refused`, `doubted` or `passed`. The table is cut to the labels that are present."""
    own = {index: names[index] for index in np.unique(labels.values).tolist() if index}
    try:
        return "doubted" if check_labels(labels, own, cohort, template, maps) else "passed"
    except InputError:
        return "refused"


def label_faults(data: Path) -> pd.DataFrame:
    """The verdicts for each placement, by the template and by each disjoint set of five warps."""
    labels, names = read_volume(data / "template/labels_3mm.nii.gz"), read_labels(data / "template/labels.tsv")
    template = read_template(data / "template/T1w_3mm.nii.gz", labels.grid)
    draws = []
    for cohort in COHORTS:
        maps = list(whole_maps(sorted((data / cohort).glob("files/*1Warp.nii.gz")), labels.grid, Jacobians()))
        draws += [maps[start : start + WARPS_IN_DRAW] for start in range(0, len(maps), WARPS_IN_DRAW)]
    rows = []
    for name, placed in placements(labels, names):
        counts = Counter(verdict(placed, names, labels.grid, None, maps) for maps in draws)
        by_warps = {f"warps_{outcome}": counts[outcome] for outcome in ("passed", "doubted", "refused")}
        rows.append({"labels": name, "template": verdict(placed, names, labels.grid, template, []), **by_warps})
    return pd.DataFrame(rows)


def other_tables(data: Path, draws: int = 40) -> Counter[str]:
    """The verdicts on the right labels with the names dealt anew, over all of them or within each side."""
    labels, names = read_volume(data / "template/labels_3mm.nii.gz"), read_labels(data / "template/labels.tsv")
    rng, verdicts = np.random.default_rng(0), Counter[str]()
    sides = [[index for index in names if names[index].side == side] for side in ("left", "right", "")]
    for draw in range(draws):
        pools = sides if draw % 2 else [list(names)]
        dealt = {old: names[new] for pool in pools for old, new in zip(pool, rng.permutation(pool), strict=True)}
        verdicts[verdict(labels, dealt, labels.grid, None, [])] += 1
    return verdicts


if __name__ == "__main__":
    folder = Path(os.environ["MORPHOGRAPH_DATA"])
    print(label_faults(folder).to_string(index=False))
    print("Other tables:", dict(other_tables(folder)))
