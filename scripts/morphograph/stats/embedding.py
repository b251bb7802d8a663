"""t-SNE, Ward's clustering and their agreement with the groups."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import TSNE
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin, silhouette_score
from sklearn.neighbors import KNeighborsTransformer

from morphograph.arrays import Array
from morphograph.config.catalogue import MAX_EMBEDDED
from morphograph.config.settings import Cluster
from morphograph.stats.cohort import Cohort, on_unit_range
from morphograph.stats.dendrogram import cut

MIN_SAMPLES, MAX_CLUSTERS, COARSE_ABOVE = 5, 10, 1000
EXAGGERATION = 4
SCORE_COLUMNS = ["method", "ari", "ari_min", "ari_max", "clusters", "silhouette", "n_embedded", "starts"]
EMBEDDING_COLUMNS = ["sample", "group", "x", "y", "cluster", "cluster_direct"]


class Clustering(NamedTuple):
    """`scores` has a row for each method, and `embedding` one for each sample."""

    scores: pd.DataFrame
    embedding: pd.DataFrame


class _Points(NamedTuple):
    """What is clustered, as a square matrix. Sample k takes the result of row `follows[k]`."""

    distances: Array
    follows: Array


class _Effort(NamedTuple):
    """`starts` serves unless the config gives a number. `rate` is the learning rate for each sample."""

    starts: int
    steps: int
    rate: float
    angle: float


# Large cohorts settle in fewer, coarser steps.
_FINE, _COARSE = (
    _Effort(starts=5, steps=400, rate=1 / 8, angle=0.5),
    _Effort(starts=2, steps=250, rate=1 / 3, angle=0.9),
)


class _BriefTSNE(TSNE):  # type: ignore[misc]
    """With a learning rate that suits the cohort's size, a fifth of the usual exaggerated steps is enough."""

    _EXPLORATION_MAX_ITER = 50


def cluster(
    cohort: Cohort, settings: Cluster, seed: int, threads: int = 1, distances: Array | None = None
) -> Clustering:
    """From scaled features, or from `distances`. With no `clusters`, there are as many as groups, or by silhouette."""
    cohort = cohort.informative()
    varies = len(cohort.features) if distances is None else distances.any()
    if len(cohort) < MIN_SAMPLES or not varies:
        return Clustering(pd.DataFrame(columns=SCORE_COLUMNS), pd.DataFrame(columns=EMBEDDING_COLUMNS))
    points = _feature_points(cohort.values, seed) if distances is None else _Points(distances, np.arange(len(cohort)))
    tree = linkage(squareform(points.distances, checks=False), "ward")
    n_groups = len(set(cohort.groups) - {""})
    count = settings.clusters or (n_groups if n_groups > 1 else _best_count(tree, points))
    count = min(count, len(points.distances) - 1)
    fits = _embeddings(points.distances, settings.starts, seed, threads)
    # The picture shown is the best fit to the data, never the best fit to the labels.
    best = int(np.argmin([fit.kl_divergence_ for fit in fits]))
    embedded, direct = [cut(linkage(fit.embedding_, "ward"), count) for fit in fits], cut(tree, count)
    scores = [
        ["tsne", *_agreement(cohort.groups, embedded, points), count, _silhouette(points, embedded[best])],
        ["direct", *_agreement(cohort.groups, [direct], points), count, _silhouette(points, direct)],
    ]
    columns = [column[points.follows] for column in (*fits[best].embedding_.T, embedded[best] + 1, direct + 1)]
    return Clustering(
        pd.DataFrame([[*row, len(points.distances), len(fits)] for row in scores], columns=SCORE_COLUMNS),
        pd.DataFrame(dict(zip(EMBEDDING_COLUMNS, [cohort.samples, cohort.groups, *columns], strict=True))),
    )


def _feature_points(values: Array, seed: int) -> _Points:
    scaled = on_unit_range(values)
    data = np.where(np.isnan(scaled), np.nanmedian(scaled, axis=0), scaled)
    if len(data) <= MAX_EMBEDDED:
        return _Points(squareform(pdist(data)), np.arange(len(data)))
    # Ward is quadratic, so a random subset is clustered and every other sample follows its nearest.
    chosen = data[np.sort(np.random.default_rng(seed).choice(len(data), MAX_EMBEDDED, replace=False))]
    return _Points(squareform(pdist(chosen)), pairwise_distances_argmin(data, chosen))


def _embeddings(distances: Array, starts: int | None, seed: int, threads: int) -> list[TSNE]:
    """One fit for each random start. They share the search for neighbours."""
    count = len(distances)
    effort = _COARSE if count > COARSE_ABOVE else _FINE
    perplexity = min(30, (count - 1) / 3)
    neighbours_needed = min(count - 1, int(3 * perplexity + 1))
    neighbours = KNeighborsTransformer(n_neighbors=neighbours_needed, metric="precomputed").fit_transform(distances)

    def embed(start: int) -> TSNE:
        return _BriefTSNE(
            perplexity=perplexity,
            early_exaggeration=EXAGGERATION,
            learning_rate=effort.rate * count,
            max_iter=effort.steps,
            angle=effort.angle,
            metric="precomputed",
            init="random",
            random_state=seed + start,
        ).fit(neighbours)

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(embed, range(starts or effort.starts)))


def _agreement(groups: Array, partitions: list[Array], points: _Points) -> list[float]:
    """The median, least and greatest adjusted Rand index with the groups; NaN without two groups."""
    known = groups != ""
    if len(set(groups[known])) < 2:
        return [np.nan] * 3
    indices = [adjusted_rand_score(groups[known], labels[points.follows][known]) for labels in partitions]
    return [float(np.median(indices)), min(indices), max(indices)]


def _silhouette(points: _Points, labels: Array) -> float:
    return silhouette_score(points.distances, labels, metric="precomputed")


def _best_count(tree: Array, points: _Points) -> int:
    counts = range(2, min(MAX_CLUSTERS, len(points.distances) - 1) + 1)
    return max(counts, key=lambda count: _silhouette(points, cut(tree, count)))


def interleaved_matrix(parts: list[Array]) -> Array:
    """The square matrix whose condensed entries were dealt out to `parts` in turn."""
    condensed = np.empty(sum(map(len, parts)))
    for index, part in enumerate(parts):
        condensed[index :: len(parts)] = part
    return squareform(condensed)
