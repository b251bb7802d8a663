"""How far apart groups are: Wasserstein distances per feature, their sum MD, and which features differ."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import njit

from morphograph.arrays import Array
from morphograph.io.tables import labelled, stack
from morphograph.stats.cohort import Cohort
from morphograph.stats.corrections import benjamini_hochberg, hedges_g, holm
from morphograph.stats.permutation import Relabeller

PAIR = ["group_a", "group_b"]
DISTANCE_COLUMNS = [*PAIR, "n_a", "n_b", "md", "md_relative", "null_mean", "p", "p_uncorrected", "permutations"]
DIFFERENCE_COLUMNS = [*PAIR, "feature", "wasserstein", "median_a", "median_b", "hedges_g", "cliffs_delta", "p", "q"]


class Comparison(NamedTuple):
    distances: pd.DataFrame
    differences: pd.DataFrame
    correlations: pd.DataFrame


def compare(cohort: Cohort, permutations: int, form: str, seed: int) -> Comparison:
    cohort = cohort.labelled().informative()
    pairs = list(combinations(np.unique(cohort.groups), 2))
    if not pairs or not len(cohort.features):
        return Comparison(*(pd.DataFrame(columns=c) for c in (DISTANCE_COLUMNS, DIFFERENCE_COLUMNS, ["feature"])))
    scaled = cohort.scaled()
    spearman = spearman_matrix(scaled)
    weights = md_weights(spearman, form)
    # Holm multiplies the smallest p by the number of pairs, so many groups need more relabellings to reach 0.05.
    count = max(permutations, 40 * len(pairs) - 1)
    rows, differences = [], []
    for index, (a, b) in enumerate(pairs):
        both = np.isin(cohort.groups, [a, b])
        pair = cohort.rows(both)
        row, table = _compare_pair(
            pair, scaled[both], pair.groups == b, weights, count, np.random.default_rng([seed, index])
        )
        rows.append({"group_a": a, "group_b": b, **row})
        differences.append(labelled(table, group_a=a, group_b=b))
    distances, features = pd.DataFrame(rows), stack(differences)
    distances["md_relative"] = distances["md"] / distances["md"].max()
    distances["p"] = holm(distances["p_uncorrected"].to_numpy())
    features["q"] = benjamini_hochberg(features["p"].to_numpy())
    correlations = pd.DataFrame(spearman, columns=cohort.features)
    return Comparison(distances[DISTANCE_COLUMNS], features, labelled(correlations, feature=cohort.features))


def spearman_matrix(values: Array) -> Array:
    """Undefined values take the middle rank, which keeps the matrix positive semidefinite."""
    ranks = pd.DataFrame(values).rank()
    return np.atleast_2d(np.corrcoef(ranks.fillna(ranks.mean()).to_numpy(), rowvar=False))


def md_weights(spearman: Array, form: str) -> Array:
    identity = np.eye(len(spearman))
    return (spearman if form == "printed" else identity) - np.abs(spearman - identity) / (2 * len(spearman))


def wasserstein(values: Array, in_b: Array) -> Array:
    """Exact 1-Wasserstein distance between the two groups of each row of `in_b`, per feature. NaN is left out."""
    order = np.ascontiguousarray(np.argsort(values, axis=0).T)
    ordered = np.ascontiguousarray(np.take_along_axis(values.T, order, axis=1))
    distances = np.empty((values.shape[1], len(in_b)))
    _wasserstein(ordered, order, np.isfinite(ordered).sum(axis=1), np.ascontiguousarray(in_b.T, np.uint8), distances)
    return distances.T


@njit(cache=True, error_model="numpy")
def _wasserstein(ordered: Array, order: Array, defined: Array, in_b: Array, out: Array) -> None:
    """The area between two distribution functions; the inner loops run over relabellings, in vector lanes."""
    count = in_b.shape[1]
    size_b, step_a, step_b, seen_b = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    for f in range(len(ordered)):
        n, area = defined[f], out[f]
        size_b[:], seen_b[:], area[:] = 0.0, 0.0, 0.0
        for k in range(n):
            member = in_b[order[f, k]]
            for r in range(count):
                size_b[r] += member[r]
        for r in range(count):
            step_a[r], step_b[r] = 1 / (n - size_b[r]), 1 / size_b[r]
            area[r] = 0.0 if 0 < size_b[r] < n else np.nan
        for k in range(n - 1):
            member, gap = in_b[order[f, k]], ordered[f, k + 1] - ordered[f, k]
            for r in range(count):
                seen_b[r] += member[r]
                area[r] += gap * abs((k + 1 - seen_b[r]) * step_a[r] - seen_b[r] * step_b[r])


def _compare_pair(
    pair: Cohort, scaled: Array, in_b: Array, weights: Array, count: int, rng: np.random.Generator
) -> tuple[dict[str, float], pd.DataFrame]:
    ranks = pd.DataFrame(scaled).rank().to_numpy()
    defined = np.isfinite(ranks).astype(float)
    size = defined.sum(axis=0)
    centred = np.nan_to_num(ranks - (size + 1) / 2)

    def statistics(labels: Array) -> tuple[Array, Array, Array]:
        distances = wasserstein(scaled, labels)
        known = np.nan_to_num(distances)
        md = np.sqrt(np.maximum(np.einsum("rf,rf->r", known @ weights, known), 0))
        size_b = labels @ defined
        with np.errstate(divide="ignore", invalid="ignore"):
            return distances, md, 2 * (labels @ centred) / (size_b * (size - size_b))

    (distances,), (md,), (delta,) = statistics(in_b[None])
    relabeller = Relabeller(pair, in_b)
    null_sum, as_far, as_shifted = 0.0, 0, np.zeros(len(delta))
    chunk = int(np.clip(4_000_000 // len(pair), 64, 1024))
    for start in range(0, count, chunk):
        _, null_md, null_delta = statistics(relabeller.draw(min(chunk, count - start), rng))
        null_sum += null_md.sum()
        as_far += (null_md >= md * (1 - 1e-9)).sum()
        as_shifted += (~(np.abs(null_delta) < np.abs(delta) * (1 - 1e-9))).sum(axis=0)
    a, b = pair.values[~in_b], pair.values[in_b]
    table = {
        "feature": pair.features,
        "wasserstein": distances,
        "median_a": pd.DataFrame(a).median().to_numpy(),
        "median_b": pd.DataFrame(b).median().to_numpy(),
        "hedges_g": hedges_g(a, b),
        "cliffs_delta": delta,
        "p": np.where(np.isfinite(delta), (1 + as_shifted) / (1 + count), np.nan),
    }
    row = {"n_a": len(a), "n_b": len(b), "md": md, "null_mean": null_sum / count}
    return row | {"p_uncorrected": (1 + as_far) / (1 + count), "permutations": count}, pd.DataFrame(table)
