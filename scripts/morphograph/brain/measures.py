"""From a subject's profiles to the numbers that are tested, one for each parcel. Wholly folded parcels are NaN.

The catalogue registers these functions. Degrees import their kernels on use, so that the others start without numba.
"""

import numpy as np

from morphograph.arrays import Array
from morphograph.brain.profiles import COLUMNS, MEAN, SPREAD_FLOOR, VARIANCE
from morphograph.config.parcel_measures import Recipe


def mean(profiles: Array, recipe: Recipe, threads: int) -> Array:
    """The mean log-Jacobian."""
    return profiles[:, MEAN]


def spread(profiles: Array, recipe: Recipe, threads: int) -> Array:
    """The log of the standard deviation of the log-Jacobian: log(variance) / 2."""
    return np.log(np.maximum(profiles[:, VARIANCE], SPREAD_FLOOR)) / 2


def degree(profiles: Array, recipe: Recipe, threads: int) -> Array:
    """The weighted degree among the subject's own parcels, under the edge metric that the recipe names."""
    from morphograph.brain.degree import weighted_degree

    defined = np.isfinite(profiles[:, MEAN])
    degrees = weighted_degree(
        profiles[defined, COLUMNS[recipe.measure]],
        recipe.measure,
        recipe.similarity,
        top_percent=recipe.top_percent,
        min_weight=recipe.min_weight,
        nearest=recipe.nearest,
        threads=threads,
    )
    return _with_gaps(degrees, defined)


def reference(profiles: Array, recipe: Recipe, threads: int, pool: Array) -> Array:
    """The mean Wasserstein similarity to `pool`, the quantiles of other control subjects' parcels."""
    from morphograph.brain.degree import reference_degree

    defined = np.isfinite(profiles[:, MEAN])
    degrees = reference_degree(profiles[defined, COLUMNS["wasserstein"]], pool, recipe.similarity, threads)
    return _with_gaps(degrees, defined)


def by_compartment(profiles: Array, recipe: Recipe, threads: int, compartments: Array) -> Array:
    """The degree among the parcels of each compartment. A parcel that is alone in its own has none."""
    degrees = np.full(len(profiles), np.nan, np.float32)
    for compartment in np.unique(compartments):
        own = compartments == compartment
        if np.isfinite(profiles[own, MEAN]).sum() > 1:
            degrees[own] = degree(profiles[own], recipe, threads)
    return degrees


def _with_gaps(values: Array, defined: Array) -> Array:
    """The values of the defined parcels in their places among all parcels."""
    filled = np.full(len(defined), np.nan, np.float32)
    filled[defined] = values
    return filled
