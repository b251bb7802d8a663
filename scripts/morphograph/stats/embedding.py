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
from morphograph.stats.cohort import Cohort
from morphograph.stats.dendrogram import cut

MIN_SAMPLES = 5
SCORE_COLUMNS = ["method", "ari", "ari_min", "ari_max", "clusters", "silhouette", "n_embedded"]
EMBEDDING_COLUMNS = ["sample", "group", "x", "y", "cluster", "cluster_direct"]


class Clustering(NamedTuple):
    scores: pd.DataFrame
    embedding: pd.DataFrame


def cluster(
    cohort: Cohort, clusters: int | None, starts: int, seed: int, threads: int = 1, distances: Array | None = None
) -> Clustering:
    """From scaled features, or from `distances`. With no `clusters`, there are as many as groups, or by silhouette."""
    cohort = cohort.informative()
    if len(cohort) < MIN_SAMPLES or not (len(cohort.features) if distances is None else distances.any()):
        return Clustering(pd.DataFrame(columns=SCORE_COLUMNS), pd.DataFrame(columns=EMBEDDING_COLUMNS))
    follows, metric = np.arange(len(cohort)), "euclidean" if distances is None else "precomputed"
    if distances is None:
        scaled = cohort.scaled()
        data = np.where(np.isnan(scaled), np.nanmedian(scaled, axis=0), scaled)
        if len(data) > MAX_EMBEDDED:
            # Ward is quadratic, so a random subset is clustered and every other sample follows its nearest.
            chosen = data[np.sort(np.random.default_rng(seed).choice(len(data), MAX_EMBEDDED, replace=False))]
            follows, data = pairwise_distances_argmin(data, chosen), chosen
    else:
        data = distances
    known = cohort.groups != ""
    n_groups = len(set(cohort.groups[known]))
    tree = linkage(data if distances is None else squareform(data, checks=False), "ward")
    k = min(clusters or (n_groups if n_groups > 1 else _best_count(tree, data, metric)), len(data) - 1)

    def embed(start: int) -> TSNE:
        perplexity = min(30, (len(data) - 1) / 3)
        # Large cohorts settle in fewer, coarser steps, at a third of the cost.
        effort = {"max_iter": 500, "angle": 0.7} if len(data) > 1000 else {}
        model = TSNE(perplexity=perplexity, init="random", metric=metric, random_state=seed + start, **effort)
        # With one column there is nothing to reduce, but scikit-learn wants two.
        return model.fit(np.pad(data, ((0, 0), (0, int(data.shape[1] == 1)))))

    with ThreadPoolExecutor(threads) as pool:
        fits = list(pool.map(embed, range(starts)))
    partitions = {"tsne": [cut(linkage(fit.embedding_, "ward"), k) for fit in fits], "direct": [cut(tree, k)]}
    # The picture shown is the best fit to the data, never the best fit to the labels.
    shown = int(np.argmin([fit.kl_divergence_ for fit in fits]))
    scores = []
    for method, found in partitions.items():
        aris = [adjusted_rand_score(cohort.groups[known], p[follows][known]) if n_groups > 1 else np.nan for p in found]
        silhouette = silhouette_score(data, found[shown % len(found)], metric=metric)
        scores.append([method, np.median(aris), min(aris), max(aris), k, silhouette, len(data)])
    columns = [*fits[shown].embedding_.T, partitions["tsne"][shown] + 1, partitions["direct"][0] + 1]
    embedding = [cohort.samples, cohort.groups, *(column[follows] for column in columns)]
    return Clustering(
        pd.DataFrame(scores, columns=SCORE_COLUMNS), pd.DataFrame(dict(zip(EMBEDDING_COLUMNS, embedding, strict=True)))
    )


def interleaved_matrix(parts: list[Array]) -> Array:
    """The square matrix whose condensed entries were dealt out to `parts` in turn."""
    condensed = np.empty(sum(map(len, parts)))
    for index, part in enumerate(parts):
        condensed[index :: len(parts)] = part
    return squareform(condensed)


def _best_count(tree: Array, data: Array, metric: str) -> int:
    counts = range(2, min(10, len(data) - 1) + 1)
    return max(counts, key=lambda k: silhouette_score(data, cut(tree, k), metric=metric))
