"""Numbers that describe a graph. `catalogue.FEATURE_SETS` lists the sets.

A feature set is a function `(graph, bending_scale) -> Features`, or `(pixels) -> Features` if it is `from_mask`.
"""

import math

from morphograph.config.catalogue import FEATURE_SETS, GROMOV_WASSERSTEIN, load
from morphograph.config.schema import checked
from morphograph.config.settings import Measuring
from morphograph.config.units import default_bending_scale
from morphograph.errors import InputError, StrPath, suggest
from morphograph.graph.arguments import as_graph
from morphograph.graph.shape import ShapeGraph
from morphograph.io.arguments import wrong_type

Features = dict[str, float]


def measure(
    graph: ShapeGraph | StrPath, feature_set: str = "invariant", *, bending_scale: float | None = None
) -> Features:
    """Compute one set of features of a graph.

    Parameters
    ----------
    graph
        A connected graph, as `read_graph` returns it, or a file to read with the default settings.
    feature_set
        The name of a set, such as "invariant" or "extended". docs/features.md defines them all.
    bending_scale
        The length, in the graph's unit, over which corners are spread for the bending energy. Local angles are taken
        over twice this length. The default is 3 um, 3 mm or 10 m, as suits the data, and 3 without a unit.

    Returns
    -------
    dict of str to float
        The features by name. One that is undefined for this graph is NaN. One that the data cannot give at all, such
        as a radius where the file has none, is absent.

    Raises
    ------
    InputError
        If the set is unknown or is measured on a mask's pixels, or `bending_scale` is not a positive number.

    See Also
    --------
    measure_all : A table for a cohort, whose samples are checked against each other.

    Examples
    --------
    >>> import morphograph as mg
    >>> fork = mg.ShapeGraph.from_arrays([[0, 0], [0, 5], [3, 9], [-3, 9]], [[0, 1], [1, 2], [1, 3]])
    >>> features = mg.measure(fork, "extended")
    >>> features["n_edges"], features["total_length"]
    (3.0, 15.0)
    """
    graph = as_graph(graph, for_many="For several, use measure_all.")
    check_feature_set(feature_set)
    if FEATURE_SETS[feature_set].from_mask:
        raise InputError(
            f"'{feature_set}' is measured on a mask's pixels, which a graph does not hold. Give the mask's file to "
            "measure_all, or name the set under `feature_sets` in a dataset of kind mask."
        )
    compute = load(FEATURE_SETS[feature_set].target)
    features = compute(graph, bending_scale_for(graph, bending_scale))
    return {name: float(value) for name, value in features.items()}


def check_feature_set(name: str) -> None:
    """Stop unless this is the name of one set."""
    if not isinstance(name, str):
        raise wrong_type("feature_set", "the name of one set", name, f"Choose from: {', '.join(FEATURE_SETS)}.")
    if name == GROMOV_WASSERSTEIN:
        raise InputError(f"'{name}' gives distances between graphs, not features. Call the function of that name.")
    if name not in FEATURE_SETS:
        raise InputError(f"'{name}' is not a feature set. {suggest(name, FEATURE_SETS)}")


def bending_scale_for(graph: ShapeGraph, given: float | None) -> float:
    """The given scale, checked, or else the default for the graph's unit."""
    if given is None:
        return default_bending_scale(graph.info.get("unit"), graph.info.get("pixel"))
    # The schema is too slow to consult for every graph of a cohort.
    if type(given) in (int, float) and 0 < given < math.inf:
        return given
    scale = checked(Measuring, bending_scale=given).bending_scale
    assert scale is not None
    return scale


def level_without_axon(level: str) -> str:
    """The name under which a level's graphs and features are stored a second time, for cells cut from their axon."""
    return f"{level} without axon"


def ratio(numerator: float, denominator: float) -> float:
    """The quotient, or NaN unless the denominator is positive."""
    return numerator / denominator if denominator > 0 else float("nan")
