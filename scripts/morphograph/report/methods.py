"""A paragraph for a paper's methods section, with the settings and versions that were used."""

import pandas as pd

from morphograph import __version__
from morphograph.config.catalogue import MAX_FITTED
from morphograph.config.schema import Settings, joins_pieces
from morphograph.report.graphs.results import Results

_SOURCES = {"swc": "SWC traces", "mask": "Skeletons of masks", "network": "Networks"}
_FEATURE_SETS = {
    "invariant": "the 19 invariant features of Hossen, Labate and Charon (arXiv:2602.16120)",
    "extended": "morphograph's extended set of rotation-invariant descriptors",
    "summary37": "the 37 summary statistics of Beaudett and Srivastava",
    "summary17": "the 17 node and length statistics of Beaudett and Srivastava",
    "osmnx": "OSMnx's basic statistics",
    "boeing": "Boeing's four street indicators",
    "lmeasure": "15 L-Measure morphometrics",
    "gromov_wasserstein": "pairwise Gromov-Wasserstein distances ({points} points, {metric}, best of {starts} starts)",
}
_MODELS = {
    "forest": "a one-vs-rest random forest of 100 trees",
    "svm": "an RBF support vector machine tuned by an inner cross-validation",
    "auto": "extremely randomised trees, an RBF support vector machine and a linear discriminant, pooled by inner "
    "cross-validation",
    "morphognn": "MorphoGNN ({points} points, {epochs} epochs)",
    "svarm": "SVarM ({points} points, {epochs} epochs)",
}
_BALANCE = {
    "weights": "class weights (none for the lone support vector machine)",
    "smote": "SMOTE",
    "adapted_smote": "adapted SMOTE",
}
_READING = (
    "voxel_size",
    "neurites",
    "project_xy",
    "threshold",
    "closing",
    "prune_spurs",
    "smoothing",
    "max_gap",
    "min_fragment",
    "tile_size",
    "bending_scale",
)


def _given(settings: Settings, keys: tuple[str, ...]) -> str:
    return ", ".join(f"{key} = {settings[key]}" for key in keys if settings.get(key))


def _software(versions: dict[str, str], seed: int) -> str:
    libraries = ", ".join(f"{name} {version}" for name, version in versions.items())
    return f"The analysis used morphograph {__version__} with seed {seed} ({libraries})."


def graph_methods(results: Results, versions: dict[str, str], seed: int) -> str:
    settings = results.settings
    joined = joins_pieces(settings, settings["kind"])
    given = _given(settings, _READING)
    sets = [
        _FEATURE_SETS.get(name, f"the set '{name}'").format(**settings["gromov_wasserstein"])
        for name in settings["feature_sets"]
    ]
    sentences = [
        f"{_SOURCES[settings['kind']]} (n = {len(results.kept):,}) were converted to {results.dim}D shape graphs "
        "with nodes of degree 2 merged, "
        + (
            "joining separate pieces by the shortest straight bridges"
            if joined
            else "keeping the longest connected piece"
        )
        + (f" ({given})." if given else "."),
        f"They were described by {'; '.join(sets)}.",
    ]
    if reduce := settings.get("reduce"):
        sentences.append(f"Graphs were reduced after Beaudett and Srivastava ({_given(reduce, tuple(reduce))}).")
    unit = f"'{settings['subject']}'" if settings["subject"] else "field" if settings.get("objects") == "each" else ""
    if len(distances := results.table("distances")):
        sentences.append(
            f"Groups were compared by the morphological distance ({settings['compare']['form']} form) over exact "
            f"Wasserstein distances of features scaled to [0, 1], tested by {distances['permutations'].max():,} "
            f"permutations{f' that respect {unit}' if unit else ''} with Holm's correction; single features were "
            "tested by Cliff's delta under the same permutations, with the Benjamini-Hochberg correction."
        )
    if len(clustering := results.table("clustering")):
        sentences.append(
            f"Samples were embedded by t-SNE (perplexity {min(30, (clustering['n_embedded'].max() - 1) / 3):.3g}, "
            f"{settings['cluster']['starts']} random starts) and divided into {clustering['clusters'].iloc[0]} "
            "clusters by Ward's method."
        )
    if len(scores := results.table("classification")):
        sentences += _classification(scores, settings["classify"], unit)
    return " ".join([*sentences, _software(versions, seed)])


def _classification(scores: pd.DataFrame, settings: Settings, unit: str) -> list[str]:
    protocols = {
        "random 70/30": "{} random stratified 70/30 splits",
        "cross-validation": "{}-fold cross-validation",
        "leave-one-out": "leave-one-out cross-validation",
    }
    models = [
        f"{_MODELS[row.model].format(**settings)}, over {protocols[row.protocol].format(row.splits)}"
        for row in scores.drop_duplicates("model").itertuples()
    ]
    sentences = [
        f"Groups were classified by {'; and by '.join(models)}{f', keeping each {unit} on one side' if unit else ''}.",
        f"Imputation by the median, scaling, tuning and balancing by {_BALANCE[settings['balance']]} used the "
        "training samples only.",
    ]
    if 0.7 * scores["n"].max() > MAX_FITTED:
        sentences.append(
            f"For linear scaling, each forest tree and each other model was fitted on at most {MAX_FITTED:,} random "
            "training samples."
        )
    return sentences


def warp_methods(
    settings: Settings, sizes: pd.Series, parcels: dict[int, int], versions: dict[str, str], seed: int
) -> str:
    source = (
        f"Log-Jacobian determinants of ANTs warps ({settings['jacobian'].replace('_', ' ')} form)"
        if settings["input"] == "warp"
        else "Ready-made Jacobian maps, as logarithms,"
    )
    groups = " and ".join(f"{sizes[group]} '{group}'" for group in settings["groups"])
    cuts = " and ".join(f"{count:,} parcels of about {size} voxels" for size, count in parcels.items())
    transforms = {"exp": "exp(-d)", "inverse": "1 / (1 + d)"}
    weights = {name: transforms[how] for name, how in settings["similarity"].items()}
    test = (
        f"a linear model with HC3 errors, adjusted for {', '.join(settings['covariates'])}"
        if settings["covariates"]
        else "Welch's t test"
    )
    thresholds = _given(settings["thresholds"], tuple(settings["thresholds"]))
    return (
        f"{source} were taken for {groups} subjects, {'including' if settings['include_affine'] else 'without'} the "
        f"affine part, leaving out folded voxels. Anatomical labels were cut into {cuts}. For each subject, a dense "
        f"graph of parcels was weighted by {weights['wasserstein']} of the Wasserstein distance between 15 "
        f"quantiles, by {weights['kl']} of the symmetrised Gaussian Kullback-Leibler divergence, and by "
        f"{weights['median_iqr']} of the difference of medians over the mean interquartile range; a parcel's degree "
        "is its mean weight to all others. "
        + (f"Thresholded graphs ({thresholds}) served as a sensitivity analysis. " if thresholds else "")
        + "The degrees, each parcel's mean and log standard deviation, and its mean similarity to a pool of other "
        f"control subjects' parcels were compared between groups by {test}, with Benjamini-Hochberg control of "
        f"the false discovery rate at {settings['alpha']} within each measure and family-wise p values from "
        f"{settings['permutations']:,} Freedman-Lane permutations of the maximal t. Effect sizes are unadjusted "
        "Hedges' g. " + _software(versions, seed)
    )
