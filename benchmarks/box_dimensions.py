"""`boxcount` on retinas and on shapes of known dimension: python benchmarks/box_dimensions.py."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from error_rates import DATA
from morphograph.config.settings import Reading
from morphograph.features.boxcount import boxcount
from morphograph.readers.mask import load_mask

CARPET, TRIANGLE = [[1, 1, 1], [1, 0, 1], [1, 1, 1]], [[1, 0], [1, 1]]


def closed_forms() -> Iterator[dict[str, Any]]:
    shapes = {
        "Line": (np.eye(1024), 1),
        "Sierpinski triangle": (reduce(np.kron, [TRIANGLE] * 10), np.log2(3)),
        "Sierpinski carpet": (reduce(np.kron, [CARPET] * 7), np.log(8) / np.log(3)),
    }
    for name, (pixels, exact) in shapes.items():
        yield {"shape": name, "exact": exact, **boxcount(pixels > 0)}


def retinas() -> Iterator[dict[str, Any]]:
    for cohort, column in (("retina_drive", "observer"), ("retina_hrf", "diagnosis")):
        sheet = pd.read_csv(DATA / cohort / "samples.tsv", sep="\t")
        masks = (load_mask(DATA / cohort / path, Reading()).pixels for path in sheet["path"])
        dimensions = pd.Series([boxcount(mask)["box_dimension"] for mask in masks])
        for label, own in dimensions.groupby(sheet[column]):
            yield {"masks": f"{cohort}, {column} {label}", "n": len(own), "mean": own.mean(), "sd": own.std()}


STUDIES = {study.__name__: study for study in (closed_forms, retinas)}

if __name__ == "__main__":
    for study in STUDIES.values():
        print(pd.DataFrame(study()).round(3).to_string(index=False), flush=True)
