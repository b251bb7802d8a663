"""A paragraph for a paper's methods section, with the settings and versions that were used."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from morphograph.config.catalogue import FEATURE_SETS, GROMOV_WASSERSTEIN
from morphograph.config.definitions import FAMILIES, describe
from morphograph.config.settings import Reading
from morphograph.config.units import PIXELS, SMOOTHING_PIXELS
from morphograph.errors import counted
from morphograph.report import classification
from morphograph.report.graphs.cohort import CohortView
from morphograph.report.graphs.subtypes import were_sought
from morphograph.report.results import ALPHA, UNNAMED_UNIT, Results
from morphograph.report.study import exclusion_sentence, model_sentences, software_sentence
from morphograph.report.wording import figure_text, in_words, lower_first, sentence_case, with_unit
from morphograph.study.whole_cells import load_whole_cells

_SOURCES = {"swc": "SWC traces", "mask": "Skeletons of masks", "network": "Networks"}
# Each setting that shapes a graph, as a clause.
_READING = {
    "voxel_size": "coordinates were scaled by {}",
    "project_xy": "the z coordinate was dropped",
    "max_gap": "no bridge was longer than {}",
    "min_fragment": "pieces under {} of the longest one's length were dropped",
    "smoothing": "branches were smoothed by a Gaussian with an SD of {}",
    "prune_spurs": "terminal branches shorter than {} were removed",
    "neurites": "only the neurite types {} were kept",
    "channel": "the mask was channel {}",
    "mask_values": "the object had the values {}",
    "threshold": "images were thresholded at {}",
    "foreground": "the object was {}",
    "closing": "masks were closed with a radius of {} pixels",
    "min_pixels": "skeleton fragments under {} pixels were dropped",
    "objects": "each object of an image was a sample",
    "crs": "coordinates were read as {}",
    "layer": "the layer '{}' was used",
    "crossings": "crossing lines were taken for {}",
    "snap": "gaps of up to {} were closed",
    "straight_edges": "edges without a geometry were taken as straight",
    "network_type": "the ways for '{}' were kept",
    "tile_size": "squares of {} m were cut out",
    "bending_scale": "corners were spread over a length of {}",
}


def methods_paragraph(cohort: CohortView) -> str:
    """Only what was run is named."""
    results, features = cohort.results, cohort.results.settings.analysing.features
    sentences = _measuring(results) if "graphs" in results.files else ["Features were given as a table."]
    sentences.append(exclusion_sentence(results))
    if flagged := (results.kept["flags"] != "").sum():
        sentences.append(f"{counted(flagged, 'sample')} flagged for acquisition or outlying shape stayed in.")
    if features.exclude:
        sentences.append(f"No analysis saw {_in_prose(cohort, features.exclude)}.")
    if len(cohort.tested):
        sentences += _effects(cohort, results.table("differences"))
    if len(curves := results.table("sholl_tests")) and curves["p"].notna().any():
        step = with_unit(results.table("sholl")["radius"].min(), results.unit)
        sentences.append(f"Sholl curves were taken at steps of {step}, and tested by their clearest radius.")
    if were_sought(cohort):
        sentences.append(
            "Subtypes were sought without the labels, by dividing the samples wherever a gap ran between them."
        )
    if len(results.table("distances")):
        adjusted = ", adjusted for the covariates and" if results.design.covariates else ""
        sentences.append(
            f"Groups were also compared by the morphological distance ({results.settings.analysing.compare.form} form) "
            f"over exact Wasserstein distances of features{adjusted} scaled to [0, 1], tested by "
            f"relabelling whole {results.independent} or their conditions, with Holm's correction."
        )
    if len(clustering := results.table("clustering")):
        sentences.append(
            f"Samples were embedded by t-SNE (perplexity {min(30, (clustering['n_embedded'].max() - 1) / 3):.3g}, "
            f"{clustering['starts'].max()} random starts) and divided into "
            f"{clustering['clusters'].iloc[0]} clusters by Ward's method."
        )
    return " ".join([*sentences, *classification.methods_sentences(results), software_sentence(results)])


def _in_prose(cohort: CohortView, names: Sequence[str]) -> str:
    """Features and families, as the config lists them."""
    feature_set = next(iter(cohort.results.features), None)
    return in_words(
        [
            f"the {name} features"
            if name in FAMILIES and name not in cohort.set_of
            else lower_first(describe(name, feature_set).title)
            for name in names
        ]
    )


def _scale(results: Results) -> list[str]:
    """The unit of length, and for masks how lengths and radii come from pixels."""
    unit = results.unit
    if not results.is_image:
        return [f"Lengths are in {unit}."] * (unit != UNNAMED_UNIT)
    sentences = ["Lengths are in pixels."]
    if unit != PIXELS:
        sizes = dict.fromkeys(figure_text(float(size)) for size in results.kept["pixel"].agg(["min", "max"]))
        sentences = [f"Lengths are in {unit}, and a pixel was {' to '.join(sizes)} {unit} wide."]
    if results.settings.reading.smoothing is None:
        sentences.append(f"{sentence_case(_clause('smoothing', SMOOTHING_PIXELS))} pixels.")
    return [*sentences, "The radius at a point of the skeleton is its distance to the background."]


def _clause(setting: str, value: object) -> str:
    parts = value if isinstance(value, tuple) else (value,)
    texts = [f"{part:g}" if isinstance(part, float) else str(part) for part in parts]
    return _READING[setting].format(" x ".join(texts) if setting == "voxel_size" else in_words(texts))


def _measuring(results: Results) -> list[str]:
    settings, measuring = results.settings, results.settings.measuring
    defaults = asdict(Reading()) | {"bending_scale": None}
    given = asdict(settings.reading) | {"bending_scale": measuring.bending_scale}
    changed = "; ".join(_clause(key, given[key]) for key in _READING if given[key] != defaults[key])
    pieces = "keeping the longest connected piece"
    if settings.reading.joins_pieces(settings.kind):
        pieces = "joining separate pieces by the shortest straight bridges"
    sets = [FEATURE_SETS[name].description for name in results.features]
    if GROMOV_WASSERSTEIN in measuring.feature_sets and results.has("clustering"):
        spaces = measuring.gromov_wasserstein
        sets.append(
            f"pairwise Gromov-Wasserstein distances ({spaces.points} points, {spaces.metric}, "
            f"{counted(spaces.starts, 'start')})"
        )
    sentences = [
        f"{_SOURCES[settings.kind]} (n = {len(results.kept):,}) were converted to {results.dim}D shape graphs with "
        f"nodes of degree 2 merged, {pieces}."
    ]
    if changed:
        sentences.append(f"{sentence_case(changed)}.")
    sentences += _scale(results)
    if "whole_cells" in results.files and load_whole_cells(results.files["whole_cells"]).without_axon:
        sentences.append("Since only some cells had a traced axon, whole-cell features were taken without it.")
    if sets:
        sentences.append(f"The graphs were described {in_words([f'by {own}' for own in sets])}.")
    if reduce := measuring.reduce:
        shares = in_words([f"{share:.0%}" for share in reduce.resolutions])
        sentences.append(
            f"After Beaudett and Srivastava, tips under {reduce.theta_tag:g} times percentile {reduce.theta_til:g} of "
            f"branch length were trimmed, and the graphs reduced to {shares} of their nodes by the method "
            f"'{reduce.method.replace('_', ' ')}'."
        )
    return sentences


def _effects(cohort: CohortView, differences: pd.DataFrame) -> list[str]:
    results = cohort.results
    analysing, moderated = results.settings.analysing, differences["note"].str.contains("moderated").any()
    sentences = [model_sentences(results, "each feature", differences, moderated)]
    named, source = analysing.features.primary, "a weighted Bonferroni correction"
    if differences["relabellings"].any():
        source = "the same relabellings, with a fixed share of the error rate for each further test"
    return [
        *sentences,
        "Near-identical features counted once, and false discovery rates hold within each feature set and level.",
        *(
            [f"The outcomes named in advance, also corrected among themselves, were {_in_prose(cohort, named)}."]
            if named
            else []
        ),
        f"One family-wise p over all features, levels and contrasts came from {source}, and was judged at {ALPHA}.",
    ]
