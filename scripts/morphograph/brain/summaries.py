"""What the parcel tables add up to, and how far analyses agree."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from morphograph.brain.parcellation import Parcellation
from morphograph.config.catalogue import CHECK_MEASURES
from morphograph.io.tables import labelled, stack

# (parcel voxels, measure) -> its table of tests
Tests = dict[tuple[int, str], pd.DataFrame]
# (dataset, parcel voxels, measure)
Analysis = tuple[str, int, str]
TOP_PARCELS = 25
AGREEMENT_VOXELS = 200_000


class Summaries(NamedTuple):
    findings: pd.DataFrame
    top_parcels: pd.DataFrame
    regions: pd.DataFrame
    compartments: pd.DataFrame


def summarise(tests: Tests, alpha: float) -> Summaries:
    parts = []
    for (voxels, measure), table in tests.items():
        found = table["q"] < alpha
        table = table.assign(found=found, higher=found & (table["t"] > 0), lower=found & (table["t"] < 0))
        support = {
            check: found & (tests[voxels, check]["q"] < alpha)
            for check in CHECK_MEASURES
            if measure not in CHECK_MEASURES
        }
        counts = {
            "parcels": len(table),
            "tested": table["t"].count(),
            **table[["found", "higher", "lower"]].sum(),
            "found_fwe": (table["p_fwe"] < alpha).sum(),
            "supported": np.any(list(support.values()), axis=0).sum() if support else np.nan,
            **{f"supported_by_{check}": support[check].sum() if support else np.nan for check in CHECK_MEASURES},
        }
        top = table.dropna(subset="p").sort_values("p", kind="stable").head(TOP_PARCELS)
        names = [", ".join(check for check, flags in support.items() if flags[row]) for row in top.index]
        top = top.drop(columns=["found", "higher", "lower"]).assign(supported_by=names)
        tables = [pd.DataFrame([counts]), top, _by(table, ["region", "compartment"]), _by(table, ["compartment"])]
        parts.append([labelled(part, parcel_voxels=voxels, measure=measure) for part in tables])
    return Summaries(*map(stack, zip(*parts, strict=True)))


def _by(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    sums = {name: (name, "sum") for name in ("found", "higher", "lower")}
    summary = table.groupby(keys).agg(parcels=("q", "size"), **sums, mean_g=("hedges_g", "mean"), min_q=("q", "min"))
    return summary.assign(share_found=summary["found"] / summary["parcels"]).reset_index()


def agreement(tests: dict[Analysis, pd.DataFrame], labels: dict[Analysis, str], alpha: float) -> pd.DataFrame:
    """For pairs of analyses: Spearman's correlation of g, and Dice's overlap of the findings.

    They are compared voxel by voxel, which lets parcel sizes differ. The first analysis is of the dataset in hand;
    other datasets count where they parcel the same voxels.
    """
    parcellations = {path: Parcellation(path) for path in dict.fromkeys(labels.values())}
    first = next(iter(tests))
    own = parcellations[labels[first]]
    stride = len(own.owner) // AGREEMENT_VOXELS + 1
    effects, found = [], {}
    for analysis, table in tests.items():
        parcels = parcellations[labels[analysis]]
        if parcels.grid.matches(own.grid) and np.array_equal(parcels.inside, own.inside):
            at_voxels = table[["hedges_g", "q"]].to_numpy()[parcels.owner[::stride]]
            effects.append(at_voxels[:, 0])
            found[analysis] = at_voxels[:, 1] < alpha
    spearman = pd.DataFrame(np.column_stack(effects)).rank().corr().to_numpy()
    rows = []
    for (i, a), (j, b) in combinations(enumerate(found), 2):
        if a[0] == first[0]:
            either = found[a].sum() + found[b].sum()
            rows.append([*a, *b, spearman[i, j], 2 * (found[a] & found[b]).sum() / either if either else np.nan])
    names = [f"{key}_{side}" for side in "ab" for key in ("dataset", "parcel_voxels", "measure")]
    return pd.DataFrame(rows, columns=[*names, "spearman", "dice"])
