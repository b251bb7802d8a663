"""What the parcel tables add up to, and how far analyses agree."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from morphograph.brain.parcellation import Parcellation
from morphograph.config.parcel_measures import CHECK_MEASURES
from morphograph.io.tables import labelled, stack

TOP_PARCELS = 25
AGREEMENT_VOXELS = 200_000
_FLAGS = ["found", "higher", "lower"]


class Analysis(NamedTuple):
    """What one table of tests is about."""

    dataset: str
    parcel_voxels: int
    measure: str


class Summaries(NamedTuple):
    """The tables of these names."""

    findings: pd.DataFrame
    top_parcels: pd.DataFrame
    regions: pd.DataFrame
    compartments: pd.DataFrame


def summarise(tests: dict[Analysis, pd.DataFrame], alpha: float) -> Summaries:
    """For each analysis of one dataset and each contrast. A parcel is found where its q is below `alpha`."""
    parts = []
    for analysis, table in tests.items():
        is_degree = analysis.measure not in CHECK_MEASURES
        checks = {name: tests[analysis._replace(measure=name)]["q"] < alpha for name in CHECK_MEASURES if is_degree}
        for contrast, rows in table.groupby("contrast", sort=False):
            keys = {"parcel_voxels": analysis.parcel_voxels, "measure": analysis.measure, "contrast": contrast}
            own = _summarise_contrast(rows.drop(columns="contrast"), pd.DataFrame(checks, rows.index), alpha)
            parts.append([labelled(part, **keys) for part in own])
    return Summaries(*map(stack, zip(*parts, strict=True)))


def _summarise_contrast(table: pd.DataFrame, checks: pd.DataFrame, alpha: float) -> Summaries:
    """`checks` says, for a degree, where each of the other measures has a finding."""
    found = table["q"] < alpha
    table = table.assign(found=found, higher=found & (table["t"] > 0), lower=found & (table["t"] < 0))
    support = checks.where(found, False, axis=0)
    counts = {
        "parcels": len(table),
        "tested": table["t"].count(),
        **table[_FLAGS].sum(),
        "found_fwe": (table["p_fwe"] < alpha).sum(),
        "found_tfce": (table["p_tfce"] < alpha).sum(),
        "found_study": (table["p_study"] < alpha).sum(),
        "p_study": table["p_study"].min(),
        "supported": support.any(axis=1).sum() if len(support.columns) else np.nan,
        **{f"supported_by_{name}": support[name].sum() if name in support else np.nan for name in CHECK_MEASURES},
    }
    top = table.dropna(subset="p").sort_values(["p_study", "q", "p_fwe", "p"], kind="stable").head(TOP_PARCELS)
    names = [", ".join(name for name in support if support[name][row]) for row in top.index]
    top = top.drop(columns=_FLAGS).assign(supported_by=names)
    return Summaries(pd.DataFrame([counts]), top, _by(table, ["region", "compartment"]), _by(table, ["compartment"]))


def _by(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    sums = {name: (name, "sum") for name in _FLAGS}
    summary = table.groupby(keys).agg(parcels=("q", "size"), **sums, mean_g=("hedges_g", "mean"), min_q=("q", "min"))
    return summary.assign(share_found=summary["found"] / summary["parcels"]).reset_index()


def agreement(tests: dict[Analysis, pd.DataFrame], labels: dict[Analysis, str], alpha: float) -> pd.DataFrame:
    """For pairs of analyses, in their first contrast: Spearman's correlation of g, and Dice's overlap of the findings.

    They are compared voxel by voxel, which lets parcel sizes differ. The first analysis is of the dataset in hand;
    other datasets count where they have the same grid.
    """
    parcellations = {path: Parcellation(path) for path in dict.fromkeys(labels.values())}
    first = next(iter(tests))
    own = parcellations[labels[first]]
    stride = len(own.owner) // AGREEMENT_VOXELS + 1
    effects, found = [], {}
    for analysis, table in tests.items():
        parcels = parcellations[labels[analysis]]
        if parcels.grid.matches(own.grid):
            # The first contrast's rows come first. A scrap is in row -1, which is not there and so undefined.
            at_voxels = table.reindex(parcels.numbers.T[own.inside][::stride].astype(int) - 1)
            effects.append(at_voxels["hedges_g"].to_numpy())
            found[analysis] = at_voxels["q"].to_numpy() < alpha
    spearman = pd.DataFrame(np.column_stack(effects)).rank().corr().to_numpy()
    rows = []
    for (i, a), (j, b) in combinations(enumerate(found), 2):
        if a.dataset == first.dataset:
            either = found[a].sum() + found[b].sum()
            dice = 2 * (found[a] & found[b]).sum() / either if either else np.nan
            rows.append([*a, *b, spearman[i, j], dice])
    names = [f"{key}_{side}" for side in "ab" for key in Analysis._fields]
    return pd.DataFrame(rows, columns=[*names, "spearman", "dice"])
