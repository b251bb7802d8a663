"""The t-SNE of the workflow against scikit-learn's longer schedules: trustworthiness, ARI and CPU time."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage
from sklearn.manifold import TSNE, trustworthiness
from sklearn.metrics import adjusted_rand_score

from morphograph.arrays import Array
from morphograph.config.settings import Cluster
from morphograph.stats.cohort import Cohort, make_cohort, on_unit_range
from morphograph.stats.dendrogram import cut
from morphograph.stats.embedding import COARSE_ABOVE, cluster
from subtype_rates import RESULTS, Rows, real_table

# The schedule was chosen on none of these. A number takes so many samples at random.
COHORTS = [("microglia", 12), ("markram", 12), ("streets", 12), ("fly", 12)]
COHORTS += [(name, 0) for name in ("ganglion", "streets", "fly", "microglia", "markram", "astrocytes")]
NEIGHBOURS = 10


def _long_schedule(data: Array, groups: Array) -> tuple[Array, float]:
    """The best of five starts of 1,000 steps, or of 500 coarser ones in a large cohort, and their median ARI."""
    effort = {"max_iter": 500, "angle": 0.7} if len(data) > COARSE_ABOVE else {}
    perplexity = min(30, (len(data) - 1) / 3)
    fits = [TSNE(perplexity=perplexity, init="random", random_state=seed, **effort).fit(data) for seed in range(5)]
    indices = [adjusted_rand_score(groups, cut(linkage(fit.embedding_, "ward"), len(set(groups)))) for fit in fits]
    return min(fits, key=lambda fit: fit.kl_divergence_).embedding_, float(np.median(indices))


def _compared(cohort: Cohort) -> dict[str, float]:
    scaled = on_unit_range(cohort.informative().values)
    data = np.where(np.isnan(scaled), np.nanmedian(scaled, axis=0), scaled)
    start = time.process_time()
    long, long_ari = _long_schedule(data, cohort.groups)
    middle = time.process_time()
    found = cluster(cohort, Cluster(), 0)
    end = time.process_time()
    neighbours = min(NEIGHBOURS, len(data) // 4)
    return {
        "trust, long": trustworthiness(data, long, n_neighbors=neighbours),
        "trust": trustworthiness(data, found.embedding[["x", "y"]], n_neighbors=neighbours),
        "ARI, long": long_ari,
        "ARI": found.scores["ari"][0],
        "CPU s, long": middle - start,
        "CPU s": end - middle,
    }


def embedding_quality(results: Path = RESULTS) -> Rows:
    """The workflow's time includes Ward on the features and the silhouettes; the long schedule's does not."""
    for name, size in COHORTS:
        for feature_set in ("invariant", "extended"):
            table, design = real_table(results, name, feature_set)
            cohort = make_cohort(design, table)
            if size:
                cohort = cohort.rows(np.random.default_rng(0).permutation(len(cohort))[:size])
            yield {"cohort": name, "samples": len(cohort), "features": feature_set, **_compared(cohort)}


if __name__ == "__main__":
    print(pd.DataFrame(embedding_quality()).round(3).to_string(index=False))
