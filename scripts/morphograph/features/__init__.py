"""Numbers that describe a graph. `catalogue.FEATURE_SETS` lists the sets."""

from importlib import import_module

from morphograph.config.catalogue import FEATURE_SETS
from morphograph.config.schema import resolve
from morphograph.errors import InputError, suggest
from morphograph.graph.shape import ShapeGraph

Features = dict[str, float]


def measure(graph: ShapeGraph, feature_set: str = "invariant", *, bending_scale: float | None = None) -> Features:
    """The features of one set. An undefined feature is NaN; one that the data cannot give at all is absent."""
    if feature_set not in FEATURE_SETS:
        raise InputError(f"'{feature_set}' is not a feature set. {suggest(feature_set, FEATURE_SETS)}")
    if bending_scale is not None:
        graph = graph.noting(bending_scale=resolve({"bending_scale": bending_scale})["bending_scale"])
    module, function = FEATURE_SETS[feature_set].split(":")
    features = getattr(import_module(f"{__name__}.{module}"), function)(graph)
    return {name: float(value) for name, value in features.items()}


def ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator > 0 else float("nan")
