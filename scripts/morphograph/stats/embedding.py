"""t-SNE, Ward's clustering and their agreement with the groups."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from sklearn.manifold import TSNE
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin, silhouette_score

from morphograph.arrays import Array
from morphograph.config.catalogue import MAX_EMBEDDED
from morphograph.config.settings import Cluster
from morphograph.stats.cohort import Cohort, on_unit_range
from morphograph.stats.dendrogram import cut

MIN_SAMPLES, MAX_CLUSTERS, COARSE_ABOVE = 5, 10, 1000
SCORE_COLUMNS = ["method", "ari", "ari_min", "ari_max", "clusters", "silhouette", "n_embedded"]
EMBEDDING_COLUMNS = ["sample", "group", "x", "y", "cluster", "cluster_direct"]


class Clustering(NamedTuple):
    """`scores` has a row for each method, and `embedding` one for each sample."""

    scores: pd.DataFrame
    embedding: pd.DataFrame


class _Points(NamedTuple):
    """What is clustered: rows of features, or a matrix of distances. Sample k takes the result of row `follows[k]`."""

    data: Array
    metric: str
    follows: Array


def cluster(
    cohort: Cohort, settings: Cluster, seed: int, threads: int = 1, distances: Array | None = None
) -> Clustering:
    """From scaled features, or from `distances`. With no `clusters`, there are as many as groups, or by silhouette."""
    cohort = cohort.informative()
    varies = len(cohort.features) if distances is None else distances.any()
    if len(cohort) < MIN_SAMPLES or not varies:
        return Clustering(pd.DataFrame(columns=SCORE_COLUMNS), pd.DataFrame(columns=EMBEDDING_COLUMNS))
    if distances is None:
        points = _feature_points(cohort.values, seed)
        tree = linkage(points.data, "ward")
    else:
        points = _Points(distances, "precomputed", np.arange(len(cohort)))
        tree = linkage(squareform(distances, checks=False), "ward")
    n_groups = len(set(cohort.groups) - {""})
    count = settings.clusters or (n_groups if n_groups > 1 else _best_count(tree, points))
    count = min(count, len(points.data) - 1)
    with ThreadPoolExecutor(threads) as pool:
        fits = list(pool.map(lambda start: _embed(points, seed + start), range(settings.starts)))
    # The picture shown is the best fit to the data, never the best fit to the labels.
    best = int(np.argmin([fit.kl_divergence_ for fit in fits]))
    embedded, direct = [cut(linkage(fit.embedding_, "ward"), count) for fit in fits], cut(tree, count)
    scores = [
        ["tsne", *_agreement(cohort.groups, embedded, points), count, _silhouette(points, embedded[best])],
        ["direct", *_agreement(cohort.groups, [direct], points), count, _silhouette(points, direct)],
    ]
    columns = [column[points.follows] for column in (*fits[best].embedding_.T, embedded[best] + 1, direct + 1)]
    return Clustering(
        pd.DataFrame([[*row, len(points.data)] for row in scores], columns=SCORE_COLUMNS),
        pd.DataFrame(dict(zip(EMBEDDING_COLUMNS, [cohort.samples, cohort.groups, *columns], strict=True))),
    )


def _feature_points(values: Array, seed: int) -> _Points:
    scaled = on_unit_range(values)
    data = np.where(np.isnan(scaled), np.nanmedian(scaled, axis=0), scaled)
    if len(data) <= MAX_EMBEDDED:
        return _Points(data, "euclidean", np.arange(len(data)))
    # Ward is quadratic, so a random subset is clustered and every other sample follows its nearest.
    chosen = data[np.sort(np.random.default_rng(seed).choice(len(data), MAX_EMBEDDED, replace=False))]
    return _Points(chosen, "euclidean", pairwise_distances_argmin(data, chosen))


def _embed(points: _Points, seed: int) -> TSNE:
    data = points.data
    # Large cohorts settle in fewer, coarser steps, at a third of the cost.
    effort = {"max_iter": 500, "angle": 0.7} if len(data) > COARSE_ABOVE else {}
    perplexity = min(30, (len(data) - 1) / 3)
    model = TSNE(perplexity=perplexity, init="random", metric=points.metric, random_state=seed, **effort)
    if data.shape[1] == 1:  # there is nothing to reduce, but scikit-learn wants two columns
        data = np.column_stack([data, np.zeros(len(data))])
    return model.fit(data)


def _agreement(groups: Array, partitions: list[Array], points: _Points) -> list[float]:
    """The median, least and greatest adjusted Rand index with the groups; NaN without two groups."""
    known = groups != ""
    if len(set(groups[known])) < 2:
        return [np.nan] * 3
    indices = [adjusted_rand_score(groups[known], labels[points.follows][known]) for labels in partitions]
    return [float(np.median(indices)), min(indices), max(indices)]


def _silhouette(points: _Points, labels: Array) -> float:
    return silhouette_score(points.data, labels, metric=points.metric)


def _best_count(tree: Array, points: _Points) -> int:
    counts = range(2, min(MAX_CLUSTERS, len(points.data) - 1) + 1)
    return max(counts, key=lambda count: _silhouette(points, cut(tree, count)))


def interleaved_matrix(parts: list[Array]) -> Array:
    """The square matrix whose condensed entries were dealt out to `parts` in turn."""
    condensed = np.empty(sum(map(len, parts)))
    for index, part in enumerate(parts):
        condensed[index :: len(parts)] = part
    return squareform(condensed)
