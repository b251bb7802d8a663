"""Seeded synthetic cohorts with known group differences. Each module has GROUPS and `write_sample`."""

from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from morphograph.io.files import FileOwner

COHORTS = {"swc": "neurons", "network": "streets", "mask": "vessels", "warp": "brains"}


def synthesise(
    kind: str, folder: Path, per_group: int, seed: int, owner: FileOwner | None = None
) -> list[dict[str, Any]]:
    """Write the files and return the rows of their sample sheet."""
    cohort = import_module(f"{__name__}.{COHORTS[kind]}")
    owner = owner or FileOwner()
    if kind == "warp":
        cohort.write_labels(owner.claim(folder / "labels.nii.gz"), owner.claim(folder / "labels.tsv"))
    rows = []
    for g, group in enumerate(cohort.GROUPS):
        for k in range(per_group):
            name = f"{group}_{k + 1:02}"
            path = f"files/{name}{cohort.ENDING}"
            extra = cohort.write_sample(owner.claim(folder / path), group, np.random.default_rng([seed, g, k]))
            rows.append({"sample": name, "path": path, "group": group, **(extra or {})})
    return rows
