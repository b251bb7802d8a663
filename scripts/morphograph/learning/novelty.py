"""Samples unlike any that a classifier has learnt from. It would still put them in a group, and perhaps firmly."""

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import nan_euclidean_distances
from sklearn.utils import gen_batches

from morphograph.arrays import Array
from morphograph.errors import counted, listing, log
from morphograph.learning.pipelines import affordable_rows
from morphograph.stats.cohort import Cohort, codes, informative_columns

# This share of the training samples lie within the limit, each measured from the other subjects' samples.
SHARE_WITHIN = 0.99
# A few samples do not show how far their kind reaches, so the limit is at least this many times their median distance.
LEAST_REACH = 1.5
# A training sample this many times as far out is itself unlike the rest, such as a fragment, and widens nothing.
MOST_REACH = 2.5
# Among a few features, neighbours lie very close. A sample within one SD of one is never unlike it.
LEAST_LIMIT = 1.0
IQR_OF_NORMAL = 1.349
BLOCK_ROWS = 500


def novelty_table(train: Cohort, new: Cohort, seed: int) -> pd.DataFrame:
    """For each new sample, the distance to the nearest training sample in units of the limit, and whether it is over 1.

    A sample that has none of the training features has no distance, and is marked.
    """
    train = train.rows(affordable_rows(codes(train.groups), seed))
    varies = informative_columns(train.values)
    if not varies.any():
        return pd.DataFrame({"novelty": np.full(len(new), np.nan), "unlike_training": 0})
    seen, unseen = _scaled(train.values[:, varies], new.values[:, varies])
    # Cells of one subject lie closer together than a new subject's will.
    units = codes(train.subjects if len(set(train.subjects)) > 1 else train.samples)
    usual = _nearest(seen, seen, units)
    typical = np.nanmedian(usual)
    reach = np.nanquantile(usual[usual <= MOST_REACH * typical], SHARE_WITHIN, method="higher")
    limit = max(reach, LEAST_REACH * typical, LEAST_LIMIT)
    novelty = _nearest(unseen, seen) / limit
    return pd.DataFrame({"novelty": novelty, "unlike_training": 1 - (novelty <= 1)})


def note_unlike(predictions: pd.DataFrame, feature_set: str) -> None:
    """Name the marked samples of a table of predictions."""
    if len(predictions) and (unlike := predictions.query("unlike_training == 1")["sample"].tolist()):
        log.warning(
            "Unlike any sample that the classifiers learnt from, by the '%s' features: %s of %s (%s). Do not trust "
            "their predicted groups, however high the probability.",
            feature_set,
            f"{len(unlike):,}",
            counted(len(predictions), "predicted sample"),
            listing(unlike, 3),
        )


def _scaled(train: Array, new: Array) -> tuple[Array, Array]:
    """In robust SDs from the training median, and on a log scale far from it, so that no one feature decides."""
    low, median, high = np.nanpercentile(train, [25, 50, 75], axis=0)
    spread = np.where(high > low, (high - low) / IQR_OF_NORMAL, np.nanstd(train, axis=0))
    return np.arcsinh((train - median) / spread), np.arcsinh((new - median) / spread)


def _nearest(values: Array, train: Array, units: Array | None = None) -> Array:
    """Each row's least distance to `train`, over the features that both have. Rows of one unit do not count."""
    nearest = np.empty(len(values))
    for block in gen_batches(len(values), BLOCK_ROWS):
        distances = nan_euclidean_distances(values[block], train)
        if units is not None:
            distances[units[block, None] == units] = np.nan
        nearest[block] = np.fmin.reduce(distances, axis=1)
    return nearest
