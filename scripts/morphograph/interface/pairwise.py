"""Distances between the graphs themselves, with no features in between."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.config.catalogue import MAX_EMBEDDED
from morphograph.errors import InputError
from morphograph.features.axon import has_axon_and_more, without_axon
from morphograph.features.clouds import metric_space
from morphograph.graph.shape import ShapeGraph
from morphograph.interface.keywords import seed_of
from morphograph.interface.notes import Notes, with_notes
from morphograph.interface.notices import with_warnings
from morphograph.interface.reading import bare, read_cohort, samples_for
from morphograph.interface.sources import Sources
from morphograph.interface.working import cores_to_use, mapped
from morphograph.stats.embedding import interleaved_matrix
from morphograph.stats.gromov import distance_part

# A part prepares every graph that it meets, which costs little beside this many pairs for each graph.
PAIRS_PER_GRAPH = 8


@with_warnings
def gromov_wasserstein(
    sources: Sources,
    *,
    points: int | None = None,
    metric: str | None = None,
    starts: int | None = None,
    seed: int = 0,
    kind: str | None = None,
    cores: int | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Compute the Gromov-Wasserstein distance between every two samples. The time grows with their number squared.

    Parameters
    ----------
    sources
        Up to 3,000 graphs or files, as for `measure_all`, whose rules for a cohort hold here too.
    points
        How many evenly spread points stand for each graph; by default 100.
    metric
        How far two points of a graph are apart: "euclidean" (the default), or "geodesic" along the branches.
    starts
        How many starts are tried for each pair; by default 1. More can only lower a distance.
    seed
        Seeds the starts from the third on.
    kind, cores, **settings
        As for `measure_all`.

    Returns
    -------
    pandas.DataFrame
        The square matrix, in the graphs' unit, with the samples as its rows and columns in the order given.
        `cluster` takes it in place of a table.

    Raises
    ------
    InputError
        As `measure_all` does, and for too many samples.

    Examples
    --------
    A turned copy is at no distance, and a longer line is farther.

    >>> import morphograph as mg
    >>> ends = {"east": [10, 0], "north": [0, 10], "long": [20, 0]}
    >>> lines = {name: mg.ShapeGraph.from_arrays([[0, 0], end], [[0, 1]]) for name, end in ends.items()}
    >>> mg.gromov_wasserstein(lines).round(1).loc["east"].to_dict()
    {'east': 0.0, 'north': 0.0, 'long': 4.1}
    """
    given = {
        key: value for key, value in {"points": points, "metric": metric, "starts": starts}.items() if value is not None
    }
    samples = samples_for(gromov_wasserstein, sources, kind, settings, gromov_wasserstein=given)
    chosen, seed, cores = samples.settings.measuring.gromov_wasserstein, seed_of(seed), cores_to_use(cores)
    _check_count(len(samples.names))
    cohort = read_cohort(samples, cores)
    _check_count(len(cohort.graphs))  # one image may hold many objects
    sample = partial(_space, points=chosen.points, metric=chosen.metric, cuts_axon=cohort.whole_cells.without_axon)
    spaces = np.array(mapped(sample, list(cohort.graphs.values()), cores, "Sampling"))
    parts = math.ceil(len(spaces) / (2 * PAIRS_PER_GRAPH))
    compare = partial(distance_part, spaces, parts=parts, starts=chosen.starts, seed=seed)
    matrix = interleaved_matrix(mapped(compare, range(parts), cores, "Comparing"))
    names = pd.Index(list(cohort.graphs))
    return with_notes(pd.DataFrame(matrix, names.rename("sample"), names), Notes(None, cohort.records))


def _check_count(count: int) -> None:
    if count > MAX_EMBEDDED:
        raise InputError(f"there are {count:,} samples, and the limit is {MAX_EMBEDDED:,}. Compare a subset.")


def _space(graph: ShapeGraph, points: int, metric: str, cuts_axon: bool) -> Array:
    graph = bare(graph)
    if cuts_axon and has_axon_and_more(graph):
        graph = without_axon(graph)
    return metric_space(graph, points, metric).astype(np.float32)
