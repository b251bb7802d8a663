"""The feature sets, classifiers and reduction methods that a config can name.

Each is registered here once. The schema, the planner, the jobs and the report all read these tables.
"""

from importlib import import_module
from typing import Any, NamedTuple


def load(target: str) -> Any:
    """Import what a registration points to: `module:name`, below the package."""
    module, name = target.split(":")
    return getattr(import_module(f"morphograph.{module}"), name)


class FeatureSet(NamedTuple):
    """`target` maps a graph and a bending scale to a dict of numbers. `model` classifies it unless others are named.

    It applies to these `kinds` of dataset. A set that is `from_mask` is measured on the pixels, not on the graph.
    """

    target: str
    description: str
    model: str = "forest"
    kinds: tuple[str, ...] = ("swc", "mask", "network")
    from_mask: bool = False


FEATURE_SETS = {
    "invariant": FeatureSet(
        "features.invariant:invariant", "the 19 invariant features of Hossen, Labate and Charon (arXiv:2602.16120)"
    ),
    "extended": FeatureSet(
        "features.extended:extended", "morphograph's extended set of rotation-invariant descriptors", model="auto"
    ),
    "summary37": FeatureSet("features.summary:summary37", "the 37 summary statistics of Beaudett and Srivastava"),
    "summary17": FeatureSet(
        "features.summary:summary17", "the 17 node and length statistics of Beaudett and Srivastava"
    ),
    "osmnx": FeatureSet("features.streets:osmnx", "OSMnx's basic statistics"),
    "boeing": FeatureSet("features.streets:boeing", "Boeing's four street indicators"),
    "lmeasure": FeatureSet("features.lmeasure:lmeasure", "15 L-Measure morphometrics"),
    "boxcount": FeatureSet(
        "features.boxcount:boxcount", "PoreSpy's box-counting dimension of the mask", kinds=("mask",), from_mask=True
    ),
}
# Named among the feature sets, but a matrix of distances: it feeds clustering alone.
GROMOV_WASSERSTEIN = "gromov_wasserstein"

# Beyond this many nodes, these features of `invariant` are estimated.
EXACT_NODES = 5_000
ESTIMATED_ON_TREES = ("spectral_entropy",)
ESTIMATED = (*ESTIMATED_ON_TREES, "betweenness", "diameter", "path_length")


class Model(NamedTuple):
    """A classifier. `target` makes a scikit-learn estimator, or is a PyTorch module if the model is `neural`.

    A `cross_validated` model is tested by the reduction paper's folds, and the others by random splits.
    `description` may name the settings under `classify` in braces.
    """

    target: str
    description: str
    cross_validated: bool = False
    neural: bool = False


MODELS = {
    "forest": Model("learning.forest:forest", "a one-vs-rest random forest of 100 trees"),
    "svm": Model(
        "learning.svm:svm", "an RBF support vector machine tuned by an inner cross-validation", cross_validated=True
    ),
    "auto": Model(
        "learning.auto:auto",
        "extremely randomised trees, an RBF support vector machine and a linear discriminant, pooled by inner "
        "cross-validation",
    ),
    "logistic": Model("learning.logistic:logistic", "a regularised logistic regression"),
    "morphognn": Model(
        "learning.neural.morphognn:MorphoGNN", "MorphoGNN ({points} points, {epochs} epochs)", neural=True
    ),
    "svarm": Model("learning.neural.svarm:SVarM", "SVarM ({points} points, {epochs} epochs)", neural=True),
}
# Neural models read the curves themselves, so their rows in the tables have this feature set.
CURVES = "curves"
# With covariates, this model is fitted on them alone, under this name in place of a feature set.
COVARIATE_MODEL, COVARIATES = "logistic", "covariates"

# Beyond these many samples, quadratic methods work on a random subset.
MAX_EMBEDDED = 3_000
MAX_FITTED = 4_000


class ReductionMethod(NamedTuple):
    """`target` is `step(graph, n_nodes, n_edges, settings)`, which lowers the resolution once."""

    target: str
    max_edges: int | None = 15_000


REDUCTION_METHODS = {
    "hierarchical": ReductionMethod("reduction.hierarchical:step"),
    "prune": ReductionMethod("reduction.leaves:step", max_edges=None),
    "kmeans": ReductionMethod("reduction.kmeans:step"),
    "annealed": ReductionMethod("reduction.annealed:step"),
    "medial_axis": ReductionMethod("reduction.medial_axis:step"),
}
