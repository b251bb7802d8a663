"""From profiles to the numbers that are tested: one per parcel and subject."""

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.degree import reference_degree, weighted_degree
from morphograph.brain.degree.tiles import SPREAD_FLOOR
from morphograph.brain.profiles import COLUMNS
from morphograph.config.schema import Settings


def measure_parcels(profiles: Array, recipe: Settings, threads: int = 1, pool: Array | None = None) -> Array:
    """`recipe` names a `metric`, and for degrees a `similarity` and `threshold`. Wholly folded parcels stay NaN."""
    mean, variance = profiles[:, COLUMNS["kl"]].T
    if recipe["metric"] == "mean":
        return mean
    if recipe["metric"] == "spread":
        return np.log(np.maximum(variance, SPREAD_FLOOR)) / 2
    defined = np.isfinite(mean)
    values = np.full(len(profiles), np.nan, np.float32)
    if pool is not None:
        values[defined] = reference_degree(
            profiles[defined, COLUMNS["wasserstein"]], pool, recipe["similarity"], threads
        )
    else:
        own = profiles[defined, COLUMNS[recipe["metric"]]]
        values[defined] = weighted_degree(
            own, recipe["metric"], recipe["similarity"], threads=threads, **recipe["threshold"]
        )
    return values


def pool_without(pool: dict[str, Array], subject: str) -> Array:
    return np.concatenate([quantiles for owner, quantiles in pool.items() if owner != subject])
