"""The feature sets and classifiers that a config can name. Free of NumPy, so that the Snakefile can read it."""

# name -> "module:function" under morphograph.features; the function maps a graph to a dict of numbers
FEATURE_SETS = {
    "invariant": "invariant:invariant",
    "extended": "extended:extended",
    "summary37": "summary:summary37",
    "summary17": "summary:summary17",
    "osmnx": "streets:osmnx",
    "boeing": "streets:boeing",
    "lmeasure": "lmeasure:lmeasure",
}
# Named among the feature sets, but a matrix of distances: it feeds clustering alone.
GROMOV_WASSERSTEIN = "gromov_wasserstein"

# These classifiers read the curves themselves, so their rows in the tables have the feature set `curves`.
NEURAL_MODELS = ("morphognn", "svarm")
CURVES = "curves"

# Beyond this many nodes, these features of `invariant` are estimated.
EXACT_NODES = 5_000
ESTIMATED_ON_TREES = ("spectral_entropy",)
ESTIMATED = (*ESTIMATED_ON_TREES, "betweenness", "diameter", "path_length")

# Beyond these many samples, quadratic methods work on a random subset.
MAX_EMBEDDED = 3_000
MAX_FITTED = 4_000


def default_model(feature_set: str) -> str:
    return "auto" if feature_set == "extended" else "forest"


MAX_PARCELS = 1_000_000

# Parcel measures: the degree under each edge metric, and those that show whether a degree finding is local.
EDGE_METRICS = ("wasserstein", "kl", "median_iqr")
CHECK_MEASURES = ("reference", "mean", "spread")
