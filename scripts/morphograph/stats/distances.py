"""How far apart groups are as wholes: Wasserstein distances for each feature, and their norm MD."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.config.settings import Compare
from morphograph.io.tables import labelled, stack
from morphograph.stats.axons import partial_axon_columns
from morphograph.stats.blocks import layout_of
from morphograph.stats.cohort import informative_columns, on_unit_range
from morphograph.stats.corrections import holm
from morphograph.stats.family import RELABELLINGS_PER_CONTRAST
from morphograph.stats.linear import with_intercept
from morphograph.stats.relabelling import Relabelling
from morphograph.stats.wasserstein import wasserstein
from morphograph.study.contrasts import SIDE_B, difference
from morphograph.study.design import Design

PAIR = ["group_a", "group_b"]
DISTANCE_COLUMNS = [
    *(*PAIR, "n_a", "n_b", "md", "md_relative", "null_mean", "p", "p_uncorrected", "permutations"),
    *("subjects_a", "subjects_b", "p_smallest"),
]
DESCRIPTIVE_COLUMNS = [*PAIR, "feature", "wasserstein", "median_a", "median_b", "cliffs_delta"]
# So many labels are held at once.
MAX_LABELS = 4_000_000


class Distances(NamedTuple):
    """`by_feature` describes the samples as they are: it counts samples, not subjects, and is not adjusted."""

    distances: pd.DataFrame
    by_feature: pd.DataFrame
    correlations: pd.DataFrame


def group_distances(features: pd.DataFrame, design: Design, settings: Compare, seed: int) -> Distances:
    """MD for each of the design's pairs of groups. `features` has the design's samples as its rows, in order."""
    features = features.iloc[list(design.tested)]
    design = design.take(design.tested)
    values = features.to_numpy(float)
    used = informative_columns(values) & ~partial_axon_columns(values, features.columns.to_numpy())
    if not used.any():
        return Distances(*(pd.DataFrame(columns=c) for c in (DISTANCE_COLUMNS, DESCRIPTIVE_COLUMNS, ["feature"])))
    scaled = on_unit_range(without_covariates(values[:, used], design))
    spearman = spearman_matrix(scaled)
    correlations = labelled(pd.DataFrame(spearman, columns=features.columns[used]), feature=features.columns[used])
    pairs = [pair for pair in design.pairs if set(pair) <= set(design.groups)]
    # Holm multiplies the smallest p by the number of pairs, so many groups need more relabellings to reach 0.05.
    draws = max(settings.permutations, RELABELLINGS_PER_CONTRAST * len(pairs) - 1)
    weights = md_weights(spearman, settings.form)

    def compared(index: int, draws: int) -> dict[str, Any]:
        return _compare_pair(design, pairs[index], scaled, weights, draws, np.random.default_rng([seed, index]))

    rows = [compared(index, draws) for index in range(len(pairs))]
    # MD has a small share of the study's error rate, which only a p as fine as that of a lone pair can reach.
    finest_draws = (settings.permutations + 1) * len(pairs) - 1
    if finest_draws > draws and (clearest := _clearest_unreached(rows)) is not None:
        rows[clearest] = compared(clearest, finest_draws)
    distances = pd.DataFrame(rows, columns=DISTANCE_COLUMNS)
    distances["md_relative"] = distances["md"] / distances["md"].max()
    distances["p"] = holm(distances["p_uncorrected"].to_numpy(float))
    distances["p_smallest"] = holm(distances["p_smallest"].to_numpy(float))
    groups, unadjusted = np.array(design.groups), on_unit_range(values)
    described = [_describe_pair(features, unadjusted, groups, pair) for pair in pairs]
    return Distances(distances, stack([pd.DataFrame(columns=DESCRIPTIVE_COLUMNS), *described]), correlations)


def _clearest_unreached(rows: list[dict[str, Any]]) -> int | None:
    """Of the pairs whose MD no relabelling reached, the one farthest beyond its null."""
    unreached = [index for index, row in enumerate(rows) if row["p_uncorrected"] <= 1 / (1 + row["permutations"])]
    return max(unreached, key=lambda index: rows[index]["md"] / rows[index]["null_mean"], default=None)


def without_covariates(values: Array, design: Design) -> Array:
    """The residuals of a fit on the covariates alone, in which every block weighs the same.

    The groups are left out of the fit, as relabelling requires. What they share with a covariate is so removed too.
    """
    columns = [column for covariate in design.covariates for column in covariate.columns().values()]
    if not columns:
        return values
    basis, root_weights = with_intercept(np.array(columns).T), np.empty((len(values), 1))
    for block in design.blocks:
        root_weights[list(block.rows)] = len(block.rows) ** -0.5
    residuals = values.copy()
    for column in residuals.T:
        known = np.isfinite(column)
        slopes = np.linalg.lstsq((basis * root_weights)[known], (column * root_weights[:, 0])[known])[0]
        spread = np.ptp(column[known])
        column -= basis @ slopes
        if np.ptp(column[known]) < 1e-9 * spread:  # only rounding is left, which scaling would blow up
            column[known] = 0
    return residuals


def spearman_matrix(values: Array) -> Array:
    """Undefined values take the middle rank, which keeps the matrix positive semidefinite."""
    ranks = pd.DataFrame(values).rank()
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.nan_to_num(np.atleast_2d(np.corrcoef(ranks.fillna(ranks.mean()).to_numpy(), rowvar=False)))


def md_weights(spearman: Array, form: str) -> Array:
    """W in MD^2 = d'Wd: I - |R - I| / 2N, or as printed with R for the first I."""
    identity = np.eye(len(spearman))
    return (spearman if form == "printed" else identity) - np.abs(spearman - identity) / (2 * len(spearman))


def _compare_pair(
    design: Design, pair: tuple[str, str], scaled: Array, weights: Array, draws: int, rng: np.random.Generator
) -> dict[str, Any]:
    layout = layout_of(design, difference(design, *pair))
    members = [design.blocks[block].rows for block in layout.blocks]
    own = scaled[np.concatenate(members)]
    block_of = np.repeat(np.arange(len(members)), [len(rows) for rows in members])
    in_b = layout.sides == SIDE_B

    def md(labels: Array) -> Array:
        distances = np.nan_to_num(wasserstein(own, labels[:, block_of]))
        return np.sqrt(np.maximum(np.einsum("rf,rf->r", distances @ weights, distances), 0))

    relabelling, chunk = (
        Relabelling(layout.subjects, layout.sides, layout.levels),
        int(np.clip(MAX_LABELS // len(own), 64, 1024)),
    )
    null = np.concatenate(
        [md(in_b[relabelling.draw(min(chunk, draws - start), rng)]) for start in range(0, draws, chunk)]
    )
    (observed,) = md(in_b[None])
    smallest = max(1 / relabelling.distinct(layout.term), 1 / (1 + draws))
    return {
        **dict(zip(PAIR, pair, strict=True)),
        "n_a": np.count_nonzero(~in_b[block_of]),
        "n_b": np.count_nonzero(in_b[block_of]),
        "md": observed,
        "null_mean": null.mean(),
        "p_uncorrected": max((1 + np.count_nonzero(null >= observed * (1 - 1e-9))) / (1 + draws), smallest),
        "permutations": draws,
        "subjects_a": design.count_subjects(pair[0]),
        "subjects_b": design.count_subjects(pair[1]),
        "p_smallest": smallest,
    }


def _describe_pair(features: pd.DataFrame, scaled: Array, groups: Array, pair: tuple[str, str]) -> pd.DataFrame:
    both = np.isin(groups, pair)
    own, in_b = features[both], groups[both] == pair[1]
    ranks = own.rank()
    # Cliff's delta is twice the difference of mean ranks, over the number of samples.
    delta = 2 * (ranks[in_b].mean() - ranks[~in_b].mean()) / ranks.count()
    columns = [
        features.columns,
        wasserstein(scaled[both], in_b[None])[0],
        own[~in_b].median(),
        own[in_b].median(),
        delta,
    ]
    table = pd.DataFrame(dict(zip(DESCRIPTIVE_COLUMNS[len(PAIR) :], map(np.asarray, columns), strict=True)))
    return labelled(table, group_a=pair[0], group_b=pair[1])
