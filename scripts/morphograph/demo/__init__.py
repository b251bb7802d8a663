"""Seeded synthetic cohorts with known group differences. Each module has GROUPS and `write_sample`."""

from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

COHORTS = {"swc": "neurons", "network": "streets", "mask": "vessels", "warp": "brains"}


def synthesise(kind: str, folder: Path, per_group: int, seed: int) -> list[dict[str, Any]]:
    """Write the files and return the rows of their sample sheet."""
    cohort = import_module(f"{__name__}.{COHORTS[kind]}")
    (folder / "files").mkdir(parents=True, exist_ok=True)
    rows = []
    for g, group in enumerate(cohort.GROUPS):
        for k in range(per_group):
            name = f"{group}_{k + 1:02}"
            path = f"files/{name}{cohort.ENDING}"
            extra = cohort.write_sample(folder / path, group, np.random.default_rng([seed, g, k]))
            rows.append({"sample": name, "path": path, "group": group, **(extra or {})})
    return rows
