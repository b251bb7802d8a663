"""Morphometry of cohorts: shape graphs and brain warps."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from morphograph.errors import InputError

if TYPE_CHECKING:
    from morphograph.brain.degree import weighted_degree
    from morphograph.brain.jacobian import log_jacobian
    from morphograph.features import measure
    from morphograph.graph.shape import ShapeGraph
    from morphograph.graph.store import load_graphs, save_graphs
    from morphograph.readers import read_graph
    from morphograph.reduction import reduce_graph
    from morphograph.stats.interface import effects

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "ShapeGraph",
    "effects",
    "load_graphs",
    "log_jacobian",
    "measure",
    "read_graph",
    "reduce_graph",
    "save_graphs",
    "weighted_degree",
]

# Imported on first use: the Snakefile loads this package on hosts that have no NumPy.
_HOMES = {
    "ShapeGraph": "graph.shape",
    "effects": "stats.interface",
    "load_graphs": "graph.store",
    "log_jacobian": "brain.jacobian",
    "measure": "features",
    "read_graph": "readers",
    "reduce_graph": "reduction",
    "save_graphs": "graph.store",
    "weighted_degree": "brain.degree",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
