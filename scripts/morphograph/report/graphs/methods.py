"""A paragraph for a paper's methods section, with the settings and versions that were used."""

from dataclasses import asdict

import pandas as pd

from morphograph.config.catalogue import COVARIATES, FEATURE_SETS, GROMOV_WASSERSTEIN, MAX_FITTED, MODELS
from morphograph.config.settings import Reading
from morphograph.errors import listing
from morphograph.report.results import Results
from morphograph.report.study import model_sentences, software_sentence

_SOURCES = {"swc": "SWC traces", "mask": "Skeletons of masks", "network": "Networks"}
_BALANCE = {
    "weights": "class weights (none for the lone support vector machine)",
    "smote": "SMOTE",
    "adapted_smote": "adapted SMOTE",
}
_PROTOCOLS = {
    "random 70/30": "{} random stratified 70/30 splits",
    "cross-validation": "{}-fold cross-validation",
    "leave-one-out": "leave-one-out cross-validation",
    "earlier cohort": "this cohort after learning from an earlier one",
}


def methods_paragraph(results: Results) -> str:
    """Only what was run is named."""
    sentences = (
        _measuring(results)
        if "graphs" in results.files
        else [f"Features of {len(results.kept):,} samples were given as a table."]
    )
    if len(differences := results.table("differences")):
        sentences += _effects(results, differences)
    if len(distances := results.table("distances")):
        adjusted = ", adjusted for the covariates and" if results.design.covariates else ""
        sentences.append(
            f"Groups were also compared by the morphological distance ({results.settings.analysing.compare.form} form) "
            f"over exact Wasserstein distances of features{adjusted} scaled to [0, 1], tested by "
            f"{distances['permutations'].max():,} such relabellings with Holm's correction."
        )
    if len(clustering := results.table("clustering")):
        sentences.append(
            f"Samples were embedded by t-SNE (perplexity {min(30, (clustering['n_embedded'].max() - 1) / 3):.3g}, "
            f"{results.settings.analysing.cluster.starts} random starts) and divided into "
            f"{clustering['clusters'].iloc[0]} clusters by Ward's method."
        )
    if len(scores := results.table("classification")):
        sentences += _classification(results, scores)
    return " ".join([*sentences, software_sentence(results)])


def _assignments(values: dict[str, object]) -> str:
    return ", ".join(f"{key} = {list(value) if isinstance(value, tuple) else value}" for key, value in values.items())


def _measuring(results: Results) -> list[str]:
    settings, measuring = results.settings, results.settings.measuring
    defaults = asdict(Reading()) | {"bending_scale": None}
    given = asdict(settings.reading) | {"bending_scale": measuring.bending_scale}
    changed = _assignments({key: value for key, value in given.items() if value != defaults[key]})
    pieces = "keeping the longest connected piece"
    if settings.reading.joins_pieces(settings.kind):
        pieces = "joining separate pieces by the shortest straight bridges"
    sets = [FEATURE_SETS[name].description for name in results.features]
    if GROMOV_WASSERSTEIN in measuring.feature_sets and results.has("clustering"):
        spaces = measuring.gromov_wasserstein
        sets.append(
            f"pairwise Gromov-Wasserstein distances ({spaces.points} points, {spaces.metric}, "
            f"best of {spaces.starts} starts)"
        )
    sentences = [
        f"{_SOURCES[settings.kind]} (n = {len(results.kept):,}) were converted to {results.dim}D shape graphs with "
        f"nodes of degree 2 merged, {pieces}{f' ({changed})' if changed else ''}."
    ]
    if sets:
        sentences.append(f"They were described by {'; '.join(sets)}.")
    if measuring.reduce:
        used = {key: value for key, value in asdict(measuring.reduce).items() if value}
        sentences.append(f"Graphs were reduced after Beaudett and Srivastava ({_assignments(used)}).")
    return sentences


def _effects(results: Results, differences: pd.DataFrame) -> list[str]:
    analysing, moderated = results.settings.analysing, differences["note"].str.contains("moderated").any()
    sentences = [model_sentences(results, "each feature", differences, moderated)]
    families = (
        "each feature set and level, both within and over all contrasts, with near-identical features counted once"
    )
    if primary := analysing.features.primary:
        families += f"; the primary features ({listing(primary, 30)}) were corrected among themselves"
    return [*sentences, f"Corrections were made within {families}."]


def _classification(results: Results, scores: pd.DataFrame) -> list[str]:
    settings = results.settings.analysing.classify
    on_shape = scores[scores["feature_set"] != COVARIATES]
    models = [
        f"{MODELS[row.model].description.format(**asdict(settings))}, "
        f"over {_PROTOCOLS[row.protocol].format(row.splits)}"
        for row in on_shape.drop_duplicates("model").itertuples()
    ]
    whole = (
        "" if results.independent == "samples" else f", with all samples of a {results.independent[:-1]} on one side"
    )
    sentences = [
        f"Groups were classified by {'; and by '.join(models)}{whole}.",
        f"Imputation by the median, scaling, tuning and balancing by {_BALANCE[settings.balance]} used the training "
        "samples only.",
    ]
    if len(on_shape) < len(scores):
        sentences.append("A logistic regression on the covariates alone served as the baseline.")
    if 0.7 * scores["n"].max() > MAX_FITTED:
        sentences.append(
            f"For linear scaling, each forest tree and each other model was fitted on at most {MAX_FITTED:,} random "
            "training samples."
        )
    return sentences
