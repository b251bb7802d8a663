"""Morphometry of cohorts: shape graphs and brain warps.

`measure_all` turns files into a table of features, which `effects`, `distances`, `cluster` and `classify` analyse.
`read_graph` gives one graph, to `measure`, reduce or plot. docs/python.md has a worked start.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from morphograph.errors import InputError, suggest

if TYPE_CHECKING:
    from morphograph.brain.degree import weighted_degree
    from morphograph.brain.jacobian import log_jacobian
    from morphograph.features import measure
    from morphograph.graph.shape import ShapeGraph
    from morphograph.graph.store import load_graphs, save_graphs
    from morphograph.interface.classifying import classify
    from morphograph.interface.clustering import cluster
    from morphograph.interface.comparing import distances, effects
    from morphograph.interface.describing import describe_features, quality
    from morphograph.interface.measuring import branch_table, measure_all, sholl_curves
    from morphograph.interface.pairwise import gromov_wasserstein
    from morphograph.interface.sheets import sample_sheet, synthetic_cohort
    from morphograph.interface.warps import parcel_profiles
    from morphograph.readers import read_graph
    from morphograph.reduction import reduce_graph

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "ShapeGraph",
    "branch_table",
    "classify",
    "cluster",
    "describe_features",
    "distances",
    "effects",
    "gromov_wasserstein",
    "load_graphs",
    "log_jacobian",
    "measure",
    "measure_all",
    "parcel_profiles",
    "quality",
    "read_graph",
    "reduce_graph",
    "sample_sheet",
    "save_graphs",
    "sholl_curves",
    "synthetic_cohort",
    "weighted_degree",
]

# Imported on first use: the Snakefile loads this package on hosts that have no NumPy.
_HOMES = {
    "ShapeGraph": "graph.shape",
    "branch_table": "interface.measuring",
    "classify": "interface.classifying",
    "cluster": "interface.clustering",
    "describe_features": "interface.describing",
    "distances": "interface.comparing",
    "effects": "interface.comparing",
    "gromov_wasserstein": "interface.pairwise",
    "load_graphs": "graph.store",
    "log_jacobian": "brain.jacobian",
    "measure": "features",
    "measure_all": "interface.measuring",
    "parcel_profiles": "interface.warps",
    "quality": "interface.describing",
    "read_graph": "readers",
    "reduce_graph": "reduction",
    "sample_sheet": "interface.sheets",
    "save_graphs": "graph.store",
    "sholl_curves": "interface.measuring",
    "synthetic_cohort": "interface.sheets",
    "weighted_degree": "brain.degree",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}. {suggest(name, __all__)}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *(name for name in globals() if name.startswith("__"))]
