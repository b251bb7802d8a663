"""A subject's graph of parcels, thinned to each parcel's strongest edges."""

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.brain.degree import nearest_neighbours
from morphograph.brain.profiles import COLUMNS, MEAN
from morphograph.config.parcel_measures import Recipe


def edge_list(profiles: Array, recipe: Recipe) -> pd.DataFrame:
    """Each edge once, by the numbers of its parcels: those that are among the `nearest` of either end."""
    assert recipe.nearest
    defined = np.flatnonzero(np.isfinite(profiles[:, MEAN]))
    own = profiles[defined, COLUMNS[recipe.measure]]
    weights, neighbours = nearest_neighbours(own, recipe.nearest, recipe.similarity, metric=recipe.measure)
    ends = np.sort([np.repeat(defined, neighbours.shape[1]), defined[neighbours.ravel()]], axis=0) + 1
    edges = pd.DataFrame({"parcel_a": ends[0], "parcel_b": ends[1], "weight": weights.ravel().round(6)})
    return edges.drop_duplicates(["parcel_a", "parcel_b"]).sort_values(["parcel_a", "parcel_b"], ignore_index=True)
