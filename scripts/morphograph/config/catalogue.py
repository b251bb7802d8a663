"""The feature sets, classifiers, reduction methods and parcel measures that a config can name.

Each is registered here once. The schema, the planner, the jobs and the report all read these tables.
"""

from importlib import import_module
from typing import Any, NamedTuple


def load(target: str) -> Any:
    """Import what a registration points to: `module:name`, below the package."""
    module, name = target.split(":")
    return getattr(import_module(f"morphograph.{module}"), name)


class FeatureSet(NamedTuple):
    """`target` maps a graph and a bending scale to a dict of numbers. `model` classifies it unless others are named."""

    target: str
    description: str
    model: str = "forest"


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


class ParcelMeasure(NamedTuple):
    """`target` maps a subject's profiles and a `Recipe` to one number for each parcel.

    A degree has a `similarity` setting and thresholded variants; the other measures show whether its findings are
    local. One that `needs_pool` also takes the pool of other control subjects' parcels.
    """

    target: str
    title: str
    is_degree: bool = False
    needs_pool: bool = False


PARCEL_MEASURES = {
    "wasserstein": ParcelMeasure("brain.measures:degree", "Wasserstein degree", is_degree=True),
    "kl": ParcelMeasure("brain.measures:degree", "KL degree", is_degree=True),
    "median_iqr": ParcelMeasure("brain.measures:degree", "Median-IQR degree", is_degree=True),
    "reference": ParcelMeasure("brain.measures:reference", "Reference degree", needs_pool=True),
    "mean": ParcelMeasure("brain.measures:mean", "Mean log-Jacobian"),
    "spread": ParcelMeasure("brain.measures:spread", "Spread within parcels"),
}
EDGE_METRICS = tuple(name for name, measure in PARCEL_MEASURES.items() if measure.is_degree)
CHECK_MEASURES = tuple(name for name, measure in PARCEL_MEASURES.items() if not measure.is_degree)
MAX_PARCELS = 1_000_000


class Recipe(NamedTuple):
    """One variant of a parcel measure. A degree has at most one of the three thresholds."""

    measure: str
    similarity: str = "exp"
    top_percent: float | None = None
    min_weight: float | None = None
    nearest: int | None = None
